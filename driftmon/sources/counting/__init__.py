"""Counting tables that are read part by part, on every core: what files and data frames have in common."""
