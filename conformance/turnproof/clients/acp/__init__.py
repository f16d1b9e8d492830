"""A client of the Agent Client Protocol, as an editor is."""
