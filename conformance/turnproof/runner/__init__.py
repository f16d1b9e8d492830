"""Plans the cases, runs them in an isolated pytest, and assembles the evidence."""
