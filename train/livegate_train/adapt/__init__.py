"""Adapting a finished bundle to one door, with NumPy alone (docs/fitting.md)."""
