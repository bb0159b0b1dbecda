"""Sends a dashboard's queries as Grafana would, since Grafana itself cannot be installed with the other servers."""

import json
import re
from pathlib import Path
from urllib.parse import quote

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

    def panel(self, title):
        return next(panel for panel in self.panels if panel["title"] == title)

    def link(self, title, field, row, **variables):
        """Where a click on a field of a table's row leads. Without a format, Grafana encodes a value as a whole URI."""
        panel = self.panel(title)
        variables |= {
            each["name"]: each["query"] for each in self.model["templating"]["list"] if each["type"] == "textbox"
        }
        values = variables | {f"__data.fields.{name}": shown_as(panel, name, value) for name, value in row.items()}
        formats = {
            "raw": str,
            "percentencode": lambda value: quote(value, safe=""),
            None: lambda value: quote(value, safe="/:?&=+"),
        }
        url = setting(panel, field, "links")[-1]["url"]
        return re.sub(r"\$\{([\w.]+)(?::(\w+))?\}", lambda found: formats[found[2]](values[found[1]]), url)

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


def setting(panel, field, name):
    """A text field's setting: that of the last override to match it, or else the panel's default."""
    matchers = [{"id": "byName", "options": field}, {"id": "byType", "options": "string"}]
    overrides = [each for each in panel["fieldConfig"]["overrides"] if each["matcher"] in matchers]
    values = [each["value"] for override in overrides for each in override["properties"] if each["id"] == name]
    return values[-1] if values else panel["fieldConfig"]["defaults"].get(name)


def shown_as(panel, field, text):
    """Text as a panel shows it and as its links take it. Any unit but `string` formats what looks like a number."""
    is_formatted = re.fullmatch(r"-?[\d.]+", str(text)) and setting(panel, field, "unit") != "string"
    return f"{text} in the panel's unit" if is_formatted else text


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

        def grouped(macro):
            # For dashboards from before 5.3, a comma after the macro's first use names every use "time".
            is_named = query.partition(macro[0])[2].startswith(",")
            group = f"floor(extract(epoch from {macro[1]})/{self.interval})*{self.interval}"
            return f'{group} AS "time"' if is_named else group

        return execute(self.url, re.sub(r"\$__timeGroup\((\w+), \$__interval\)", grouped, query))
