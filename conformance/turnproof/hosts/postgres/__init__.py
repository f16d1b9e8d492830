"""PostgreSQL, for a store that asks for it."""

DSN = "TURNPROOF_POSTGRES_DSN"
