"""Finds and reads the release policy, and the folders that it is applied to."""

import re
from collections.abc import Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from turnproof.base.config import in_any_case
from turnproof.base.errors import BadInput, no_such
from turnproof.base.toml_file import as_shape, read_text, read_toml
from turnproof.runner.binding.artifact import digest_of_file
from turnproof_reports.gate.inputs import Inputs, gather
from turnproof_reports.gate.policy import DEFAULT_CHECKS, FILE_NAME, FORMAT, Policy

_SYSTEMS, _ARCHITECTURES = ("windows", "macos", "linux", "wine"), ("x64", "arm64")
_PLATFORMS = [f"{system}-{arch}" for system in _SYSTEMS for arch in _ARCHITECTURES]
_SIGNER = re.compile(r"\S+ .*\b(ssh-|ecdsa-|sk-)\S+ +AAAA\S+")

policy_option = click.option(
    "--policy", type=Path, metavar="FILE", help=f"The default is {FILE_NAME}, if it is here."
)
artifacts_option = click.option(
    "--artifact",
    "artifacts",
    type=Path,
    multiple=True,
    metavar="FILE",
    help="What is to be released. Repeat it if each platform has its own.",
)


def policy_in_use(given: Path | None) -> Path | None:
    return given or next(iter(sorted(Path().glob(in_any_case(FILE_NAME)))), None)


def policy_and_inputs(
    file: Path | None, folders: Sequence[Path], artifacts: Sequence[Path]
) -> tuple[Policy, Inputs]:
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise BadInput(f"There is no folder {missing[0]}.", "Give folders that --out wrote.")
    file = policy_in_use(file)
    click.echo(f"Using {file or 'the default policy'}", err=True)
    policy = Policy() if file is None else _load(file)
    named = {digest_of_file(path): path for path in artifacts}
    inputs = gather(folders, policy.signers, named)
    if inputs.runs and (catalogue := inputs.runs[0].report.catalogue):
        profiles = [p for target in policy.target_tables() for p in target.profiles or ()]
        known = sorted({rule.profile for rule in catalogue.rules.values()})
        _check_names(file, "profile", [*(policy.profiles or ()), *profiles], known)
        _check_names(file, "rule", [w.rule for w in policy.waivers if w.rule], [*catalogue.rules])
    return policy, inputs


def _load(file: Path) -> Policy:
    policy = as_shape(read_toml(file), Policy, file, FORMAT)
    policy.targets = tuple(policy.target_tables())
    for part in (policy, *policy.targets, *policy.waivers):
        for field in ("platforms", "profiles", "stores"):
            if names := getattr(part, field, None):
                setattr(part, field, tuple(dict.fromkeys(name.strip().lower() for name in names)))
        _check_names(file, "platform", getattr(part, "platforms", None) or (), _PLATFORMS)
    for number, waiver in enumerate(policy.waivers, 1):
        if (waiver.rule is None) == (waiver.capability is None):
            raise BadInput(
                f"{file}, waiver {number}.", "Give it either a `rule` or a `capability`."
            )
        waiver.rule = waiver.rule and waiver.rule.strip().upper()
        waiver.capability = waiver.capability and waiver.capability.strip().lower()
        waiver.targets = tuple(name.lower() for name in waiver.targets)
    checks = policy.check_tables()
    for check in checks:
        if not (check.ask or "").strip():
            known = [default.name for default in DEFAULT_CHECKS]
            raise no_such("check", check.name, known, "Or give it an `ask`.", file)
    if len({check.name for check in checks}) < len(checks):
        raise BadInput(f"{file} has a check twice.", "List each once.")
    return replace(policy, signers=_signers(policy, file))


def _signers(policy: Policy, file: Path) -> tuple[str, ...]:
    place, lines = file, policy.signers
    if isinstance(lines, str):
        text = lines if _SIGNER.search(lines) else read_text(place := file.parent / lines)
        lines = tuple(text.split("\n"))
    kept = tuple(
        line.strip() for line in lines if line.strip() and not line.lstrip().startswith("#")
    )
    if bad := [line for line in kept if not _SIGNER.match(" ".join(line.split()))]:
        raise BadInput(
            f"{place}: '{bad[0][:40]}' is no signer.",
            "Write the reviewer's name and then the public key: NAME ssh-ed25519 AAAA...",
        )
    return kept


def _check_names(file: Path | None, kind: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise no_such(kind, name, known, f"Use one of {', '.join(known[:12])}.", file)
