"""Histograms, divergence and thresholds: pure functions, with no I/O and no clock."""
