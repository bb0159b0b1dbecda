"""Causes: finding the rows, named by another column, in which a feature's change lies."""
