"""The reference's own coding agent, reached as any ACP agent is."""
