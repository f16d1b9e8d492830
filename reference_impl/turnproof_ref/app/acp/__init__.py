"""A client of the Agent Client Protocol."""
