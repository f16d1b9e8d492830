"""The rules of the reference's own coding agent."""
