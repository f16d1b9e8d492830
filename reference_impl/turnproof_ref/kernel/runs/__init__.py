"""The rules of Runs: their Steps, their Turns and the Operations that steer them."""
