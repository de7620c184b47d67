"""The serial protocol between a till and the daemon, and a reference till."""
