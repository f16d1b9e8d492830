"""The reference's own coding agent: its requests, tools and files."""
