"""HTTP and the steering page."""
