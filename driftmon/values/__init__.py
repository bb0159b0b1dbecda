"""Turning a raw value into a number, a label or a time."""
