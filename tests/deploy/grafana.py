"""Sends a dashboard's queries as Grafana would, since Grafana itself cannot be installed with the other servers."""

import json
import re
from pathlib import Path

from tests.project import get
from tests.servers import execute

DEPLOY = Path(__file__).parents[2] / "deploy"
_VARIABLE = re.compile(r"\$\{(\w+):(\w+)\}|\$([a-z]+)")
# Grafana's formats, after `formatRegistry` in its `scenes` package. A double quote gets a backslash even in SQL.
_FORMATS = {
    "regex": lambda value: re.sub(r"[\\^$*+?.()|[\]{}/]", r"\\\g<0>", value),
    "sqlstring": lambda value: "'" + value.replace("'", "''").replace('"', '\\"') + "'",
    None: str,
}


class Dashboard:
    def __init__(self, name):
        self.model = json.loads((DEPLOY / "grafana" / "dashboards" / f"{name}.json").read_text("utf-8"))
        self.panels = [panel for panel in self.model["panels"] if panel["type"] != "row"]
        self.variables = [each for each in self.model["templating"]["list"] if each["type"] == "query"]

    def open(self, source, **chosen):
        """The rows of every query, by its panel's title and id and its own. A variable takes its first value."""
        values = {}
        for variable in self.variables:
            name, offered = variable["name"], source.values(_filled(variable["query"], values))
            values[name] = chosen.get(name) or offered[0]
            assert values[name] in offered
            values[name] = variable.get("allValue", values[name])
        return {
            (panel["title"], panel["id"], query["refId"]): source.rows(
                _filled(query.get("expr") or query["rawSql"], values)
            )
            for panel in self.panels
            for query in panel["targets"]
        }


def _filled(query, values):
    return _VARIABLE.sub(lambda found: _FORMATS[found[2]](values[found[1] or found[3]]), query)


class PrometheusSource:
    def __init__(self, url):
        self.url = url

    def values(self, query):
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", query).groups()
        return self.ask(f"label/{label}/values", **{"match[]": selector})

    def rows(self, query):
        return [(each["metric"], float(each["value"][1])) for each in self.ask("query", query=query)["result"]]

    def ask(self, path, **parameters):
        reply = get(f"{self.url}/api/v1/{path}", params=parameters)
        assert reply.status_code != 400, (parameters, reply.text)
        reply.raise_for_status()
        return reply.json()["data"]


class PostgresSource:
    def __init__(self, url, interval_seconds=3600):
        self.url, self.interval = url, interval_seconds

    def values(self, query):
        return [value for (value,) in self.rows(query)]

    def rows(self, query):
        query = re.sub(r"\$__timeFilter\((\w+)\)", r"\1 BETWEEN '1980-01-01T00:00:00Z' AND now()", query)
        group = rf"floor(extract(epoch from \1)/{self.interval})*{self.interval}"
        return execute(self.url, re.sub(r"\$__timeGroup\((\w+), \$__interval\)", group, query))
