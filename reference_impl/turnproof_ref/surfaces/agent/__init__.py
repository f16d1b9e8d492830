"""`turnproof-ref agent`: the Agent Client Protocol on stdin and stdout."""
