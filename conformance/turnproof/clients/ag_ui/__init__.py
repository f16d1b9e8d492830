"""A client of AG-UI, which does as the official one does in a browser."""
