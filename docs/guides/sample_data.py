"""Writes one guide's simulated data into the current folder: python sample_data.py survey|model|warehouse|orders"""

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
    """In the last year trust falls, more of the staff are young, and more skip the question on pay."""
    import pyreadstat

    agree = ["Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree", "Don't know"]
    titles = {
        "trust": "I trust the leadership",
        "pay": "My pay is fair",
        "cycles": "Do you cycle to work?",
        "age": "How old are you?",
    }
    labels = {"trust": agree, "pay": agree, "cycles": ["Yes", "No"], "age": ["Under 35", "35 to 49", "50 or over"]}
    Path("staff").mkdir(exist_ok=True)
    for ago, name in ((3, "Staff survey {} FINAL"), (2, "{}_staff_v2"), (1, "staff{} (1)")):
        last = ago == 1
        rows = 1500
        age = rng.choice([1, 2, 3], rows, p=[0.55, 0.25, 0.2] if last else [0.25, 0.4, 0.35])
        trust = [0.13, 0.22, 0.2, 0.28, 0.12, 0.05] if last else [0.05, 0.12, 0.2, 0.38, 0.2, 0.05]
        skips_pay = rng.random(rows) < (0.4 if last else 0.05)
        answers = {
            "id": np.arange(rows),
            "trust": rng.choice(6, rows, p=trust) + 1,
            "pay": np.where(skips_pay, np.nan, rng.choice(5, rows, p=[0.1, 0.25, 0.25, 0.3, 0.1]) + 1),
            "cycles": np.where(rng.random(rows) < np.where(age == 1, 0.7, 0.15), 1, 2),
            "age": age,
            "weight": rng.uniform(0.5, 1.5, rows),
        }
        pyreadstat.write_sav(
            pd.DataFrame(answers),
            f"staff/{name.format(TODAY.year - ago)}.sav",
            column_labels=titles,
            variable_value_labels={column: dict(enumerate(own, 1)) for column, own in labels.items()},
            missing_ranges={"trust": [6], "pay": [6]},
        )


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
            day = pd.DataFrame({"placed_at": placed, "channel": channel, "payment": payment, "total": total})
            day.to_sql("orders", db, index=False, if_exists="replace" if ago == 42 else "append")


def orders() -> None:
    """Since yesterday, version 4.2.0 of the app sends its amounts in cents."""
    days = []
    for ago in range(35, 0, -1):
        version = rng.choice(["4.0.3", "4.1.2", "4.2.0"], 2000, p=[0.2, 0.5, 0.3])
        amount = rng.lognormal(3.5, 0.7, 2000).round(2) * np.where((version == "4.2.0") & (ago == 1), 100, 1)
        country = rng.choice(["DE", "FR", "NO"], 2000, p=[0.5, 0.4, 0.1])
        money = {"amount": amount, "tax": amount * 0.2, "total": amount * 1.2}
        days.append(pd.DataFrame({"placed_at": times(ago, 2000), "version": version, "country": country, **money}))
    pd.concat(days).to_parquet("orders.parquet")


if __name__ == "__main__":
    {"survey": survey, "model": model, "warehouse": warehouse, "orders": orders}[sys.argv[1]]()
