"""The checks that raise alerts, a module each."""
