"""YAML to frozen, typed models."""

from driftmon.config.baselines import Baseline, First, Reference, Rolling, Seasonal, Span
from driftmon.config.expectations import Binomial, Expect, FeatureType, Lognormal, MixturePart, Normal, Poisson
from driftmon.config.features import Feature
from driftmon.config.loading import load
from driftmon.config.monitors import Monitor
from driftmon.config.options import parse_source, parse_threshold, source_keys
from driftmon.config.receivers import Receiver, Severity
from driftmon.config.root import Auth, Config
from driftmon.config.sources import FileSource, SqlSource
from driftmon.config.times import Seconds, parse_moment
from driftmon.config.verdicts import AlertPolicy, Auto, Base, Epsilon, Measure, Pseudocount, Smoothing, Threshold

__all__ = [
    "AlertPolicy",
    "Auth",
    "Auto",
    "Base",
    "Baseline",
    "Binomial",
    "Config",
    "Epsilon",
    "Expect",
    "Feature",
    "FeatureType",
    "FileSource",
    "First",
    "Lognormal",
    "Measure",
    "MixturePart",
    "Monitor",
    "Normal",
    "Poisson",
    "Pseudocount",
    "Receiver",
    "Reference",
    "Rolling",
    "Seasonal",
    "Seconds",
    "Severity",
    "Smoothing",
    "Span",
    "SqlSource",
    "Threshold",
    "load",
    "parse_moment",
    "parse_source",
    "parse_threshold",
    "source_keys",
]
