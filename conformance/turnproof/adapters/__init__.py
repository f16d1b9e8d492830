"""Adapters for other people's runtimes."""
