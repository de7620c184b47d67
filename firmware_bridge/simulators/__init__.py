"""Stand-ins for hardware and people. None is used unless it is asked for by name."""
