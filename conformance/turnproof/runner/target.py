"""From `--target` and `-- COMMAND` to the adapter that is started."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from turnproof.base.errors import BadInput, did_you_mean
from turnproof.base.registry import load_part, names_of
from turnproof.hosts.launch import WATCH_S, Launch
from turnproof.wire.messages import Store
from turnproof_reports.evidence import PATIENCE_S, Artifact, Isolation
from turnproof_reports.text import shell_command

PYTHON = "{python}"
_ADDRESS = re.compile(r"([\w-]+:)?((https?|wss?)://|(localhost|127\.0\.0\.1):\d)", re.IGNORECASE)
Say = Callable[[str], None]


class Starter(NamedTuple):
    package: str
    """Its folder `starter` has a template for each file."""
    files: Mapping[str, Sequence[str]]
    """For each language. The first is the one that the target's name has."""
    profiles: tuple[str, ...]
    advice: str
    signs: tuple[str, ...] = ()
    """Names among a project's dependencies that speak for this kind."""
    is_a_last_resort: bool = False
    """It is proposed only if no other kind is."""


class Software(NamedTuple):
    """What tells one target from another. None of it changes with the version."""

    package: str | None = None
    """What its kind or its file says that it is, such as the package that is installed."""
    name: str | None = None
    """The name that it gives itself, and never one that is made up for it."""
    file: Path | str | None = None
    """The user's file that describes it, or the name of a shipped one."""
    command: Sequence[str] = ()


@dataclass(frozen=True)
class Target:
    """A kind of target. Its entry point's name is what `--target` starts with."""

    name: str | None
    detail: str
    """What follows the kind's name, such as `==1.2` or `:FILE`."""
    command: tuple[str, ...]
    """What follows `--`."""
    folder: Path
    """What relative paths start from."""
    timeout_scale: float = 1.0
    is_a_draft: bool = field(default=False, kw_only=True)
    """`doctor` is to help with it, so its files may be unfinished."""
    patience_s: float = field(default=PATIENCE_S, kw_only=True)

    usage: ClassVar[str]
    """How it is written, for `--help`."""
    call_limit_s: ClassVar[float] = 30.0
    """How long one call may take."""
    keeps_its_path: ClassVar[bool] = False
    package: ClassVar[str | None] = None
    """The Python package that it is, which a wheel must hold to be its artifact."""
    source: ClassVar[Literal["package", "given"] | None] = None
    """What mutants patch: its `package`, the folder that `--source` gives, or nothing."""
    first_link: ClassVar[tuple[str, str] | None] = None
    """For `doctor`: a name for what an answer to `hello` shows, and that in words."""
    starter: ClassVar[Starter | None] = None
    """What `init --target` writes in place of an adapter."""

    def check(self) -> None:
        """Raises BadInput for a bad request, before any work. By default it takes no more words."""
        if self.detail:
            raise BadInput(f"There is no target '{self.name}'.", choices())
        if self.command:
            raise BadInput(f"The target '{self.name}' takes no command.", choices())

    def outline(self) -> tuple[Sequence[Store], tuple[str, ...]] | None:
        """Its stores and its profiles, if they are known, and so its cases, before it starts."""
        return None

    def adapter(self, say: Say) -> Sequence[str]:
        """Installs what it needs, and gives the adapter's command. `say` shows progress."""
        raise NotImplementedError

    def program(self, launch: Launch) -> Sequence[str]:
        """The command of the software under test, which evidence is bound to."""
        return launch.command

    def installed(self) -> Artifact | None:
        """What `adapter` has installed, as it is now. With no `--artifact` it takes that place."""
        return None

    def isolation(self, launch: Launch) -> tuple[Isolation, ...]:
        """What keeps the software from the user's things, for the evidence."""
        return ()

    def held_back(self, launch: Launch) -> Sequence[str]:
        """Tells `doctor`, in a sentence each, what of the user's the software does not get."""
        return ()

    def software(self, said: str | None) -> Software:
        """`said` is the name in the adapter's `hello`, or None if there has been none."""
        kind = (self.name or "").removesuffix(self.detail)
        file = self.detail.partition("==")[0].removeprefix(":") or None
        return Software(None if file or self.command else kind, said, file, self.command)

    @property
    def is_somebody_elses(self) -> bool:
        """It is a published product, whose makers should be the first to hear of a grave fault."""
        return False

    def has_notes_for(self, version: str) -> bool:
        """Whether the adapter's notes are about the version that its `hello` reports."""
        return True

    @property
    def label(self) -> str:
        return self.name or shell_command(self.command)

    def prepare(self, say: Say) -> Launch:
        command, limit_s = tuple(self.adapter(say)), self.call_limit_s * self.timeout_scale
        watch_s = float(os.environ.get("TURNPROOF_WATCH_S") or WATCH_S) * self.timeout_scale
        return Launch(
            command,
            str(self.folder),
            limit_s,
            keeps_its_path=self.keeps_its_path,
            watch_s=watch_s,
            patience_s=self.patience_s,
        )


def path_from(folder: Path, file: Path) -> str:
    """Writes a path with forward slashes. It is relative, unless it is on another drive."""
    return (Path(os.path.relpath(file, folder)) if file.drive == folder.drive else file).as_posix()


def plain_name(name: str) -> str:
    """In any letter case and spacing, but what follows a colon may be a path."""
    kind, colon, path = name.partition(":")
    return kind.lower().replace(" ", "") + colon + path.strip()


def target_for(
    name: str | None,
    command: Sequence[str],
    folder: Path,
    scale: float = 1,
    *,
    is_a_draft: bool = False,
) -> Target:
    name = "reference" if name is None and not command else name
    kind, *rest = re.split("(?=:|==)", "command" if name is None else name, maxsplit=1)
    detail = "".join(rest)
    if _ADDRESS.match(name or ""):
        raise BadInput(
            f"{name} is an address, and turnproof tests no server that is already running.",
            "It starts the server itself, so that it can play the model and kill it. In the "
            "server's project, `turnproof init` proposes the kind of target and writes its file.",
        )
    if kind not in names_of("targets"):
        hint = did_you_mean(kind + detail, [known + detail for known in names_of("targets")])
        raise BadInput(f"There is no target '{name}'.", hint + choices())
    target: Target = load_part("targets", kind, Target)(name, detail, tuple(command), folder, scale)
    target = replace(target, is_a_draft=True) if is_a_draft else target
    target.check()
    return target


def choices() -> str:
    usages = [load_part("targets", kind, Target).usage for kind in names_of("targets")]
    return f"Use {', '.join(usages[:-1])}, or {usages[-1]}."
