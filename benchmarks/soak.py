"""Torments two replicas on PostgreSQL, then checks that the store equals a calm run's and that no alert was lost.

    python -m benchmarks.soak [MINUTES] [--seed N]

Meanwhile files arrive and change, the configuration is reloaded and spoilt, daemons are killed, the database
restarts, and the receiver fails. It needs PostgreSQL's programs.
"""

import argparse
import random
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.operations import webhook
from tests.project import COMMAND, Project, eventually
from tests.servers import Postgres

BASELINE_DAYS = 10
# Of each so many days, the last five drift.
CYCLE = 30


class Soak:
    def __init__(self, folder, database, sink, seed):
        self.database = database
        self.sink = sink
        self.chance = random.Random(seed)
        self.rows = {}
        self.data = Project(folder / "data")
        self.store = database.new_database()
        self.replicas = [Project(folder / name) for name in ("one", "two")]
        self.daemons = {}
        self.calm = Project(folder / "calm")
        for _ in range(BASELINE_DAYS):
            self.new_day()
        # The first rows place the edges, so every store must begin with the same ones.
        self.calm.configure(*self.monitors())
        self.calm.run()
        self.configure_all()
        self.replicas[0].run()

    def monitors(self, schedule="1s"):
        shared = {"source": {"path": str(self.data.folder / "*.parquet")}, "time": "day", "window": "day"}
        shared |= {"schedule": schedule, "features": ["fruit", "price"]}
        return [
            {"name": "pinned", **shared, "baseline": {"first": BASELINE_DAYS}, "threshold": 0.2},
            {"name": "rolling", **shared, "baseline": {"rolling": 7}, "segment_by": ["shop"]},
        ]

    def configure_all(self):
        settings = {"store": self.store, "receivers": [self.sink.receiver], "workers": self.chance.randint(1, 3)}
        schedule = self.chance.choice(["1s", "2s"])
        for replica in self.replicas:
            replica.configure(*self.monitors(schedule), **settings)

    def start(self, replica):
        with replica.log.open("ab") as log:
            self.daemons[replica] = subprocess.Popen([*COMMAND, "run"], cwd=replica.folder, stderr=log)

    def write_day(self, day, rows):
        self.rows[day] = rows
        generator = np.random.default_rng([day, rows])
        shares = [0.5, 0.05, 0.45] if day % CYCLE >= CYCLE - 5 else [0.5, 0.4, 0.1]
        columns = {
            "day": pd.Timestamp("2000-01-01") + pd.Timedelta(days=day),
            "shop": np.resize(["north", "south"], rows),
            "fruit": generator.choice(["apple", "banana", "cantaloupe"], rows, p=shares),
            "price": generator.lognormal(size=rows),
        }
        self.data.write(f"{day}.parquet", columns)

    def new_day(self):
        self.write_day(len(self.rows), 2000)

    def late_rows(self):
        day = self.chance.randrange(max(0, len(self.rows) - 20), len(self.rows))
        self.write_day(day, self.rows[day] + 100)

    def reload(self):
        self.configure_all()

    def bad_reload(self):
        replica = self.chance.choice(self.replicas)
        sound = replica.config.read_text("utf-8")
        replica.write(replica.config.name, "monitors: [{name: broken}]")
        time.sleep(1.5)
        replica.write(replica.config.name, sound)

    def kill(self):
        self.end(self.chance.choice(self.replicas), signal.SIGKILL)

    def stop(self):
        self.end(self.chance.choice(self.replicas), signal.SIGTERM)

    def end(self, replica, how):
        self.daemons[replica].send_signal(how)
        self.daemons[replica].wait(10)
        self.start(replica)

    def database_restart(self):
        with self.database.stopped():
            time.sleep(self.chance.uniform(0, 2))

    def receiver_fails(self):
        self.sink.status = self.chance.choice([302, 400, 401, 429, 503])

    def receiver_recovers(self):
        self.sink.status = 200

    def torment(self, seconds):
        weights = {self.new_day: 40, self.late_rows: 10, self.reload: 4, self.bad_reload: 2, self.kill: 3, self.stop: 1}
        weights |= {self.database_restart: 1, self.receiver_fails: 2, self.receiver_recovers: 4}
        done = Counter()
        end = time.monotonic() + seconds
        events = []
        while time.monotonic() < end:
            # As the supervisor would: a daemon that starts while the database is down exits.
            for replica in self.replicas:
                if replica not in self.daemons or self.daemons[replica].poll() is not None:
                    self.start(replica)
            # Dealt from a deck, so that a short soak meets everything too.
            events = events or self.chance.sample(list(weights), sum(weights.values()), counts=list(weights.values()))
            event = events.pop()
            event()
            done[event.__name__] += 1
            time.sleep(self.chance.uniform(0.2, 1))
        print(", ".join(f"{name.replace('_', ' ')} {count}" for name, count in done.most_common()))

    def check(self):
        """The daemons must catch up by themselves."""
        self.receiver_recovers()
        expected = without_causes(self.calm.run())
        replica = self.replicas[0]
        if self.daemons[replica].poll() is not None:
            self.start(replica)
        eventually(lambda: time.sleep(2) or without_causes(replica.results("history")) == expected, 180)
        print(f"The store's {len(expected):,} results equal a calm run's.")
        eventually(lambda: replica.metric("driftmon_notifications_pending") == [0] and self.receiver_agrees(), 180)
        fired = {
            (pd.Timestamp(alert["annotations"]["window"]) - pd.Timestamp("2000-01-01")).days // CYCLE
            for alert in self.sink.alerts("firing") + self.sink.alerts("resolved")
            if alert["labels"]["monitor"] == "pinned"
        }
        planted = {day // CYCLE for day in self.rows if day % CYCLE >= CYCLE - 5}
        print(f"The receiver heard of {len(fired & planted)} of {len(planted)} drifts, and knows what fires now.")
        assert fired == planted
        assert not any("Traceback" in each.log.read_text("utf-8") for each in self.replicas)
        print(f"Memory of a daemon at the end: {replica.metric('process_resident_memory_bytes')[0] / 1e6:.0f} MB")

    def receiver_agrees(self):
        last = {alert["fingerprint"]: alert for message in self.sink.messages for alert in message["alerts"]}
        believed = [alert["labels"] for alert in last.values() if alert["status"] == "firing"]
        firing = [alert["labels"] for alert in self.replicas[0].get("/api/v1/alerts").json()["alerts"]]
        return len(believed) == len(firing) and all(labels in firing for labels in believed)


def without_causes(results):
    """A run looks for causes only in its newest windows, so one calm run finds fewer than many runs do."""
    ending = r"; (all of it is where|most of it is|only the mix of) .*"
    return [{**each, "cause": None, "summary": re.sub(ending, "", each["summary"])} for each in results]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("minutes", nargs="?", type=float, default=30)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="driftmon-soak-"))
    print(f"Data and logs are in {folder}, and stay there if a check fails.")
    with Postgres() as database, webhook() as sink:
        soak = Soak(folder, database, sink, arguments.seed)
        try:
            soak.torment(arguments.minutes * 60)
            soak.check()
        finally:
            for daemon in soak.daemons.values():
                daemon.kill()
                daemon.wait()
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
