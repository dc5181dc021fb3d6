"""Collecting presentations at one door."""
