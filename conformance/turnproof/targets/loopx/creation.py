"""Makes a LoopX Goal on a given store, by the route that the release has for it."""

import hashlib
import json
import math
from pathlib import Path

import msgspec
from msgspec.structs import replace

from turnproof.base.scratch import copy_folder
from turnproof.protocol import Open
from turnproof.targets.loopx import releases
from turnproof.targets.loopx.answers import store_of
from turnproof.targets.loopx.command_line import CommandLine


def start_goal(loopx: CommandLine, release: releases.Release, call: Open) -> None:
    """Making a Goal takes as long as a journey, so each kind is made once and then copied.

    Its files hold their own paths, so a copy will do only for the same folder. The harness gives
    a worker's cases the same one, two levels below a scratch folder that it removes.
    """
    folder = Path(call.folder)
    kind = hashlib.sha256(msgspec.json.encode(replace(call, witness=None))).hexdigest()[:16]
    start = folder.parent.parent / f"loopx-start-{kind}"
    if start.is_dir():
        copy_folder(start, folder)
        return
    _create_goal(loopx, release, call)
    if folder.parent.name.startswith("case-"):
        loopx.stop_server()
        copy_folder(folder, start.with_suffix(".draft"))
        start.with_suffix(".draft").rename(start)


def _create_goal(loopx: CommandLine, release: releases.Release, call: Open) -> None:
    mode = "hard_lease" if call.claims == "hard" else "soft_claim"
    if release >= releases.FIRST_WITH_STORAGE_DEFAULTS:
        _set_storage_defaults(loopx, call.store, mode)
    onboarding = release <= releases.LAST_WITH_ONBOARDING
    loopx(
        "bootstrap --project .",
        objective="Keep watch",
        no_onboarding_scan=onboarding,
        onboarding_connection_validation="provider-prevalidated" if onboarding else None,
    )
    loopx("register-agent --execute", *(f"--agent-id={agent}" for agent in call.agents))
    if call.store != "markdown" and release < releases.FIRST_WITH_STORAGE_DEFAULTS:
        _promote(loopx, call, mode)
    if call.quota is not None:
        # LoopX allows `compute` times the window's minutes, and keeps two decimals of it.
        compute = math.ceil(call.quota * 100 / 60) / 100
        loopx("configure-goal --execute", quota_compute=compute, quota_window_hours=1)

    if (made := store_of(loopx("todo list"))) != call.store:
        raise RuntimeError(f"LoopX made the Goal on its {made} store, and not on {call.store}")


def _set_storage_defaults(loopx: CommandLine, store: str, mode: str) -> None:
    defaults = {
        "schema_version": "loopx_goal_storage_defaults_v1",
        "canonical_creation": store != "markdown",
        "new_goal_provider": "file" if store == "markdown" else store,
        "new_goal_handoff_mode": mode,
    }
    file = loopx.project.parent / "storage.json"
    file.write_text(json.dumps(defaults), encoding="utf-8")
    plan = loopx.machine("machine-config preview", namespace="goal_storage", config_json=file)
    loopx.machine(
        "machine-config apply --execute",
        namespace="goal_storage",
        config_json=file,
        expected_plan_revision=plan["plan_revision"],
    )


def _promote(loopx: CommandLine, call: Open, mode: str) -> None:
    loopx("configure-goal --coordination-runtime-shadow-file --execute")
    loopx("coordination-shadow bootstrap --execute")
    # Promotion needs a write to have happened. A finished reminder takes part in nothing.
    agent, text = call.agents[0], "Promote the store"
    added = loopx("todo add --role user --task-class user_action", bound_agent=agent, text=text)
    loopx("todo complete --role user", todo_id=added["todo_id"], agent_id=agent, evidence=text)
    loopx("handoff-mode set", mode=mode)
    loopx(
        "coordination-shadow promote --execute",
        minimum_operations=1,
        handoff_mode_migration="preserve",
    )
    if call.store == "sqlite":
        file = loopx.project.parent / "migration.json"
        plan = loopx("authority-archive plan-migration", plan=file, provider="sqlite")
        loopx("authority-archive migrate --execute", plan=file, plan_sha256=plan["plan_sha256"])
