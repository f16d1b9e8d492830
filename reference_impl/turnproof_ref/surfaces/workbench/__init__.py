"""The Workbench: a terminal client of the Projection Port. It holds no rule."""
