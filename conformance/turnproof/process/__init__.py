"""Starting a process tree, and ending all of it."""
