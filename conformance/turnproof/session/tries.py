"""A racy rule is tried several times, and the evidence says how often it broke."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from turnproof.base.errors import Inconclusive
from turnproof.session.recorder import CallRefused, Recorder, RuleBroken


def tries(recorder: Recorder, times: int) -> Iterator[AbstractContextManager[None]]:
    """Use each in a `with`. The first break is raised after the last try."""
    endings: list[RuleBroken] = []
    made, broke, can_go_on = 0, 0, True

    @contextmanager
    def attempt() -> Iterator[None]:
        nonlocal made, broke, can_go_on
        before = len(recorder.breaks)
        try:
            yield
        except RuleBroken as broken:
            endings.append(broken)
            recorder.breaks.append(broken)
        except (Inconclusive, CallRefused):
            if not broke:
                raise
            made, can_go_on = made - 1, False  # perhaps because of what was broken
        made += 1
        broke += len(recorder.breaks) > before

    # A target that hangs costs a time limit in each try, and once is enough to know.
    while made < times and can_go_on and not (broke and recorder.has_waited_in_vain):
        yield attempt()
    if times > 1:
        tally = f"broke in {broke} of" if broke else "held in all"
        recorder.remark = f"It {tally} {made} tries."
    if endings:
        raise endings[0]
