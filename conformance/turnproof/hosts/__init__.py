"""Starts, watches, isolates and ends other programs, each with its whole process tree."""
