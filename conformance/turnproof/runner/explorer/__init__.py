"""Walks a target at random beside a model of the requirements, and shrinks what differs."""
