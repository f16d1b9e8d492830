"""A command that is given as one line is split into the words that were meant."""

import shlex
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnproof.cli.mutation import _words as words_of_a_build
from turnproof_ref.app.intent.command import words_of

splitters = pytest.mark.parametrize("split", [words_of, words_of_a_build])


def on(system, split, line):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "platform", system)
        return list(split(line))


@splitters
@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r"C:\tools\x.exe #1", [r"C:\tools\x.exe", "#1"]),
        (r""" "C:\it's here\x.exe" a""", [r"C:\it's here\x.exe", "a"]),
        (r"'\\host\my tools\x.exe' a", [r"\\host\my tools\x.exe", "a"]),
    ],
)
def test_a_backslash_is_part_of_a_path_on_windows(split, line, words):
    assert on("win32", split, line) == words


@splitters
@pytest.mark.parametrize("system", ["linux", "win32"])
@given(words=st.lists(st.text("a \\'\"#\n"), min_size=1))
def test_joined_words_come_back(split, system, words):
    assert on(system, split, shlex.join(words)) == words
