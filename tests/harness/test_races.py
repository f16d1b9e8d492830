"""A race is proof only if its calls overlapped."""

import sys
from contextlib import closing, nullcontext
from types import SimpleNamespace

import pytest

from turnproof import protocol
from turnproof.base.errors import Inconclusive
from turnproof.hosts.launch import Launch
from turnproof.journey import Durable, Variant
from turnproof.session.adapter import Adapter
from turnproof.session.playthrough import Playthrough
from turnproof.session.races import Races
from turnproof.session.recorder import Recorder


class TooQuick:
    """Has answered each call before the next process is asked."""

    def begin(self, _):
        return protocol.Done

    def has_taken_its_call(self):
        return True

    has_answered = has_taken_its_call
    pausing = nullcontext


def too_quick():
    adapter = SimpleNamespace(connection=TooQuick, launch=Launch((), ""))
    return SimpleNamespace(
        adapter=adapter, recorder=Recorder({}), answer_to=lambda r, send: send(r)
    )


def test_rounds_that_never_overlap_are_tried_again_and_then_prove_nothing():
    races, calls = Races(too_quick()), [(too_quick(), protocol.Read())] * 2

    with pytest.raises(Inconclusive, match="0 of 29 races overlapped"):
        [races.race(calls) for _ in races.rounds(2)]


def test_nor_does_a_single_race():
    races = Races(too_quick())
    races.race([(too_quick(), protocol.Read())] * 2)

    with pytest.raises(Inconclusive, match="0 of 1 race overlapped"):
        races.finish()


def test_every_driver_of_another_process_talks_to_that_process(tmp_path):
    def journey(site):
        other = site.elsewhere()
        site.kill()
        other.goal.add_task()
        other.intent.propose("Write it")
        other.run.start()
        assert not site.session.adapter.running

    command = (sys.executable, "-m", "turnproof_ref.surfaces.adapter")
    with closing(Adapter(Launch(command, str(tmp_path)))) as adapter:
        playthrough = Playthrough(adapter, Recorder({}), tmp_path, "sqlite", Variant())
        playthrough.play(journey, [Durable])

        assert playthrough.finish() is None
