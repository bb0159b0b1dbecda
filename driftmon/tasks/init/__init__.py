"""`init`: looks at a source, and writes a commented configuration that runs as it is."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from driftmon.config import FileSource, SqlSource, parse_source, source_keys
from driftmon.deadline import Deadline
from driftmon.errors import DriftmonError, SourceError
from driftmon.histograms.samples import Sample
from driftmon.sources import open_source
from driftmon.sources.base import Scope
from driftmon.sources.names import is_question_number, numbers_by_text
from driftmon.tasks.init.baselines import choose_baseline
from driftmon.tasks.init.columns import choose_features, count_column, segment_column
from driftmon.tasks.init.databases import SourceKeys, draft_database
from driftmon.tasks.init.naming import PlacedSource, dated_pattern, monitor_name, one_pattern, place_source
from driftmon.tasks.init.pairs import choose_pairs
from driftmon.tasks.init.surveys import find_weights, is_survey, question_keys, tool_columns
from driftmon.tasks.init.timing import Timing, choose_timing
from driftmon.tasks.init.writing import Draft, FirstConfig, to_yaml

__all__ = ["Draft", "FirstConfig", "init", "one_pattern"]

# YAML allows a key 1,024 characters, with its quotes and escapes.
_LONGEST_TEXT = 500


def init(
    source: str, output: Path, *, time: str | None = None, time_format: str | None = None, **options: str | int | None
) -> FirstConfig:
    """Write a configuration for a source to `output`, and return what was chosen.

    `source` is a path or a database's URL. `options` are further keys of a `source`, such as `table` or `sheet`.
    A database with neither `table` nor `query` gets a monitor for each table that has a time column.
    """
    if output.exists():
        raise _exists(output)
    keys = source_keys(source, **options)
    draft_source = partial(_draft_source, folder=output.parent, time=time, time_format=time_format)
    if "url" in keys and not keys.keys() & {"table", "query"}:
        first_config = draft_database(keys, draft_source)
    else:
        first_config = FirstConfig([draft_source(keys, Deadline())])
    try:
        with output.open("x", encoding="utf-8") as file:
            file.write(to_yaml(first_config))
    except FileExistsError:
        raise _exists(output) from None
    return first_config


def _draft_source(
    keys: SourceKeys, deadline: Deadline, *, folder: Path, time: str | None, time_format: str | None
) -> Draft:
    """Look at one source, and choose a monitor for a configuration in `folder`. The deadline is for its sample."""
    dated = dated_pattern(str(keys["path"]), _columns(parse_source(keys))) if "path" in keys else None
    widened = {**keys, "path": dated.path} if dated else keys
    config = parse_source(widened)
    names, sample = _read_sample(config, deadline)
    timing = choose_timing(config, sample, time, time_format, dated.column if dated else None)
    rename = _numbers_in_newest(config, timing) if any(map(is_question_number, sample.codebook)) else {}
    if rename:
        # The first sample may mix the answers to questions that had one number in different years.
        names, sample = _read_sample(config.model_copy(update={"rename": rename}), deadline)
    if dated and not (timing and timing.column == dated.column):
        names.remove(dated.column)
        # A folder or glob takes in more than the pattern would, which is of no use once the rows date themselves.
        if not Path(str(keys["path"])).is_file():
            widened = keys
            dated = None
    placed = place_source(widened, folder)
    draft = _draft(monitor_name(widened), placed, names, sample, timing, rename)
    return replace(draft, passed_over=dated.passed_over) if dated else draft


def _draft(
    name: str, source: PlacedSource, names: list[str], sample: Sample, timing: Timing | None, rename: dict[str, str]
) -> Draft:
    survey = is_survey(sample)
    weights = find_weights(sample, timing.window_of_row if timing else sample.windows)
    not_answers = dict.fromkeys(tool_columns(names), "the survey tool records it") if survey else {}
    if survey and weights:
        not_answers |= dict.fromkeys(weights.candidates, "it holds survey weights")
    columns = choose_features(names, sample, timing, source.has_several_files, not_answers)
    watched = [sample.columns[each.name] for each in columns if not each.left_out]
    if not watched:
        reasons = "; ".join(f"{each.name}: {each.left_out}" for each in columns[:10]) or "there is only the time"
        raise SourceError(f"No column is fit to be watched unasked ({reasons}). Name one under `features` by hand.")
    baseline = choose_baseline(timing, watched)
    questions = [each for each in columns if survey and each.type == "categorical" and not each.left_out]
    return Draft(
        name,
        source,
        timing,
        columns,
        baseline,
        segment=segment_column(columns, sample),
        weights=weights,
        pairs=[] if survey else choose_pairs(columns, sample),
        is_survey=survey,
        codebook=sample.codebook,
        numbers_by_text=rename,
        feature_keys={each.name: question_keys(sample.columns[each.name]) for each in questions},
        count=count_column(sample),
    )


def _columns(config: FileSource | SqlSource) -> list[str]:
    with closing(open_source(config, Scope())) as source:
        return source.columns()


def _numbers_in_newest(config: FileSource | SqlSource, timing: Timing | None) -> dict[str, str]:
    """Return the number that the newest file gives to each question's text."""
    scope = Scope(timing.column, timing.time_format, timing.calendar) if timing else Scope()
    with closing(open_source(config, scope)) as source:
        codebooks = source.index().codebooks
    numbers = numbers_by_text(codebooks[0]) if codebooks else {}
    return {text: name for text, name in numbers.items() if len(text) <= _LONGEST_TEXT}


def _exists(output: Path) -> DriftmonError:
    return DriftmonError(f"{output} exists already, and is never overwritten. Name another file with -c.")


def _read_sample(config: FileSource | SqlSource, deadline: Deadline) -> tuple[list[str], Sample]:
    """Return the source's column names, and a sample of all its columns."""
    with closing(open_source(config, Scope(), deadline=deadline)) as source:
        names = source.columns()
        sample = source.sample([(name,) for name in names])
    if not names:
        raise SourceError("The source has no columns. In JSON, each record must be a line, or an item of one array.")
    if not len(sample.windows):
        raise SourceError("The source has no rows yet, so there is nothing to go by. Try again once it has some.")
    return names, sample
