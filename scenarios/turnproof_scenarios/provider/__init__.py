"""When the model's side goes wrong."""
