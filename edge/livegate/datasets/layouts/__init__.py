"""The public data sets, as their owners ship them (docs/datasets.md)."""
