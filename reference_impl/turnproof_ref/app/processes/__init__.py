"""Starting a program, and ending it with everything that it has started."""
