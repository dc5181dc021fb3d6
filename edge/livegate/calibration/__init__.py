"""One door's own threshold."""
