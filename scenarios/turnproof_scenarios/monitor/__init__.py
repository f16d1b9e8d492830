"""The `monitor` profile: heartbeat Turns, Monitors, polls and their recovery."""
