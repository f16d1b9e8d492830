"""The model formats. Each is an entry point in `turnproof.model_formats`."""
