"""Turns a mutant into the new content of one file."""

import difflib
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from turnproof.base.errors import BadInput
from turnproof.runner.mutants.definition import Mutant
from turnproof.runner.mutants.functions import function_lines
from turnproof.runner.mutants.source import source_files

MAX_SOURCE_BYTES = 8 * 1024 * 1024

_NOT_SOURCE = {".md", ".rst", ".txt", ".toml", ".json", ".html", ".map", ".log"}
_NOT_SEARCHED = {"node_modules", "site-packages", "vendor"}


class DoesNotApply(BadInput):
    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Bring the mutant's file in line with the source.")


@dataclass(frozen=True)
class Patch:
    file: Path
    """Relative to the source folder."""
    before: str
    after: str

    @property
    def diff(self) -> str:
        before, after = (
            _lines(text.encode(errors="surrogateescape").decode(errors="replace"))
            for text in (self.before, self.after)
        )
        name = self.file.as_posix()
        lines = difflib.unified_diff(before, after, f"a/{name}", f"b/{name}")
        return "".join(line.rstrip("\r\n") + "\n" for line in lines)

    def write_into(self, folder: Path) -> None:
        path = folder / self.file
        path.chmod(path.stat().st_mode | 0o200)
        path.write_bytes(self.after.encode(errors="surrogateescape"))


def make_patch(mutant: Mutant, source: Path) -> Patch:
    """Any white space in `find` matches any other, so that layout and line endings don't matter."""
    words = mutant.find.split()
    start = r"(?<!\w)" if re.match(r"\w", words[0]) else ""
    end = r"(?!\w)" if re.match(r"\w", words[-1][-1]) else ""
    pattern = re.compile(start + r"\s+".join(map(re.escape, words)) + end)
    functions = list(_functions(mutant, source))
    if not functions:
        raise DoesNotApply(
            f"There is no function {mutant.function} in {mutant.file or 'the source'}."
        )
    found = {
        (file, match.start()): (file, text, match)
        for file, text, start, end in functions
        for match in pattern.finditer(text, start, end)
    }
    if len(found) != 1:
        files = ", ".join(dict.fromkeys(file.as_posix() for file, *_ in functions))
        raise DoesNotApply(
            f"`find` matches {len(found)} times in {mutant.function} ({files}), and not once."
        )
    [(file, text, match)] = found.values()
    patch = Patch(file, text, text[: match.start()] + _fitted(mutant, match) + text[match.end() :])
    if patch.after.split() == text.split():
        raise DoesNotApply("`replace` changes nothing.")
    if file.suffix == ".py":
        try:
            compile(
                patch.after.encode(errors="surrogateescape"), file.name, "exec", dont_inherit=True
            )
        except SyntaxError as error:
            raise DoesNotApply(
                f"The patched line {error.lineno} is not Python: {error.msg}."
            ) from None
    return patch


def _functions(mutant: Mutant, source: Path) -> Iterator[tuple[Path, str, int, int]]:
    """Finds each function of the mutant's name, with its file, the file's text and its span."""
    bare_name = mutant.function.rpartition(".")[2]
    for file in _candidates(mutant, source):
        path = source / file
        # A link could lead out of the copy, and into the checkout.
        if path.is_symlink() or path.stat().st_size > MAX_SOURCE_BYTES:
            continue
        text = path.read_bytes().decode(errors="surrogateescape")
        if bare_name in text and "\0" not in text:
            lines = _lines(text)
            name = mutant.function if file.suffix == ".py" else bare_name
            for span in function_lines(lines, name, file.suffix):
                start, end = (len("".join(lines[:number])) for number in (span.start, span.stop))
                yield file, text, start, end


def _candidates(mutant: Mutant, source: Path) -> Iterator[Path]:
    wanted = mutant.file and Path(mutant.file.replace("\\", "/"))
    for file in source_files(source):
        searched = file.suffix not in _NOT_SOURCE and _NOT_SEARCHED.isdisjoint(file.parts)
        if file == wanted if wanted else searched:
            yield file


def _fitted(mutant: Mutant, match: re.Match[str]) -> str:
    """The replacement, with the indentation and the line ending of the line that it starts on."""
    line = _lines(match.string[: match.start()] + "x")[-1]
    indent = line[: len(line) - len(line.lstrip())]
    ending = re.search(r"\r\n|\n|\r", match.string)
    return ((ending[0] if ending else "\n") + indent).join(
        textwrap.dedent(mutant.replace).strip().split("\n")
    )


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+", text)
