"""A server that speaks AG-UI, tested through a client that does as a browser's would."""
