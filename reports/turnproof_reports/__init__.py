"""The evidence format, and the views that are made from it."""
