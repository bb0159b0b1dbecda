"""Any column of times to instants: timestamps, dates, date text and numbers."""

from driftmon.values.times.forms import TimeForm, UnclearDates, infer_form
from driftmon.values.times.reading import looks_like_times, read_times

__all__ = ["TimeForm", "UnclearDates", "infer_form", "looks_like_times", "read_times"]
