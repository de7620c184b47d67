"""Bytes and wires: pads, IMUs, GPIO, the till protocol and their simulators."""
