"""The public data sets, as their owners ship them (docs/evaluation.md)."""
