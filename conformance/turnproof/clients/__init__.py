"""Our own clients, through which a person would use an agent or a server.

A client knows one protocol: how to send, answer, stop, hang up and reopen, and what comes back.
It writes that into a `Ledger`, and declares some `Facts`. Everything else is shared: `serving`
answers the verbs with it, and a host starts and ends the target's process.
"""
