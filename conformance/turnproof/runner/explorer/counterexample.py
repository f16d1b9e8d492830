"""`counterexample.json`: plain steps that any target can be taken through."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

import msgspec

from turnproof.base.errors import BadInput
from turnproof.base.toml_file import as_shape, read_text
from turnproof.catalogue.loading import Catalogue
from turnproof.runner.explorer.model import Model, Walk, legal_steps, load_model
from turnproof_reports.evidence import Failure

FORMAT = 1
FILE_NAME = "counterexample.json"
MAX_STEPS = 1000


class Counterexample(msgspec.Struct, kw_only=True):
    format: Annotated[int, msgspec.Meta(ge=1)] = FORMAT
    profile: str = "monitor"
    violated: str | None = None
    found_on: str | None = None
    seed: int | None = None
    store: str | None = None
    hard_leases: bool = False
    quota: Annotated[int, msgspec.Meta(ge=1, le=1000)] | None = None
    steps: Annotated[list[Any], msgspec.Meta(min_length=1, max_length=MAX_STEPS)]
    failure: Failure | None = None

    def walk(self, store: str) -> Walk:
        return Walk(store, self.hard_leases, self.quota, tuple(self.steps))

    def lacking(
        self, model: type[Model], catalogue: Catalogue, declared: Collection[str]
    ) -> list[str]:
        """The capabilities that the steps need and a store does not declare."""
        walk, every = self.walk(""), set(catalogue.capabilities)
        needed = {c for c in every if legal_steps(model, walk, every - {c}) != walk.steps}
        return sorted((needed | walk.start.capabilities).difference(declared))


def load_counterexample(path: Path, catalogue: Catalogue) -> Counterexample:
    path = path / FILE_NAME if path.is_dir() else path
    try:
        document = msgspec.json.decode(read_text(path), type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(
            f"{path} is no JSON object: {error}.", "Use a file that `turnproof explore` wrote."
        ) from None
    saved = as_shape(document, Counterexample, path, FORMAT)
    if saved.profile not in catalogue.profiles:
        raise BadInput(f"{path} is for the unknown profile {saved.profile}.", "Upgrade turnproof.")
    model = load_model(catalogue, saved.profile)
    state = model(saved.walk("").start, catalogue.capabilities)
    for index, step in enumerate(saved.steps):
        place = f"{path}, step {index + 1}"
        saved.steps[index] = as_shape(step, model.move_type, place)
        if not state.advance(saved.steps[index]):
            raise BadInput(
                f"{place}: after the steps before it, no rule says what this one must do.",
                "Check its Todo, Turn and agent, or take it out.",
            )
    return saved
