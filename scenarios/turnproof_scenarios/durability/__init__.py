"""The `durability` profile: kills, races, leases and schedulers."""
