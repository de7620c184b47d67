"""Motion sensors on a serial port, dated on the pen's clock."""
