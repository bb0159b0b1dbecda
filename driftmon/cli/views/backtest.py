"""What a configuration would have said of the stored snapshots."""

from collections import Counter

from driftmon.cli.tables import MOST_ROWS, Row, table, tell_left_out
from driftmon.cli.terminal import Styled, say
from driftmon.cli.views import exports, listing
from driftmon.formatting import counted
from driftmon.results import ALL_ROWS_LABEL
from driftmon.tasks.backtest import Backtest, Episode
from driftmon.windows import to_iso


def export(found: Backtest) -> None:
    segments = {result.segment.label: result.segment.values for result in found.results}
    alerts = [
        {
            "feature": episode.feature,
            "segment": segments[episode.segment],
            "fired": to_iso(episode.fired.start),
            "resolved": episode.resolved and to_iso(episode.resolved.start),
            "summary": episode.summary,
        }
        for episode in found.episodes
    ]
    exports.print_json((result.to_json() for result in found.detailed()), alerts=alerts)


def show(monitor: str, found: Backtest, show_all: bool) -> None:
    episodes = found.episodes
    windows, loud = {result.window for result in found.results}, {episode.fired for episode in episodes}
    say(Styled(monitor, "bold"), f", {listing.span(found.results)}: ", *listing.tally(found.results))
    if episodes:
        occasions = f"{len(loud):,} of {counted(len(windows), 'window')}"
        say(f"{counted(len(episodes), 'alert')} would have fired, in {occasions}.")
    else:
        say("No alert would have fired.")
    say()
    _list_features(found, None if show_all else MOST_ROWS)
    if shown := episodes if show_all else episodes[-MOST_ROWS:]:
        say()
        _list_episodes(shown)
        tell_left_out(len(episodes) - len(shown), "earlier alert")


def _list_features(found: Backtest, most: int | None) -> None:
    total = Counter(result.feature for result in found.results)
    drift = Counter(result.feature for result in found.results if result.score.status == "drift")
    alerts = Counter(episode.feature for episode in found.episodes)
    loudest = sorted(total, key=lambda name: (-alerts[name], -drift[name]))[:most]
    rows = [Row([name, *(f"{counts[name]:,}" for counts in (total, drift, alerts))]) for name in loudest]
    table(["feature", ">results", ">drift", ">alerts"], rows)
    tell_left_out(len(total) - len(loudest), "quieter feature")


def _list_episodes(episodes: list[Episode]) -> None:
    segmented = any(episode.segment != ALL_ROWS_LABEL for episode in episodes)

    def row(episode: Episode) -> Row:
        ended = episode.resolved.name if episode.resolved else Styled("still firing", "bold red")
        segment = episode.segment if segmented else ""
        return Row([episode.fired.name, ended, episode.feature, segment], episode.summary)

    table(["fired", "resolved", "feature", "segment"], map(row, episodes))
