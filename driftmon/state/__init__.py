"""One monitor's stored state."""
