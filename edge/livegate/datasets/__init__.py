"""Labelled files, and their scores."""
