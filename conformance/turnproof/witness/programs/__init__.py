"""Programs that a target starts. They run by path, and import nothing of turnproof."""
