"""Reads what a correction does to a list of intent items, from its words alone."""
