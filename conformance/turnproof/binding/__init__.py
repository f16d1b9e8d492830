"""Binds evidence to what was tested."""
