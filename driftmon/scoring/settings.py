"""A feature's settings, over its monitor's, as the rules that the statistics take."""

from driftmon.config import Auto, Epsilon, Feature, Monitor, Pseudocount, Threshold
from driftmon.scoring.measures import Smoothing
from driftmon.scoring.rules import ENOUGH_WINDOWS, Rules
from driftmon.windows import WEEK


def rules_for(monitor: Monitor, feature: Feature, threshold: Threshold | None = None) -> Rules:
    """Return a feature's rules. `threshold` overrules the configured one, as in a backtest."""
    threshold = next(each for each in (threshold, feature.threshold, monitor.threshold) if each is not None)
    auto = threshold if isinstance(threshold, Auto) else Auto()
    match feature.smoothing or monitor.smoothing:
        case Epsilon(epsilon=amount):
            smoothing = Smoothing("epsilon", amount)
        case Pseudocount(pseudocount=amount):
            smoothing = Smoothing("pseudocount", amount)
        case rule:
            smoothing = Smoothing(str(rule))
    return Rules(
        measure=feature.measure or monitor.measure,
        smoothing=smoothing,
        threshold=None if isinstance(threshold, Auto) else threshold,
        at_least=auto.at_least,
        false_alarm_rate=auto.false_alarm_rate,
        # Any real change between years is news, however much earlier years differed.
        usual=auto.usual if "usual" in auto.model_fields_set else monitor.window != "year",
        # Between a few months or quarters a step is news, not noise.
        fewest_usual=2 if monitor.calendar.length <= WEEK else ENOUGH_WINDOWS,
        among_answered=monitor.base_for(feature) == "answered",
        bins=feature.bins or 10,
        stated_edges=feature.edges,
    )
