"""Has a release fill a store in SQLite and one in PostgreSQL, and packs them with their sources for the upgrade test.

Run it once for each release: `python -m tests.store.releases.fill VERSION PATH/TO/ITS/driftmon`.
"""

import os
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from tests.project import Sink
from tests.servers import Postgres, require

CONFIGURATION = """\
# The rows are simulated.
store: ${STORE}
receivers: [{name: hook, webhook: "${HOOK}"}]
defaults: {time: day, window: day, alert: {stale_after: never}}
monitors:
  - name: shop
    source: days
    baseline: first
    segment_by: till
    weight: weight
    features:
      - fruit
      - price
      - {name: extras, split: ";"}
      - {name: both, columns: [price, fruit], bins: 4}
  - name: unnamed
    source: days
    baseline: previous
    exclude: [weight, extras]
    retention: 60d
    alert: {stale_after: 3d}
  - {name: trained, source: days, baseline: {source: training.csv}, features: [fruit, price]}
  - name: table
    source: {url: "sqlite:///sales.db", table: sales}
    baseline: {source: {url: "sqlite:///sales.db", table: training}}
    features: [fruit, price]
  - {name: begun-in-a-fault, source: levels.parquet, baseline: {rolling: 28}, features: [level]}
"""
SAVED_AT = 1_600_000_000


def day_of_sales(day, *, broken):
    rng = np.random.default_rng(day)
    shares = [0.5, 0.1, 0.4] if broken else [0.5, 0.4, 0.1]
    columns = {
        "day": f"2020-01-{day:02}",
        "till": rng.choice(["north", "south"], 400),
        "fruit": rng.choice(["apple", "banana", "cantaloupe"], 400, p=shares),
        "price": rng.normal(14 if broken else 10, 2, 400).round(1),
        "extras": rng.choice(["bag", "bag;receipt", "receipt"], 400),
        "weight": rng.choice([0.5, 1.5], 400),
    }
    return pd.DataFrame(columns)


def save(folder, name, rows, table):
    rows.to_csv(folder / name, index=False)
    os.utime(folder / name, (SAVED_AT, SAVED_AT))
    with closing(sqlite3.connect(folder / "sales.db")) as db:
        rows[["day", "fruit", "price"]].to_sql(table, db, index=False, if_exists="append")


def fill(folder, command, stores, hook):
    def in_each_store(*arguments):
        for store in stores:
            settings = {**os.environ, "STORE": store, "HOOK": hook, "LOGNAME": "someone", "USER": "someone"}
            done = subprocess.run([command, *arguments], cwd=folder, env=settings, check=True, stdout=subprocess.PIPE)
        return done.stdout

    (folder / "driftmon.yaml").write_text(CONFIGURATION, encoding="utf-8")
    (folder / "days").mkdir()
    save(folder, "training.csv", day_of_sales(31, broken=False).drop(columns="till"), "training")
    days = np.arange(40).repeat(300)
    levels = np.random.default_rng(0).normal(2 * (days >= 35)).round(1)
    pd.DataFrame({"day": np.datetime64("2020-01-01") + days, "level": levels}).to_parquet(folder / "levels.parquet")
    os.utime(folder / "levels.parquet", (SAVED_AT, SAVED_AT))
    for day in range(1, 9):
        save(folder, f"days/{day}.csv", day_of_sales(day, broken=day >= 7), "sales")
        if day >= 6:
            in_each_store("run", "--once")
        if day == 7:
            for monitor in ("shop", "trained", "table"):
                in_each_store("accept", monitor, "--feature", "price", "--note", "prices rose")
    (folder / "history.json").write_bytes(in_each_store("history", "--json"))


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(version, command):
    with tempfile.TemporaryDirectory() as temporary, Postgres() as server, Sink() as sink:
        folder = Path(temporary)
        threading.Thread(target=sink.serve_forever, daemon=True).start()
        url = server.new_database()
        fill(folder, command, [url, "sqlite:///driftmon.db"], sink.url)
        dump = [require("pg_dump"), "--inserts", "--no-owner", "--no-privileges", url.replace("+psycopg", "")]
        (folder / "postgres.sql").write_bytes(subprocess.run(dump, check=True, stdout=subprocess.PIPE).stdout)
        with tarfile.open(Path(__file__).with_name(f"{version}.tar.gz"), "w:gz") as archive:
            for path in sorted(folder.iterdir()):
                if path.suffix != ".lock":
                    archive.add(path, path.name, filter=anonymous)


if __name__ == "__main__":
    main(*sys.argv[1:])
