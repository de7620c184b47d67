"""Pens and touchscreens, live or recorded, as one stream of samples."""
