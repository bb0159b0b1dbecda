"""Alerts: deciding when they fire, and delivering the news."""
