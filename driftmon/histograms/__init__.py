"""Grids and snapshots: pure values and functions, with no I/O and no clock."""
