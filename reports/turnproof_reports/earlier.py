"""The results that an output folder held before, kept in its `.earlier/1`, `.earlier/2` and so on.

A command moves the last results there before it starts its work, so a command that is killed
leaves no old verdict in the place of its own, and loses none. The name starts with a dot so that
the gate, a shell's `*` and an upload of the folder pass over it.
"""

import re
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

import msgspec

from turnproof_reports import folder

EARLIER = ".earlier"
_JUDGED = ("passed", "failed", "known-failure", "killed", "survived")


class Reach(IntEnum):
    """How far a run came. It never pushes out one that came further."""

    NO_CASES = 0
    UNSETTLED_CASES = 1
    JUDGED = 2


_MOST_KEPT = {Reach.NO_CASES: 1, Reach.UNSETTLED_CASES: 1, Reach.JUDGED: 10}


class _Case(msgspec.Struct):
    outcome: str


class _Cases(msgspec.Struct):
    results: list[_Case] = []
    mutants: list[_Case] = []


def kept_runs(out: Path) -> list[Path]:
    """The newest first."""
    return [path for path in _numbered(out) if (path / folder.MANIFEST).is_file()]


def set_aside(out: Path) -> Path | None:
    """Moves the folder's results out of the way. Returns their new place, if there were any."""
    place = None
    if names := list(folder.present_files(out)):
        place = _place_for(out, names)
        _move(out, place, names)
    folder.write(out, {})
    return place


def put_back(out: Path, place: Path) -> None:
    _move(place, out, list(folder.present_files(place)))
    _forget(place)


def thin_out(out: Path) -> None:
    """Deletes the oldest kept runs, once the folder has new results."""
    runs = {path: measure(path) for path in kept_runs(out)}
    # Repeats of single cases must not cost the whole run that they came from.
    widest = max(runs, key=runs.__getitem__, default=None)
    own_reach, _ = measure(out)
    for reach in (each for each in Reach if each <= own_reach):
        alike = [path for path, (its_reach, _) in runs.items() if its_reach == reach]
        for path in alike[_MOST_KEPT[reach] :]:
            if path != widest:
                with suppress(OSError, folder.ForeignFile):  # a later run tries again
                    folder.delete_unchanged(path)
                    _forget(path)


def measure(results: Path) -> tuple[Reach, int]:
    """How far the run in that folder came, and how many cases or mutants it judged."""
    try:
        listed = folder.listed_in(results)
        main = next((name for name in ("evidence.json", "mutants.json") if name in listed), None)
        if main is None:  # a counterexample, a comparison or a release decision
            return (Reach.JUDGED, 1) if listed else (Reach.NO_CASES, 0)
        cases = msgspec.json.decode((results / main).read_bytes(), type=_Cases)
    except (OSError, folder.ForeignFile, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return Reach.NO_CASES, 0
    outcomes = [case.outcome for case in (*cases.results, *cases.mutants)]
    if judged := sum(outcome in _JUDGED for outcome in outcomes):
        return Reach.JUDGED, judged
    return Reach.UNSETTLED_CASES if "inconclusive" in outcomes else Reach.NO_CASES, 0


def _numbered(out: Path) -> list[Path]:
    found = [path for path in (out / EARLIER).glob("*") if re.fullmatch("[0-9]+", path.name)]
    return sorted(found, key=lambda path: int(path.name), reverse=True)


def _place_for(out: Path, names: list[str]) -> Path:
    """The next number, unless a move of these same results was cut short."""
    for last in kept_runs(out)[:1]:
        is_the_same = (last / folder.MANIFEST).read_bytes() == (out / folder.MANIFEST).read_bytes()
        if is_the_same and not any((last / name).exists() for name in names):
            return last
    return out / EARLIER / str(max((int(path.name) for path in _numbered(out)), default=0) + 1)


def _move(source: Path, target: Path, names: list[str]) -> None:
    """The file with the verdict is listed last, so it is the first to go."""
    folder.write_whole(target / folder.MANIFEST, (source / folder.MANIFEST).read_bytes())
    for name in reversed(names):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(target / name)
    folder.remove_emptied(source, names)


def _forget(place: Path) -> None:
    """A file that the user edited or added there stays, and so does its folder."""
    (place / folder.MANIFEST).unlink()
    with suppress(OSError):
        place.rmdir()
        place.parent.rmdir()
