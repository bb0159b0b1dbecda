"""Writes the simulated data of one guide into the current folder: python sample_data.py survey|model|warehouse"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)
TODAY = pd.Timestamp.now("UTC").normalize().tz_localize(None)


def times(days_ago: int, rows: int) -> pd.DatetimeIndex:
    return TODAY - pd.Timedelta(days=days_ago) + pd.to_timedelta(np.sort(rng.integers(0, 86_400, rows)), unit="s")


def survey() -> None:
    """In the last year a question is reworded, an answer renamed, and the choir takes off."""
    for ago in (3, 2, 1):
        last, pupils = ago == 1, 400
        ticks = rng.random((pupils, 3)) < [0.3, 0.55 if last else 0.2, 0.5]
        answers = {
            "Email": [f"pupil{number}@example.org" for number in range(pupils)],
            "How do you get to school?" if last else "Travel": rng.choice(
                ["Bus", "Walk", "Bicycle" if last else "Bike"], pupils
            ),
            "Clubs": [";".join(np.array(["Chess", "Choir", "Football"])[row]) or "None" for row in ticks],
            "Hours of sleep": rng.normal(8, 1, pupils).round(1),
        }
        pd.DataFrame(answers).to_csv(f"survey_{TODAY.year - ago}.csv", index=False)


def model() -> None:
    """For the last two days, the Android app sends amounts in cents."""

    def requests(days_ago: int) -> pd.DataFrame:
        app, amount = rng.choice(["android", "ios", "web"], 2000), rng.lognormal(3.5, 0.7, 2000).round(2)
        amount *= np.where((app == "android") & (days_ago <= 2), 100, 1)
        inputs = pd.DataFrame({"amount": amount, "country": rng.choice(["DE", "FR", "NO"], 2000, p=[0.5, 0.4, 0.1])})
        return pd.DataFrame(
            {"at": times(days_ago, 2000), "app": app, "input": inputs.to_dict("records"), "score": rng.beta(1, 9, 2000)}
        )

    pd.concat(map(requests, range(60, 40, -1))).to_parquet("training.parquet")
    Path("logs").mkdir(exist_ok=True)
    for ago in range(14, 0, -1):
        day = requests(ago)
        day.to_json(f"logs/{day['at'].iloc[0].date()}.jsonl", orient="records", lines=True, date_format="iso")


def warehouse() -> None:
    """Weekend baskets are always larger. Yesterday, the phone channel lost most payment methods."""
    with closing(sqlite3.connect("shop.sqlite")) as db:
        for ago in range(42, 0, -1):
            placed, channel = times(ago, 3000), rng.choice(["web", "store", "phone"], 3000)
            lost = (channel == "phone") & (rng.random(3000) < (0.6 if ago == 1 else 0.01))
            payment = np.where(lost, None, rng.choice(["card", "invoice", "cash"], 3000, p=[0.7, 0.2, 0.1]))
            total = rng.lognormal(3 + 0.6 * (placed.day_of_week > 4), 0.6).round(2)
            orders = pd.DataFrame({"placed_at": placed, "channel": channel, "payment": payment, "total": total})
            orders.to_sql("orders", db, index=False, if_exists="replace" if ago == 42 else "append")


if __name__ == "__main__":
    {"survey": survey, "model": model, "warehouse": warehouse}[sys.argv[1]]()
