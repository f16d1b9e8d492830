"""What the runs prove of each target on each platform, worked out again from their cases."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from turnproof_reports.evidence import PATIENCE_S, Evidence, Problem, Rule, Selection, Standing
from turnproof_reports.gate import runs
from turnproof_reports.gate.inputs import Inputs
from turnproof_reports.gate.planner import Planner
from turnproof_reports.gate.policy import Policy, TargetPolicy, Waiver, platform_name
from turnproof_reports.gate.steps import Obstacle, Step
from turnproof_reports.prose import named, rule_ranges, sentence_of
from turnproof_reports.saved import Saved
from turnproof_reports.verdict import cases_of, standing

State = Literal["enforced", "waived", "let-off", "unproven", "violated", "missing"]


class Claim(Struct):
    rule: str
    profile: str
    standing: Standing
    waiver: str | None = None
    is_let_off: bool = False
    """It is broken, and only by faults that are milder than the policy's `fail-on`."""


class Lack(Struct):
    """A store has no such capability, so some cases of these rules cannot run on it."""

    store: str
    capability: str
    rules: list[str]
    waiver: str | None = None


class Coverage(Struct):
    target: str
    platform: str
    stores: list[str]
    profiles: dict[str, State]
    claims: list[Claim]
    lacks: list[Lack]


def cover(policy: Policy, inputs: Inputs, plan: Planner) -> tuple[list[Coverage], list[Obstacle]]:
    obstacles = [each for run in inputs.runs for each in _flaws_in(run, policy, plan)]
    reports = [each.report for each in inputs.runs or inputs.reports]
    found = _once(report.target.name for report in reports) or ["the target"]
    coverages = []
    for target in policy.target_tables() or [TargetPolicy(name=name) for name in found]:
        for platform in target.platforms or policy.platforms:
            judge = _Judge(policy, inputs, plan, target, platform)
            coverages.append(judge.coverage())
            obstacles += judge.obstacles
    return coverages, obstacles


def _flaws_in(run: Saved[Evidence], policy: Policy, plan: Planner) -> Iterator[Obstacle]:
    evidence, path = run.report, run.path

    def mended(problem: Problem | None) -> list[Step]:
        advice = [Step("mend", f"For {path}: {problem.next_step}")] if problem else []
        return [*advice, *plan.redo(run)]

    if evidence.shard:
        cause = f"{path} is one shard of {evidence.shard.of}. The gate takes only their merger."
        yield Obstacle("shard", cause, plan.redo(run))
    if runs.is_filtered(evidence):
        cause = f"{path} is filtered to the scenarios {', '.join(evidence.selection.scenarios)}."
        yield Obstacle("filtered", cause, plan.redo(run))
    if evidence.selection.quick:
        yield Obstacle("filtered", f"{path} has only the cases of --quick.", plan.redo(run))
    if evidence.patience_s < PATIENCE_S:
        cause = f"{path} cut its long holds to {evidence.patience_s:g} s, of {PATIENCE_S:g} s."
        yield Obstacle("filtered", cause, plan.redo(run))
    if evidence.problems or evidence.interrupted:
        cause = f"{path} is inconclusive. {' '.join(each.cause for each in evidence.problems)}"
        yield Obstacle("inconclusive", cause, mended(next(iter(evidence.problems), None)))
    elif unsure := runs.undecided(evidence, policy):
        why = f"{unsure[0].id}: {unsure[0].problem.cause if unsure[0].problem else ''}"
        cause = f"{path} has inconclusive cases ({len(unsure)}), such as {why}"
        yield Obstacle("inconclusive", cause, mended(unsure[0].problem))
    for rule, (case, broken) in runs.failures(evidence, policy).items():
        how_bad = f" ({broken.failure.severity})" if broken.failure.severity else ""
        cause = f"{path}: {case.id} breaks {named(rule, evidence.title_of(rule))}{how_bad}."
        yield Obstacle("violated", f"{cause} {sentence_of(broken)}", plan.mend(run, rule))
    for problem in evidence.baseline_problems:
        yield Obstacle("baseline", f"{path}: {problem.cause}", mended(problem))
    artifact = evidence.artifact
    if artifact and artifact.binding == "claimed" and not policy.accept_claimed_artifact:
        cause = f"In {path} only the caller says that {artifact.name} is what ran."
        text = (
            "turnproof can confirm a wheel that is installed, and a file that the target's command "
            f"runs. Make {artifact.name} one of those, and repeat its runs. If you vouch for it "
            "yourself, set this in {policy}:"
        )
        accept = plan.edit_policy(text, "accept-claimed-artifact = true")
        yield Obstacle("claimed-artifact", cause, [accept])


class _Judge:
    def __init__(
        self, policy: Policy, inputs: Inputs, plan: Planner, target: TargetPolicy, platform: str
    ) -> None:
        self.obstacles: list[Obstacle] = []
        self._policy, self._plan, self._name, self._platform = policy, plan, target.name, platform
        self._asked = Selection(
            profiles=target.profiles or policy.profiles or (),
            stores=target.stores or policy.stores or (),
        )
        self._where = f"{target.name} on {platform_name(platform)}"
        self._anywhere = [
            run.report
            for run in inputs.runs
            if run.report.target.name.lower() == target.name.lower()
        ]
        self._here = [e for e in self._anywhere if e.platform.key == platform and runs.is_whole(e)]
        catalogue = next((run.report.catalogue for run in inputs.runs), None)
        self._rules: dict[str, Rule] = {
            name: rule
            for name, rule in (catalogue.rules if catalogue else {}).items()
            if rule.since <= (policy.catalogue_version or rule.since)
        }
        known = {rule.profile for rule in self._rules.values()}
        declared = [evidence.target for evidence in self._anywhere]
        self._profiles = list(
            self._asked.profiles
            or _once(name for each in declared for name in each.profiles if name in known)
        )
        self._stores = list(
            self._asked.stores
            or _once(name for t in declared for name in t.stores if name not in t.on_request)
            or _once(name for t in declared for name in t.stores)
        )
        self._results = [
            result
            for evidence in self._here
            for result in runs.counted(evidence, policy)
            if result.store in self._stores
        ]
        serious = [b for r in self._results for b in r.breaks if not policy.lets_off(b.failure)]
        self._failed = {each.rule for each in serious if each.reason is None}
        self._known = {each.rule for each in serious} - self._failed

    def coverage(self) -> Coverage:
        missing = self._missing()
        claims = [
            self._claim(name, rule.profile, is_missing=rule.profile in missing)
            for name, rule in self._rules.items()
            if rule.profile in self._profiles
        ]
        lacks = list(self._lacks())
        self._explain(claims, lacks, missing)
        states = {
            profile: "missing" if profile in missing else _state(profile, claims, lacks)
            for profile in self._profiles
        }
        return Coverage(self._name, self._platform, self._stores, states, claims, lacks)

    def _missing(self) -> list[str]:
        """The profiles that lack a whole run on some store."""
        if not self._here or not self._profiles:
            wine = any(evidence.platform.wine for evidence in self._anywhere)
            remark = (
                " Wine does not stand in for it." if wine and "windows" in self._platform else ""
            )
            cause = f"There is no whole run of {self._where}.{remark}"
            steps = self._planned or self._running(self._asked.profiles, self._asked.stores)
            self.obstacles.append(Obstacle("missing-platform", cause, steps))
            return self._profiles
        absent: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for profile in self._profiles:
            absent[tuple(s for s in self._stores if not self._has_run(profile, s))].append(profile)
        absent.pop((), None)
        planned = self._planned
        for stores, profiles in absent.items():
            cause = f"{self._where} has no run of {', '.join(profiles)} on {', '.join(stores)}."
            steps = planned or self._running(profiles, stores)
            self.obstacles.append(Obstacle("missing-run", cause, steps))
        return [profile for profiles in absent.values() for profile in profiles]

    @property
    def _planned(self) -> list[Step]:
        return self._plan.planned_runs(self._name, self._platform)

    def _running(self, profiles: Sequence[str], stores: Sequence[str]) -> list[Step]:
        """No run can select what the target does not declare."""
        targets = [evidence.target for evidence in self._anywhere if evidence.target.version]
        has = {name for each in targets for name in (*each.profiles, *each.stores)}
        if lacking := [name for name in (*profiles, *stores) if targets and name not in has]:
            text = (
                f"{self._name} does not declare {', '.join(lacking)}. Add that to the target, or "
                "take it out of `profiles` or `stores` in {policy}."
            )
            return [self._plan.edit_policy(text)]
        # Some profiles run only on a store that another program brings along.
        brought = [s for each in targets for s in each.companions if stores and s in self._stores]
        chosen = Selection(profiles=tuple(profiles), stores=tuple(_once([*stores, *brought])))
        return self._plan.new_run(self._name, self._platform, chosen)

    def _has_run(self, profile: str, store: str) -> bool:
        """A profile may have all its cases on one store, so the run's selection is what counts."""
        for evidence in self._here:
            target, chosen = evidence.target, evidence.selection.stores
            local = [name for name in target.stores if name not in target.on_request]
            ran = any(result.scenario.startswith(f"{profile}/") for result in evidence.results)
            if ran and store in target.stores and store in (chosen or local or target.stores):
                return True
        return False

    def _claim(self, rule: str, profile: str, *, is_missing: bool) -> Claim:
        found = standing(rule, self._results)
        short = [result for result in self._results if rule in result.broken_rules]
        if is_mild := found == "violated" and rule not in self._failed | self._known:
            # The floor lets off the fault, and not a want of proof in the other cases.
            others = [result for result in self._results if rule not in result.broken_rules]
            found = standing(rule, others) if cases_of(rule, others) else "enforced"
        if found != "violated":  # the other cases must not hide that some checks never ran
            short = [r for r in self._results if rule in r.skipped] if found == "enforced" else []
            found = "unproven" if is_missing or short else found
        if found == "enforced" and is_mild:
            return Claim(rule, profile, "violated", is_let_off=True)
        if found == "enforced" or is_missing or rule in self._failed:
            return Claim(rule, profile, found)
        stores = _once(result.store for result in short) or self._stores
        waivers = [self._waiver([rule], None, store) for store in stores]
        return Claim(rule, profile, found, waivers[0] if all(waivers) else None)

    def _lacks(self) -> Iterator[Lack]:
        """Another store, or another case, may prove a rule. That must not hide these."""
        cases = [r for r in self._results if r.scenario.partition("/")[0] in self._profiles]
        for store in self._stores:
            declared = [set(e.target.stores[store]) for e in self._here if store in e.target.stores]
            needed = {need for case in cases for need in case.needs}
            for capability in sorted(needed - set.intersection(*declared or [needed])):
                rules = sorted({rule for c in cases if capability in c.needs for rule in c.rules})
                yield Lack(store, capability, rules, self._waiver(rules, capability, store))

    def _waiver(self, rules: Sequence[str], capability: str | None, store: str) -> str | None:
        """The reason, if the capability or each of the rules is waived."""
        here = [w for w in self._policy.waivers if w.reaches(self._name, self._platform, store)]
        if by_capability := [w for w in here if capability and w.capability == capability]:
            return by_capability[0].reason
        found = [next((w for w in here if self._excuses(w, rule)), None) for rule in rules]
        return found[0].reason if found[0] and all(found) else None

    def _excuses(self, waiver: Waiver, rule: str) -> bool:
        cases = [result for result in self._results if rule in result.rules]
        never_ran = all(
            c.outcome == "not-applicable" and waiver.capability in c.needs for c in cases
        )
        return waiver.rule == rule or bool(cases and never_ran)

    def _explain(self, claims: list[Claim], lacks: list[Lack], missing: list[str]) -> None:
        open_claims = [c for c in claims if not c.waiver and c.profile not in missing]
        for claim in open_claims:
            if claim.rule in self._known:
                cause = f"{self._named(claim.rule)} is a known failure of {self._where}."
                step = self._waiving(f"Mend what breaks {claim.rule}", "rule", [claim.rule])
                self.obstacles.append(Obstacle("known-failure", cause, [step]))
        by_lack: dict[str, Step] = {}
        for lack in (lack for lack in lacks if not lack.waiver):
            cause = (
                f"The {lack.store} store of {self._where} does not declare {lack.capability}, "
                f"which cases of {rule_ranges(lack.rules)} need."
            )
            task = f"Have the {lack.store} store declare {lack.capability}"
            step = self._waiving(task, "capability", [lack.capability], lack.store)
            self.obstacles.append(Obstacle("dropped-capability", cause, [step]))
            by_lack |= dict.fromkeys(lack.rules, step)
        skipped = {rule: why for result in self._results for rule, why in result.skipped.items()}
        unproven = [claim.rule for claim in open_claims if claim.standing == "unproven"]
        for rule in filter(skipped.__contains__, unproven):
            cause = f"Checks of {self._named(rule)} do not apply to {self._where}. {skipped[rule]}"
            step = self._waiving(f"Add what the checks of {rule} need", "rule", [rule])
            self.obstacles.append(Obstacle("unproven", cause, [step]))
        if unproven := [rule for rule in unproven if rule not in skipped]:
            steps = [by_lack[rule] for rule in unproven if rule in by_lack]
            # A case that is mended or repeated may well prove the rest, so no waiver is proposed.
            rest = [rule for rule in unproven if rule not in by_lack]
            steps += self._planned if rest else []
            if rest and not self._planned and not self._failed:
                task = f"Prove {rule_ranges(rest)} (the run's report says what each case lacked)"
                steps.append(self._waiving(task, "rule", rest))
            names = rule_ranges(unproven) if unproven[3:] else "; ".join(map(self._named, unproven))
            cause = f"Unproven for {self._where}: {names}."
            self.obstacles.append(Obstacle("unproven", cause, steps))

    def _named(self, rule: str) -> str:
        return named(rule, self._anywhere[0].title_of(rule))

    def _waiving(self, task: str, key: str, names: Sequence[str], store: str | None = None) -> Step:
        """The policy refuses the waiver until somebody has written its reason."""
        scope = {"targets": self._name, "platforms": self._platform, "stores": store}
        lines = [f"{field} = [{_quoted(name)}]" for field, name in scope.items() if name]
        each = ", and one like it for each of the others," if names[1:] else ""
        text = f"{task}. Or add this{each} to the end of {{policy}}, and fill in the reason:"
        return self._plan.edit_policy(
            text, "[[waivers]]", f"{key} = {_quoted(names[0])}", *lines, 'reason = ""'
        )


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)


def _state(profile: str, claims: list[Claim], lacks: list[Lack]) -> State:
    ours = [claim for claim in claims if claim.profile == profile]
    rules = {claim.rule for claim in ours}
    gaps = [lack for lack in lacks if rules.intersection(lack.rules)]
    standings = {claim.standing for claim in ours if not (claim.waiver or claim.is_let_off)}
    if "violated" in standings:
        return "violated"
    if "unproven" in standings or not ours or not all(lack.waiver for lack in gaps):
        return "unproven"
    if any(claim.is_let_off for claim in ours):
        return "let-off"
    return "waived" if gaps or any(claim.waiver for claim in ours) else "enforced"


def _once(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
