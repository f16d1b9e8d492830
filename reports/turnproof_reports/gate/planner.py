"""Writes the steps that settle a closed gate's reasons.

Two habits make the same gate see their effect. A report that does not count is made again in its
own folder, where turnproof keeps the old one under `.earlier`. A report that is missing goes into a
folder that the gate was given. One thing is never proposed: to replace or move a run in which this
build broke a rule, since a second run that passes must not cancel the first.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from turnproof_reports import folder
from turnproof_reports.evidence import PATIENCE_S, Evidence, Report, Selection
from turnproof_reports.gate.artifact_file import ArtifactFiles
from turnproof_reports.gate.inputs import Flaw, Inputs
from turnproof_reports.gate.policy import FILE_NAME, Policy, platform_name
from turnproof_reports.gate.runs import failures, is_filtered, is_sound
from turnproof_reports.gate.steps import Stage, Step
from turnproof_reports.identity import naming
from turnproof_reports.saved import Saved
from turnproof_reports.text import shell_command

_OUR_TARGETS = ("reference", "reference-cli", "reference-agent")


@dataclass(frozen=True, kw_only=True)
class Situation:
    """How the gate was called, and what the project's config says."""

    platform: str
    policy_file: Path | None
    policy_flags: Sequence[str]
    out_flags: Sequence[str]
    usual_run: str | None
    """The command that tests the config's target, with `{flags}` where more can go."""
    has_a_source: bool
    """The config says what mutants are made of."""
    limits_scenarios: bool
    limits_patience: bool


class Planner:
    def __init__(self, policy: Policy, inputs: Inputs, situation: Situation) -> None:
        self._policy, self._inputs, self._situation = policy, inputs, situation
        self._artifacts = ArtifactFiles(inputs)
        self._redone: dict[Path, list[Step]] = {}
        self._runs: dict[tuple[str, str], list[Step]] = defaultdict(list)
        self._selections: dict[tuple[str, str], list[Selection]] = defaultdict(list)
        self._moved: set[Path] = set()
        self._taken: set[Path] = set()
        self.mutant_steps: list[Step] = []
        """Those that are already planned to give mutation results."""
        for run in inputs.runs:
            if is_sound(run.report, policy):
                self._selections[_where(run.report)].append(run.report.selection)
        self._place = self._place_for_new_reports()

    def gate_command(self) -> str:
        situation = self._situation
        flags = [*self._artifacts.flags, *situation.policy_flags, *situation.out_flags]
        return shell_command(["turnproof", "gate", *flags, *self._folders()])

    def edit_policy(self, text: str, *lines: str) -> Step:
        """`text` has `{policy}` where the file is named."""
        file = self._situation.policy_file or f"a new file {FILE_NAME}"
        return Step("prepare", text.replace("{policy}", str(file)), policy_lines=lines)

    def settle(self, flaw: Flaw) -> list[Step]:
        if flaw.kind == "duplicate":  # the last step names each folder once
            real = [path.resolve() for path in self._inputs.found]
            return [] if real.count(flaw.path.resolve()) > 1 else [self.set_aside(flaw.path)]
        return self.redo(flaw.saved) if flaw.saved else [self.set_aside(flaw.path)]

    def set_aside(self, path: Path) -> Step:
        self._moved.add(path)
        real = path if path.name not in ("", "..") else path.resolve()
        hidden = next(p for p in _numbered(real.with_name(f".{real.name}")) if not p.exists())
        move = "move" if sys.platform == "win32" else "mv"
        text = f"Set {path} aside. The gate passes over a name that starts with a dot."
        return Step("set-aside", text, shell_command([move, str(real), str(hidden)]))

    def mend(self, run: Saved[Evidence], rule: str) -> list[Step]:
        command = shell_command(["turnproof", "finding", rule, str(run.path)])
        mend = Step("mend", f"Mend what breaks {rule}. This tells what happened:", command)
        if run.report.artifact is None:  # the gate cannot tell a mended build from this one
            return [mend, *self.redo(run)]
        build = " and ".join(self._artifacts.files)
        text = f"Build {build} again." if build else f"Test the mended version into {run.path}."
        why = "A second run of the same build that passes does not cancel a failure."
        return [mend, Step("rebuild", f"{text} {why}")]

    def redo(self, saved: Saved[Report]) -> list[Step]:
        """What takes the place of a report that does not count."""
        if saved.path not in self._redone:
            self._redone[saved.path] = self._redo(saved)
        return self._redone[saved.path]

    def planned_runs(self, target: str, platform: str) -> list[Step]:
        return list(self._runs[target.lower(), platform])

    def runs_with(self, artifact: Path) -> list[Step]:
        flags = shell_command(["--artifact", str(artifact)]) + " "
        steps = [s for s in chain(*self._runs.values()) if flags in (s.command or "")]
        if steps or (like := next(iter(self._runs_of(None)), None)) is None:
            return steps or list(chain(*self._runs.values()))
        platform, out = like.platform.key, self._new_folder(like.platform.key)
        words = ["--artifact", str(artifact), *self._whole(like), "--out", str(out)]
        text = f"On the platform that it is for, test {artifact}, and bring {out} here."
        steps = [Step("run", text, _filled(_template(like), "run", words))]
        self._runs[like.target.name.lower(), platform] += steps
        return steps

    def new_run(self, target: str, platform: str, chosen: Selection) -> list[Step]:
        runs, others = self._runs_of(target), self._runs_of(None)
        like = max(runs, key=lambda run: run.platform.key == platform, default=None)
        template = _template(like) if like else self._situation.usual_run
        if not like and target in _OUR_TARGETS:
            template = f"turnproof run --target {target} {{flags}}"
        elif not like and others:
            names = list(dict.fromkeys(run.target.name for run in others))
            text = (
                f"The policy asks for {target}, and the runs are of {', '.join(names)}. Test "
                f"{target} too, into a new folder in {self._place}, or correct `targets` in "
                "{policy}."
            )
            return [self.edit_policy(text)]
        if template is None:
            text = "Say what is to be tested. This writes a turnproof.toml for you to fill in:"
            return [Step("mend", text, "turnproof init")]
        own = like if like and like.platform.key == platform else None
        flags = [*self._artifacts.flags_for(own), *_selecting(chosen), *self._whole(like)]
        out = self._new_folder(platform)
        command = _filled(template, "run", [*flags, "--out", str(out)])
        text = self._on(platform, f"test {like.target.name if like else target}", out)
        return self._planned((target.lower(), platform), chosen, Step("run", text, command))

    def new_mutants(self, targets: Iterable[str]) -> list[Step]:
        runs = [run for target in targets for run in self._runs_of(target)]
        like = next(filter(self._can_mutate, runs), None)
        has_a_source = self._situation.has_a_source
        if like or (not runs and has_a_source and self._situation.usual_run):
            template = _template(like) if like else str(self._situation.usual_run)
            return self._mutants(template, like, self._new_folder("mutants"))
        text = (
            "Mutants are defects that are planted in a copy of your source, to show that the rules "
            "catch them. Write some, and give their `folder` and the `source` under [mutants] in "
            "turnproof.toml. To release without them, set this in {policy}:"
        )
        return [self.edit_policy(text, 'mutants = "none"')]

    def review(self, platform: str | None, task: str, *flags: str) -> list[Step]:
        inputs = self._inputs
        holders = [review.path.parent for review in inputs.reviews]
        holders += [path for path in inputs.folders if "review" in path.name]
        out = next(iter(holders), self._place / "reviews")
        several = self._artifacts.flags if len(inputs.named) > 1 else []
        words = [*self._folders(), *several, *self._situation.policy_flags, *flags]
        command = shell_command(["turnproof", "review", *words, "--out", str(out)])
        if platform not in (None, self._situation.platform):
            task += ", with a copy of the evidence"
        text = self._on(platform or self._situation.platform, task, out)
        steps = [Step("review", f"{text} Add --key if theirs is not ~/.ssh/id_ed25519.", command)]
        if not self._policy.signers:
            text = (
                "Say who may review, by setting this in {policy}. KEY is the line in their "
                "~/.ssh/id_ed25519.pub, which `ssh-keygen -t ed25519` makes."
            )
            steps.append(self.edit_policy(text, 'signers = ["NAME KEY"]'))
        return steps

    def _redo(self, saved: Saved[Report]) -> list[Step]:
        report = saved.report
        if not isinstance(report, Evidence):
            return self._mutants(_template(report), report, saved.path)
        ours = next((run for run in self._inputs.runs if run is saved and report.artifact), None)
        if ours and (broken := failures(report, self._policy)):
            return self.mend(ours, next(iter(broken)))
        if ours and report.shard and not (is_filtered(report) or report.selection.quick):
            return self._merge(ours, report.shard.of)
        chosen, where = report.selection, _where(report)
        holds_more = any(saved.path in p.parents for p in (*self._inputs.found, self._place / "*"))
        if not holds_more and any(_takes_in(other, chosen) for other in self._selections[where]):
            return [self.set_aside(saved.path), *self._runs[where]]
        flags = [*self._artifacts.flags_for(report), *_selecting(chosen), *self._whole(report)]
        command = _filled(_template(report), "run", [*flags, "--out", str(saved.path)])
        task = f"test {report.target.name} again, in place of the run in {saved.path}"
        step = Step("run", self._on(report.platform.key, task, saved.path), command)
        return self._planned(where, chosen, step)

    def _merge(self, run: Saved[Evidence], total: int) -> list[Step]:
        report, platform = run.report, run.report.platform.key
        parts = {
            each.report.shard.number: each.path
            for each in reversed(self._inputs.runs)
            if each.report.shard and _whole_of(each.report) == _whole_of(report)
        }
        if run.path not in parts.values():
            return [self.set_aside(run.path)]
        pin = report.catalogue and report.catalogue.pinned
        flags = [*self._artifacts.flags_for(report), *_selecting(report.selection)]
        flags += [f"--scenario={name}" for name in report.selection.scenarios]
        flags += [f"--catalogue-version={pin}"] if pin else []
        present, steps = list(parts.values()), []
        for number in sorted(set(range(1, total + 1)) - parts.keys()):
            parts[number] = out = self._new_folder(f"{platform}-shard-{number}")
            words = [*flags, "--shard", f"{number}/{total}", "--out", str(out)]
            text = self._on(platform, f"run shard {number} of {total}", out)
            steps.append(Step("run", text, _filled(_template(report), "run", words)))
        words = [*(str(parts[n]) for n in sorted(parts)), "--out", str(self._new_folder(platform))]
        steps.append(Step("run", "Join the shards.", shell_command(["turnproof", "merge", *words])))
        self._redone |= dict.fromkeys(present, steps)
        self._runs[_where(report)] += steps
        return steps

    def _mutants(self, template: str, like: Report | None, out: Path) -> list[Step]:
        """For the profiles that the policy asks of its one target, or else for all of them."""
        tables = self._policy.target_tables()
        asked = [t.profiles or self._policy.profiles for t in tables] or [self._policy.profiles]
        profiles = asked[0] or () if len(asked) == 1 else ()
        declared = like.target.profiles if like else profiles
        chosen = Selection(profiles=tuple(name for name in profiles if name in declared))
        flags = [*self._artifacts.flags_for(like), *_selecting(chosen), "--out", str(out)]
        again = f" again, in place of the results in {out}" if out.exists() else ""
        step = Step("mutants", f"Try the mutants{again}.", _filled(template, "mutants", flags))
        steps = [*self._artifacts.steps, step]
        self.mutant_steps += steps
        return steps

    def _planned(self, where: tuple[str, str], chosen: Selection, step: Step) -> list[Step]:
        self._selections[where].append(chosen)
        self._runs[where] += (steps := [*self._artifacts.steps, step])
        return steps

    def _whole(self, like: Evidence | None) -> list[str]:
        """The flags that undo the shortcuts of a config, or of the run that is repeated."""
        situation, flags = self._situation, []
        by_config = like and is_filtered(like) and "--scenario" not in like.command
        if situation.limits_scenarios or by_config:
            flags += ["--scenario", "*"]
        if situation.limits_patience or (like and like.patience_s < PATIENCE_S):
            flags += ["--patience", f"{PATIENCE_S:g}"]
        return flags

    def _can_mutate(self, run: Report) -> bool:
        is_ours = run.target.name in _OUR_TARGETS and " -- " not in run.target.again
        return is_ours or self._situation.has_a_source

    def _runs_of(self, target: str | None) -> list[Evidence]:
        reports = (each.report for each in self._inputs.reports)
        runs = [report for report in reports if isinstance(report, Evidence)]
        return [run for run in runs if target is None or _where(run)[0] == target.lower()]

    def _on(self, platform: str, task: str, out: Path) -> str:
        if platform == self._situation.platform:
            return f"{task[0].upper()}{task[1:]}."
        return f"On {platform_name(platform)}, {task}. Then copy {out} to the same place here."

    def _place_for_new_reports(self) -> Path:
        """A folder of folders if one was given, or else the folder of a run."""
        flawed = {flaw.path for flaw in self._inputs.flaws if flaw.saved is None}
        reviews = {review.path.parent for review in self._inputs.reviews}
        return min(
            self._inputs.folders,
            key=lambda path: (
                path in flawed,
                path in reviews or "review" in path.name,
                (path / folder.MANIFEST).exists(),
            ),
        )

    def _new_folder(self, name: str) -> Path:
        candidates = _numbered(self._place / name)
        path = next(
            p for p in candidates if (p in self._moved or not p.exists()) and p not in self._taken
        )
        self._taken.add(path)
        return path

    def _folders(self) -> list[str]:
        is_refilled = any(self._place in path.parents for path in self._taken)
        gone = self._moved - ({self._place} if is_refilled else set())
        return [str(path) for path in self._inputs.folders if path not in gone] or ["."]


def _where(report: Report) -> tuple[str, str]:
    return report.target.name.lower(), report.platform.key


def _whole_of(run: Evidence) -> object:
    return run.plan, _where(run), run.shard and run.shard.of


def _takes_in(wide: Selection, narrow: Selection) -> bool:
    """No store stands for the usual ones, and no profile for all."""
    has_profiles = not wide.profiles or set(wide.profiles) >= set(narrow.profiles or [""])
    return has_profiles and set(wide.stores) == set(narrow.stores)


def _selecting(chosen: Selection) -> list[str]:
    return [*(f"--profile={p}" for p in chosen.profiles), *(f"--store={s}" for s in chosen.stores)]


def _template(report: Report) -> str:
    return naming(report.target, report.target.again)


def _filled(template: str, verb: Stage, words: Sequence[str]) -> str:
    before, _, after = template.replace("turnproof run", f"turnproof {verb}", 1).partition(
        "{flags}"
    )
    if "--patience" in words:
        before = re.sub(r"--patience \S+ ", "", before)
    return before + shell_command(words) + after


def _numbered(path: Path) -> Iterable[Path]:
    return chain([path], (path.with_name(f"{path.name}-{number}") for number in count(2)))
