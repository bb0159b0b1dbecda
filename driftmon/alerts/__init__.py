"""Deciding which alerts fire."""
