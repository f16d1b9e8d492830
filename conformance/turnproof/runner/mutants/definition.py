"""A mutant: one plausible defect, in a small TOML file that is named after it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from turnproof.base.errors import BadInput, did_you_mean
from turnproof.base.toml_file import as_shape, read_toml
from turnproof.catalogue.loading import Catalogue

_Words = Annotated[str, msgspec.Meta(pattern=r"\S")]


class _MutantFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    defect: _Words
    breaks: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    function: _Words
    find: _Words
    replace: str
    file: str | None = None


class Mutant(_MutantFile, frozen=True, kw_only=True):
    name: str


def mutant_folders(catalogues: Iterable[Path]) -> list[Path]:
    return [found for folder in catalogues for found in sorted(folder.rglob("mutants/"))]


def load_mutants(folders: Iterable[Path], catalogue: Catalogue) -> list[Mutant]:
    mutants = []
    for folder in folders:
        paths = [p for p in sorted(folder.glob("[!.]*")) if p.suffix.lower() == ".toml"]
        if not paths:
            raise BadInput(f"There is no mutant in {folder}.", "Put a NAME.toml there for each.")
        mutants += [_load(path, catalogue) for path in paths]
    return mutants


def named(mutants: Sequence[Mutant], names: Sequence[str]) -> list[Mutant]:
    known = {mutant.name.lower(): mutant for mutant in mutants}
    for name in names:
        if name.lower() not in known:
            hint = did_you_mean(name, known) or f"The mutants are: {', '.join(known)}."
            raise BadInput(f"There is no mutant '{name}'.", hint.strip())
    return [known[name] for name in dict.fromkeys(map(str.lower, names))]


def _load(path: Path, catalogue: Catalogue) -> Mutant:
    file = as_shape(read_toml(path), _MutantFile, path)
    breaks = tuple(sorted({catalogue.rule_named(rule, str(path)) for rule in file.breaks}))
    defect = " ".join(file.defect.split())
    function = file.function.strip()
    return Mutant(defect, breaks, function, file.find, file.replace, file.file, name=path.stem)
