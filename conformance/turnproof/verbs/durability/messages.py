"""What an adapter is asked, and what it answers."""

from turnproof.wire.messages import Done, Message, verb


@verb("dispatch", Done)
class Dispatch(Message, frozen=True, kw_only=True):
    """One pass of the agent's scheduler. It returns when the probes that it began are polled."""

    agent: str
