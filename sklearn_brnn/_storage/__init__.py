"""A fitted model as a versioned file that every later release opens."""
