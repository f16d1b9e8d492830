"""Takes an adapter through each verb once. It judges no rule."""
