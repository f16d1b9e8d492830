"""The client of a server with routes of its own, which drives a small class of the user's."""
