"""What counts as a yes."""
