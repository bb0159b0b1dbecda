"""Snapshots and a baseline to results; shared by run, compare and backtest."""
