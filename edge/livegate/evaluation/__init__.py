"""`livegate evaluate`: models measured side by side on one test set, and the files that report it."""
