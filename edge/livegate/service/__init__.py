"""The running door: its configuration, threads and wiring."""
