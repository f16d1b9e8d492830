"""What a release needs. The policy's file is TOML, with these keys."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from turnproof_reports.evidence import SEVERITIES, Failure, Severity

FORMAT = 1
FILE_NAME = "turnproof-policy.toml"
PLATFORM_NAMES = {"windows": "Windows", "macos": "macOS", "linux": "Linux", "wine": "Wine"}

_Words = Annotated[str, Meta(pattern=r"\S")]
_Some = Annotated[tuple[str, ...], Meta(min_length=1)]


class _Table(Struct, kw_only=True, forbid_unknown_fields=True, rename="kebab"):
    pass


class TargetPolicy(_Table):
    """What it leaves out comes from the top of the policy."""

    name: _Words
    platforms: _Some | None = None
    profiles: _Some | None = None
    stores: _Some | None = None


class Waiver(_Table):
    """It names a rule, or a capability that a store lacks. The lists narrow it."""

    reason: _Words
    rule: str | None = None
    capability: str | None = None
    targets: tuple[str, ...] = ()
    platforms: tuple[str, ...] = ()
    stores: tuple[str, ...] = ()

    def reaches(self, target: str, platform: str, store: str | None) -> bool:
        pairs = (self.targets, target.lower()), (self.platforms, platform), (self.stores, store)
        return all(not names or name in names for names, name in pairs)


class ReviewCheck(_Table):
    name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9-]*$(?!\n)", max_length=64)]
    ask: str | None = None
    scenarios: tuple[str, ...] | None = None
    """Those whose steps and frames the reviewer is shown."""
    watches: tuple[str, ...] | None = None
    each_platform: bool | None = None
    names_agent: bool | None = None


DEFAULT_CHECKS = (
    ReviewCheck(
        name="keymap-and-focus",
        ask="Can you reach every action by the keys shown, and always tell where typing goes?",
        scenarios=("workbench/*-key*", "workbench/pasted-newline"),
    ),
    ReviewCheck(
        name="small-terminals-and-resize",
        ask="In a small window, and while you resize it, do label, draft and reason stay readable?",
        scenarios=("workbench/sizes",),
    ),
    ReviewCheck(
        name="large-content",
        ask="With a very long draft, reply and tool output, can you still read, scroll and stop?",
        scenarios=("workbench/large-content",),
    ),
    ReviewCheck(
        name="interaction-feel",
        ask="Do send, interrupt and an answer to a request each show at once, with no flicker?",
        scenarios=("workbench/draft-clears-on-admission", "workbench/*send*"),
    ),
    ReviewCheck(
        name="meaning-without-colour",
        ask="With colour off, can you tell working, your move, a refusal and each outcome apart?",
        scenarios=("workbench/without-colour",),
    ),
    ReviewCheck(
        name="real-terminal",
        ask="In this system's own terminal: send, interrupt, paste and quit. Does all of it work, "
        "and is the terminal left as it was?",
        scenarios=("workbench/labels", "workbench/hostile-text"),
        each_platform=True,
    ),
    ReviewCheck(
        name="real-agent",
        ask="With a real agent and model: send, allow one tool, deny one and stop one. Did each "
        "do what the screen said?",
        scenarios=("stop/gated-tool", "stop/tool-processes"),
        names_agent=True,
    ),
)


class Policy(_Table):
    format: Annotated[int, Meta(ge=1, le=FORMAT)] = FORMAT
    platforms: _Some = ("windows-x64", "macos-arm64", "linux-x64")
    targets: tuple[str | TargetPolicy, ...] = ()
    """With none, those that the evidence is about."""
    profiles: _Some | None = None
    stores: _Some | None = None
    """With neither, what the target declares."""
    catalogue_version: Annotated[int, Meta(ge=1)] | None = None
    fail_on: Severity = "minor"
    """The least severity that closes the gate, whatever floor a run had."""
    accept_claimed_artifact: bool = False
    forbid_excused: bool = False
    """An inconclusive case closes the gate even if the baseline excuses it."""
    mutants: Literal["every-rule", "all-killed", "none"] = "every-rule"
    checks: tuple[str | ReviewCheck, ...] = DEFAULT_CHECKS
    watches: tuple[str, ...] = ()
    signers: str | tuple[str, ...] = ()
    """Lines of an allowed-signers file, or its path."""
    waivers: tuple[Waiver, ...] = ()

    def lets_off(self, failure: Failure) -> bool:
        """A failure in evidence of an older release has no severity, and may be of the worst."""
        return failure.severity in SEVERITIES[SEVERITIES.index(self.fail_on) + 1 :]

    def target_tables(self) -> list[TargetPolicy]:
        return [TargetPolicy(name=each) if isinstance(each, str) else each for each in self.targets]

    def check_tables(self) -> list[ReviewCheck]:
        """Each with what it leaves out from the default of its name."""
        tables = []
        for given in (ReviewCheck(name=c) if isinstance(c, str) else c for c in self.checks):
            name = given.name.lower()
            default = next((check for check in DEFAULT_CHECKS if check.name == name), given)
            fields = {
                field: getattr(given if getattr(given, field) is not None else default, field)
                for field in ReviewCheck.__struct_fields__
            }
            watches = self.watches if given.watches is None else given.watches
            tables.append(replace(ReviewCheck(**fields), name=name, watches=watches))
        return tables


def platform_name(key: str) -> str:
    system, _, arch = key.partition("-")
    return f"{PLATFORM_NAMES.get(system, system)} {arch}"
