"""`init`: looks at a source, and writes a commented configuration that runs as it is."""

from contextlib import closing
from pathlib import Path

from driftmon.config import FileSource, SqlSource, parse_source, source_keys
from driftmon.errors import DriftmonError, SourceError
from driftmon.sources import open_source
from driftmon.sources.base import Scope
from driftmon.stats.samples import Sample
from driftmon.tasks.init.baselines import choose_baseline
from driftmon.tasks.init.columns import choose_features, segment_column, weight_column
from driftmon.tasks.init.naming import monitor_name, one_pattern, place_source, with_dates_as_columns
from driftmon.tasks.init.timing import choose_timing
from driftmon.tasks.init.writing import Draft, to_yaml

__all__ = ["Draft", "init", "one_pattern"]


def init(
    source: str, output: Path, *, time: str | None = None, time_format: str | None = None, **options: str | int | None
) -> Draft:
    """`source` is a path or a database's URL. `options` are further keys of a `source`, such as `table` or `sheet`."""
    if output.exists():
        raise _exists(output)
    keys = source_keys(source, **options)
    name = monitor_name(keys)
    if "path" in keys:
        keys["path"] = with_dates_as_columns(source)
    config = parse_source(keys)
    names, sample = _look(config)
    timing = choose_timing(config, sample, time, time_format)
    columns = choose_features(names, sample, timing, isinstance(config, FileSource) and not Path(config.path).is_file())
    watched = {each.name: sample.columns[each.name] for each in columns if not each.left_out}
    if not watched:
        reasons = "; ".join(f"{each.name}: {each.left_out}" for each in columns[:10]) or "there is only the time"
        raise SourceError(f"No column is fit to be watched unasked ({reasons}). Name one under `features` by hand.")
    placed, baseline = place_source(keys, config, output.parent), choose_baseline(timing, watched.values())
    draft = Draft(name, placed, timing, columns, baseline, segment_column(watched), weight_column(sample))
    try:
        with output.open("x", encoding="utf-8") as file:
            file.write(to_yaml(draft))
    except FileExistsError:
        raise _exists(output) from None
    return draft


def _exists(output: Path) -> DriftmonError:
    return DriftmonError(f"{output} exists already, and is never overwritten. Name another file with -c.")


def _look(config: FileSource | SqlSource) -> tuple[list[str], Sample]:
    with closing(open_source(config, Scope())) as source:
        names = source.columns()
        sample = source.sample([(name,) for name in names])
    if not len(sample.windows):
        raise SourceError("The source has no rows yet, so there is nothing to go by. Try again once it has some.")
    return names, sample
