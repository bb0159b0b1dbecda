"""Who takes part, the environment that each lives in, and how one is run on a job."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from backfill import DECODE
from costs import Cost, cost_of
from peers.capped import STOPPED
from peers.job import Verdict, read_verdicts

ROOT = Path(__file__).resolve().parents[2]
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1", "NML_DISABLE_USAGE_LOGGING": "1"}
VERSIONS = "import importlib.metadata as m, sys; print(*(f'{p} {m.version(p)}' for p in sys.argv[1:]), sep=', ')"


class Contender(NamedTuple):
    title: str
    # A module and its arguments.
    command: tuple[str, ...]
    # What its own environment holds. With none, it runs beside driftmon.
    packages: tuple[str, ...] = ()
    # How its work falls short of driftmon's.
    lesser: str = ""

    @property
    def python(self):
        return ROOT / ".tools/peers" / self.packages[0] / "bin/python" if self.packages else Path(sys.executable)


FRAMES = ("pandas<3", "pyarrow")
EVIDENTLY = ("evidently", *FRAMES)
DRIFTMON = Contender("driftmon", ("driftmon", "run", "--once"))
CONTENDERS = {
    "driftmon": DRIFTMON,
    "decode": Contender("Decoding alone", ("decode",), lesser="counts nothing"),
    "duckdb": Contender("DuckDB, by hand", ("peers.with_duckdb",), ("duckdb",), "fixed threshold, stores nothing"),
    "popmon": Contender("popmon", ("peers.with_popmon",), ("popmon", *FRAMES), "no segments"),
    "nannyml": Contender("NannyML", ("peers.with_nannyml",), ("nannyml", "statsmodels", *FRAMES), "no segments"),
    "evidently": Contender("Evidently", ("peers.with_evidently", "reports"), EVIDENTLY, "no segments"),
    "evidently-sampled": Contender(
        "Evidently, sampled", ("peers.with_evidently", "sampled"), EVIDENTLY, "no segments, 100,000 rows a side"
    ),
}


class Caps(NamedTuple):
    seconds: float
    megabytes: float


class Outcome(NamedTuple):
    # None where it failed.
    cost: Cost | None
    verdicts: list[Verdict]
    # Why it did not finish.
    trouble: str = ""


def prepare_children():
    """Sets what every contender inherits. They keep their bytecode, so that none is timed compiling itself."""
    os.environ.update(NO_TELEMETRY, PYTHONPATH=str(ROOT / "benchmarks"))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def install(contender):
    """Makes its environment unless it is there, and returns the versions that matter."""
    if contender.packages:
        uv = shutil.which("uv") or ROOT / ".tools/uv/bin/uv"
        if not contender.python.exists():
            subprocess.run([uv, "venv", "-q", "--python", sys.executable, contender.python.parents[1]], check=True)
        command = [uv, "pip", "install", "-q", "--no-compile-bytecode", "--python", contender.python]
        subprocess.run([*command, *contender.packages], check=True)
    names = [package.partition("<")[0] for package in contender.packages] or ["driftmon", "numpy", "pyarrow"]
    return subprocess.check_output([contender.python, "-c", VERSIONS, *names], text=True).strip()


def attempt(contender, job, caps):
    """Runs it as a whole process in a fresh folder, so that nothing is left from an earlier run."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _lay_out(folder, job)
        try:
            cost = cost_of([contender.python, "-m", "peers.capped", *map(str, caps), *contender.command], folder)
        except SystemExit as failure:
            print(f"{contender.title}: {failure}", file=sys.stderr)
            return Outcome(None, [], "failed")
        if (folder / STOPPED).exists():
            return Outcome(cost, read_verdicts(folder), f"stopped at {(folder / STOPPED).read_text(encoding='utf-8')}")
        return Outcome(cost, _stored_verdicts(folder) if contender is DRIFTMON else read_verdicts(folder))


def _lay_out(folder, job):
    job.save(folder)
    (folder / "decode.py").write_text(DECODE, encoding="utf-8")
    (folder / "data").mkdir()
    (folder / "data/rows.parquet").symlink_to(job.path)
    monitor = {
        "name": "peers",
        "source": {"path": job.path},
        "time": job.time,
        "timezone": job.timezone,
        "window": "day",
        "baseline": {"from": job.first_day, "to": job.last_day},
        "segment_by": [job.segment] if job.segment else [],
        "features": job.features,
    }
    (folder / "driftmon.yaml").write_text(json.dumps({"monitors": [monitor]}), encoding="utf-8")


def _stored_verdicts(folder):
    """A day begins on its own date in UTC only in zones that are not east of Greenwich, as the jobs' are not."""
    history = subprocess.check_output([sys.executable, "-m", "driftmon", "history", "--json"], cwd=folder)
    return [
        Verdict(each["window_start"][:10], each["feature"], each["status"] == "drift", *each["segment"].values())
        for each in json.loads(history)["results"]
    ]
