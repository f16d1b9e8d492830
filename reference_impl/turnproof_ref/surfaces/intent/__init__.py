"""Intent on the command line, and the text gate."""
