"""The door's rules, as a state machine. It holds no thread, clock, pixel or network."""
