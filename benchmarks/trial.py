"""Prints how quiet default verdicts are on your own tables, and how many planted faults they catch.

    python benchmarks/trial.py FOLDER [--seed N] [--copies N]

Each Parquet or CSV file in FOLDER is one data set, which `driftmon init` sets up. A `manifest.yaml` beside them may
state, by file name, the `time`, `window`, `baseline`, `segment`, `continuous` and `categorical` columns instead.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import faults
import numpy as np
import pandas as pd
import yaml

# A fault lasts so many windows.
LENGTH = 5


def driftmon(folder, *arguments):
    done = subprocess.run([sys.executable, "-m", "driftmon", *arguments], cwd=folder, capture_output=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr.decode())
    return done.stdout


def monitor_for(path, stated):
    """Return a monitor's keys, from the manifest's entry or else from `init`."""
    if stated is None:
        with tempfile.TemporaryDirectory() as folder:
            driftmon(folder, "init", str(path.resolve()))
            (monitor,) = yaml.safe_load(Path(folder, "driftmon.yaml").read_text(encoding="utf-8"))["monitors"]
        return monitor
    features = [{"name": name, "type": kind} for kind in ("continuous", "categorical") for name in stated.get(kind, [])]
    keys = {key: stated[key] for key in ("time", "window", "baseline")}
    return {**keys, "features": features, "segment_by": stated.get("segment")}


def backtest(monitor, table):
    """Return the results of a table, with their windows as times, and its alerts."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(Path(folder, "rows.parquet"), index=False)
        configuration = {"monitors": [{**monitor, "name": "trial", "source": "rows.parquet"}]}
        Path(folder, "driftmon.yaml").write_text(json.dumps(configuration, default=str), encoding="utf-8")
        found = json.loads(driftmon(folder, "backtest", "trial", "--json"))
    results = pd.DataFrame(found["results"], columns=["feature", "window_start", "window_end", "status"])
    return results.assign(start=pd.to_datetime(results.window_start), drifts=results.status == "drift"), found["alerts"]


def memory_of(baseline):
    """Return for how many windows a fault stays in a baseline or in its usual windows."""
    return baseline.get("rolling", 28) if isinstance(baseline, dict) else 28


def plant(table, windows, features, memory, rng):
    """Return a spoilt copy of a table, and each fault's kind, feature and first window.

    `windows` has each row's window, counted from the first with a result. A column's faults are `memory` apart.
    """
    table = table.copy()
    planted = []
    for name in features:
        is_number = pd.api.types.is_numeric_dtype(table[name]) and not pd.api.types.is_bool_dtype(table[name])
        table[name] = table[name].astype("float64" if is_number else "string")
        kinds = faults.OF_NUMBERS if is_number else faults.OF_LABELS
        for first in range(memory + rng.integers(8), windows.max() - LENGTH + 2, memory + LENGTH + 2):
            rows = table[(windows >= first) & (windows < first + LENGTH)]
            if rows[name].isna().all():
                continue
            kind = rng.choice(list(kinds))
            spoilt = kinds[kind](rows[name], rows.drop(columns=name), rng)
            if not spoilt.equals(rows[name]):
                table.loc[rows.index, name] = spoilt
                planted.append((kind, name, first))
    return table, planted


def try_table(path, stated, copies, rng):
    """Return a data set's figures when clean, and for each planted fault whether it was caught."""
    monitor = monitor_for(path, stated)
    table = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    times = pd.to_datetime(table[monitor["time"]], utc=True)
    results, alerts = backtest(monitor, table)
    starts = pd.DatetimeIndex(results.start.unique()).sort_values()
    windows = starts.searchsorted(times, side="right") - 1
    memory = memory_of(monitor["baseline"])
    flagged = results.groupby(["feature", "start"]).drifts.any()
    clean = {"windows": len(starts), "features": len(flagged), "flagged": flagged.sum(), "alerts": len(alerts)}

    caught = []
    features = [name for name in results.feature.unique() if name in table]
    for _ in range(copies):
        spoilt, planted = plant(table, windows, features, memory, rng)
        results, _ = backtest(monitor, spoilt)
        drifting = results[results.drifts]
        drifts = set(zip(drifting.feature, starts.searchsorted(drifting.start), strict=True))
        for kind, name, first in planted:
            found = [(name, window) in drifts for window in range(first, first + LENGTH)]
            caught.append({"data": path.stem, "fault": kind, "at once": found[0], f"within {LENGTH}": any(found)})
    return clean, caught


def report(clean, caught):
    clean.loc["all"] = clean.sum()
    shares = ["at once", f"within {LENGTH}"]
    by_data = pd.concat([caught, caught.assign(data="all")]).groupby("data")[shares]
    figures = {
        "windows": clean.windows,
        "% of clean features flagged": 100 * clean.flagged / clean.features,
        "alerts per 100 windows": 100 * clean.alerts / clean.windows,
        "faults": by_data.size(),
    }
    print(pd.DataFrame(figures, clean.index).join(100 * by_data.mean()).round(1).to_string(), end="\n\n")
    by_fault = caught.groupby("fault")[shares]
    print((100 * by_fault.mean()).round().assign(faults=by_fault.size()).to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--copies", type=int, default=4, help="spoilt copies of each table")
    options = parser.parse_args()
    listing = options.folder / "manifest.yaml"
    manifest = yaml.safe_load(listing.read_text(encoding="utf-8")) if listing.exists() else {}
    rng = np.random.default_rng(options.seed)
    clean = {}
    caught = []
    for path in sorted([*options.folder.glob("*.parquet"), *options.folder.glob("*.csv")]):
        clean[path.stem], found = try_table(path, manifest.get(path.stem), options.copies, rng)
        caught += found
    if not caught:
        raise SystemExit(f"No table in {options.folder} has enough windows to plant a fault after a full baseline.")
    report(pd.DataFrame(clean).T, pd.DataFrame(caught))


if __name__ == "__main__":
    main()
