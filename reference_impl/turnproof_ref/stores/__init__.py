"""Where a Goal is kept. Every store is behind one port, and none holds a rule."""
