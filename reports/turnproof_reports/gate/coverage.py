"""What the runs prove of each target on each platform, worked out again from their cases."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from turnproof_reports.evidence import PATIENCE_S, Evidence, Result, Rule, Standing
from turnproof_reports.gate.inputs import Inputs, Reason
from turnproof_reports.gate.policy import Policy, TargetPolicy, Waiver, platform_name
from turnproof_reports.identity import naming
from turnproof_reports.merge import shard_command
from turnproof_reports.prose import failed_rules, rule_ranges
from turnproof_reports.saved import Saved
from turnproof_reports.text import shell_command
from turnproof_reports.verdict import standing

State = Literal["enforced", "waived", "unproven", "violated", "missing"]


class Claim(Struct):
    rule: str
    profile: str
    standing: Standing
    waiver: str | None = None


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


def cover(policy: Policy, inputs: Inputs) -> tuple[list[Coverage], list[Reason]]:
    reasons = [reason for run in inputs.runs for reason in _flaws_in(run, policy, inputs)]
    found = dict.fromkeys(run.report.target.name for run in inputs.runs)
    coverages = []
    for target in policy.target_tables() or [
        TargetPolicy(name=name) for name in found or ["the target"]
    ]:
        for platform in target.platforms or policy.platforms:
            judge = _Judge(policy, inputs, target, platform)
            coverages.append(judge.coverage())
            reasons += judge.reasons
    return coverages, reasons


def _counts(result: Result, policy: Policy) -> bool:
    """By the policy's pin, whatever the run was pinned to."""
    return policy.catalogue_version is None or result.since <= policy.catalogue_version


def _is_partial(evidence: Evidence) -> bool:
    return bool(evidence.selection.scenarios or evidence.shard)


def _toward_a_merger(run: Saved[Evidence], total: int, inputs: Inputs) -> str:
    def whole_of(evidence: Evidence) -> object:
        return (
            evidence.plan,
            evidence.platform,
            evidence.target.name,
            evidence.shard and evidence.shard.of,
        )

    shards = {
        each.report.shard.number: each.path
        for each in inputs.runs
        if each.report.shard and whole_of(each.report) == whole_of(run.report)
    }
    if missing := [number for number in range(1, total + 1) if number not in shards]:
        return shard_command(run, f"{missing[0]}/{total}", *inputs.artifact_flags or ())
    return shell_command(
        ["turnproof", "merge", *map(str, shards.values()), *inputs.out_flags("run")]
    )


def _flaws_in(run: Saved[Evidence], policy: Policy, inputs: Inputs) -> Iterator[Reason]:
    evidence, path, again = run.report, run.path, inputs.command(run.report)
    if evidence.shard:
        cause = f"{path} is one shard of {evidence.shard.of}. The gate takes only their merger."
        yield Reason("shard", cause, _toward_a_merger(run, evidence.shard.of, inputs))
    if evidence.selection.scenarios:
        chosen = ", ".join(evidence.selection.scenarios)
        yield Reason("filtered", f"{path} is filtered to the scenarios {chosen}.", again)
    if evidence.patience_s < PATIENCE_S:
        cause = f"{path} cut its long holds to {evidence.patience_s:g} s, of {PATIENCE_S:g} s."
        yield Reason("filtered", cause, inputs.command(evidence, "--patience", f"{PATIENCE_S:g}"))
    results = [result for result in evidence.results if _counts(result, policy)]
    unsure = [result for result in results if result.outcome == "inconclusive"]
    unsure = [result for result in unsure if policy.forbid_excused or not result.is_excused]
    if evidence.problems or evidence.interrupted:
        why = " ".join(problem.cause for problem in evidence.problems)
        yield Reason("inconclusive", f"{path} is inconclusive. {why}", again)
    elif unsure:
        why = f"{unsure[0].id}: {unsure[0].problem.cause if unsure[0].problem else ''}"
        cause = f"{path} has inconclusive cases ({len(unsure)}), such as {why}"
        yield Reason("inconclusive", cause, _apart(unsure[0], evidence))
    for rule, [(first, _), *_] in failed_rules(evidence, results).items():
        yield Reason("violated", f"{path}: {first.id} breaks {rule}.", _apart(first, evidence))
    for problem in evidence.baseline_problems:
        yield Reason("baseline", f"{path}: {problem.cause}", again)
    artifact = evidence.artifact
    if artifact and artifact.binding == "claimed" and not policy.accept_claimed_artifact:
        cause = (
            f"In {path} only the caller says that {artifact.name} is what ran. Name the installed "
            "wheel or a file of the command, or set accept-claimed-artifact in the policy."
        )
        yield Reason("claimed-artifact", cause, again)


def _apart(case: Result, evidence: Evidence) -> str:
    """Older evidence has a command that would write over a report."""
    again, flags = naming(evidence.target, case.again), " --out turnproof-again --keep"
    return (
        again if "--keep" in again else again.replace("turnproof run", f"turnproof run{flags}", 1)
    )


class _Judge:
    def __init__(self, policy: Policy, inputs: Inputs, target: TargetPolicy, platform: str) -> None:
        self.reasons: list[Reason] = []
        self._policy, self._inputs, self._name, self._platform = (
            policy,
            inputs,
            target.name,
            platform,
        )
        self._where = f"{target.name} on {platform_name(platform)}"
        self._anywhere = [
            run.report
            for run in inputs.runs
            if run.report.target.name.lower() == target.name.lower()
        ]
        self._here = [
            e for e in self._anywhere if e.platform.key == platform and not _is_partial(e)
        ]
        catalogue = next((run.report.catalogue for run in inputs.runs), None)
        self._rules: dict[str, Rule] = {
            name: rule
            for name, rule in (catalogue.rules if catalogue else {}).items()
            if rule.since <= (policy.catalogue_version or rule.since)
        }
        known = {rule.profile for rule in self._rules.values()}
        declared = [evidence.target for evidence in self._anywhere]
        self._profiles = list(
            target.profiles
            or policy.profiles
            or _once(name for each in declared for name in each.profiles if name in known)
        )
        self._stores = list(
            target.stores
            or policy.stores
            or _once(name for t in declared for name in t.stores if name not in t.on_request)
            or _once(name for t in declared for name in t.stores)
        )
        self._results = [
            result
            for evidence in self._here
            for result in evidence.results
            if result.store in self._stores and _counts(result, policy)
        ]
        self._failed = {b.rule for r in self._results for b in r.breaks if b.reason is None}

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
            asked = self._stores if self._needs_asking() else []
            self._close(
                "missing-platform", f"There is no whole run of {self._where}.{remark}", asked
            )
            return self._profiles
        absent: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for profile in self._profiles:
            absent[tuple(s for s in self._stores if not self._has_run(profile, s))].append(profile)
        absent.pop((), None)
        for stores, profiles in absent.items():
            cause = f"{self._where} has no run of {', '.join(profiles)} on {', '.join(stores)}."
            self._close("missing-run", cause, stores, profiles)
        return [profile for profiles in absent.values() for profile in profiles]

    def _needs_asking(self) -> bool:
        return any(s in e.target.on_request for e in self._anywhere for s in self._stores)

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
        if found == "enforced":  # the other cases must not hide that some checks never ran
            short = [result for result in self._results if rule in result.skipped]
            found = "unproven" if is_missing or short else found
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
        waive = "or waive it in the policy, with a reason."
        for claim in open_claims:
            if claim.standing == "violated" and claim.rule not in self._failed:
                cause = f"{claim.rule} is a known failure of {self._where}. Fix it, {waive}"
                self._close("known-failure", cause)
        skipped = {rule: why for result in self._results for rule, why in result.skipped.items()}
        unproven = [claim.rule for claim in open_claims if claim.standing == "unproven"]
        for rule in filter(skipped.__contains__, unproven):
            cause = f"Checks of {rule} do not apply to {self._where}. {skipped[rule]} Add that, "
            self._close("unproven", cause + waive)
        if unproven := [rule for rule in unproven if rule not in skipped]:
            command = shell_command(["turnproof", "explain", unproven[0]])
            cause = f"Unproven for {self._where}: {rule_ranges(unproven)}. Prove each, {waive}"
            self.reasons.append(Reason("unproven", cause, command))
        for lack in lacks:
            if not lack.waiver:
                cause = (
                    f"The {lack.store} store of {self._where} does not declare {lack.capability}, "
                    f"which cases of {rule_ranges(lack.rules)} need. Declare it, {waive}"
                )
                self._close("dropped-capability", cause)

    def _close(
        self, kind: str, cause: str, stores: Iterable[str] = (), profiles: Iterable[str] = ()
    ) -> None:
        # What the target does not declare, no run can select.
        has = {
            name for each in self._anywhere for name in (*each.target.profiles, *each.target.stores)
        }
        chosen = [*(("profile", name) for name in profiles), *(("store", name) for name in stores)]
        flags = [f"--{kind}={name}" for kind, name in chosen if name in has]
        if not self._anywhere and self._name in ("reference", "reference-cli", "reference-agent"):
            flags.append(f"--target={self._name}")
        report = self._anywhere[0] if self._anywhere else None
        self.reasons.append(Reason(kind, cause, self._inputs.command(report, *flags)))


def _state(profile: str, claims: list[Claim], lacks: list[Lack]) -> State:
    ours = [claim for claim in claims if claim.profile == profile]
    rules = {claim.rule for claim in ours}
    gaps = [lack for lack in lacks if rules.intersection(lack.rules)]
    standings = {claim.standing for claim in ours if not claim.waiver}
    if "violated" in standings:
        return "violated"
    if "unproven" in standings or not ours or not all(lack.waiver for lack in gaps):
        return "unproven"
    return "waived" if gaps or any(claim.waiver for claim in ours) else "enforced"


def _once(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
