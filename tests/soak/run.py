"""Kills and races in numbers, on one Goal a store. It fails if anything is lost or doubled."""

import argparse
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from random import Random

from turnproof import protocol
from turnproof.base.scratch import scratch_folder
from turnproof.hosts.postgres.server import server_for
from turnproof.runner.target import target_for
from turnproof.session.adapter import Adapter
from turnproof.session.crash_points import AtCrashPoints
from turnproof.session.storage import CaseStorage

AGENTS = ("alice", "bob")
MATERIAL_EVERY = 5


class Goal:
    """The requests that it has been given say what it must hold."""

    def __init__(self, adapter, opening):
        self.opening = opening
        self.expected = Counter()
        self.successors = 0
        accepted(adapter, opening)
        self.todos = {
            (agent, kind): accepted(
                adapter, protocol.AddTodo(kind=kind, text=f"{kind} {agent}", agent=agent)
            ).todo
            for agent in AGENTS
            for kind in ("monitor", "advancement")
        }

    def turn(self, number, agent):
        """An advancement Turn with an auxiliary poll."""
        task, monitor = self.todos[agent, "advancement"], self.todos[agent, "monitor"]
        place = {"agent": agent, "turn": f"t{number}"}
        successor = f"Follow up {number}" if number % MATERIAL_EVERY == 0 else None
        self.successors += successor is not None
        self.expected.update((agent, f"t{number}", kind) for kind in ("poll", "writeback", "debit"))
        return [
            protocol.ChangeTodo(agent=agent, todo=monitor, change="due"),
            protocol.Guard(**place, bind=task),
            protocol.Poll(**place, todo=monitor, result=f"r{number}", successor=successor),
            protocol.Writeback(**place, todo=task),
            protocol.Spend(**place, todo=task),
        ]

    def faults(self, adapter):
        state = accepted(adapter, protocol.Read())
        stored = Counter((record.agent, record.turn, record.kind) for record in state.records)
        debits = sum(kind == "debit" for *_, kind in self.expected)
        return {
            "lost": (self.expected - stored).total(),
            "doubled": (stored - self.expected).total(),
            "successors off by": len(state.todos) - len(self.todos) - self.successors,
            "generations off by": sum(todo.generation for todo in state.todos) - self.successors,
            "quota off by": state.stored["goal"]["spent"] - debits,
        }


def accepted(adapter, request):
    answer = adapter.call(request)
    if isinstance(answer, protocol.Refusal):
        sys.exit(f"{request} was refused: {answer.detail}")
    return answer


def kill_often(launch, opening, file, kills, choice):
    """Two kills in three are at a crash point, and the third is at a random moment."""
    landings = Counter()
    with closing(Adapter(launch)) as adapter:
        goal = Goal(adapter, opening)
        points = AtCrashPoints(adapter, file, lambda trap: accepted(adapter, trap))
        for number in count(1):
            for request in goal.turn(number, choice.choice(AGENTS)):
                if landings.total() < kills:
                    point = choice.choice([None, choice.randint(1, 2), choice.randint(1, 5)])
                    points.before(point)
                    connection = adapter.connection()
                    connection.begin(request)
                    if point is None:
                        time.sleep(choice.uniform(0, 0.004))
                        adapter.kill()
                        landings["at a random moment"] += 1
                    else:
                        landings[points.kill(point, connection.has_answered).where] += 1
                    accepted(adapter, opening)
                accepted(adapter, request)
            if landings.total() >= kills:
                break
        return goal.faults(adapter), dict(landings)


def race(launch, opening, processes, operations):
    """Half of the processes make each agent's every call, while the others make the other's."""
    faults, made = Counter(), 0
    with ExitStack() as held:
        adapters = [held.enter_context(closing(Adapter(launch))) for _ in range(processes)]
        goal = Goal(adapters[0], opening)
        for adapter in adapters:
            accepted(adapter, opening)
        for number in count(1):
            turns = [goal.turn(number, agent) for agent in AGENTS]
            for requests in zip(*turns, strict=True):
                sides = [place % len(AGENTS) for place in range(processes)]
                begun = [
                    a.connection().begin(requests[s]) for a, s in zip(adapters, sides, strict=True)
                ]
                answers = [answer() for answer in begun]
                made += processes
                faults["refused"] += sum(isinstance(a, protocol.Refusal) for a in answers)
                if outcomes := [a.outcome for a in answers if isinstance(a, protocol.Effect)]:
                    faults["commits off by"] += abs(outcomes.count("committed") - len(AGENTS))
            if made >= operations:
                break
        return {**goal.faults(adapters[0]), **faults}, made


def soak(launch, identity, store, args):
    started = time.monotonic()
    with scratch_folder() as scratch:
        places = CaseStorage(scratch)
        opening = protocol.Open(folder="", store=store, agents=AGENTS, claims="soft")
        try:
            killed, landings = kill_often(
                launch,
                places.new(opening, identity),
                scratch / "points",
                args.kills,
                Random(args.seed),
            )
            raced, made = race(
                launch, places.new(opening, identity), args.processes, args.operations
            )
        finally:
            places.clear()
    print(
        f"{store}, in {time.monotonic() - started:.0f} s\n"
        f"  {sum(landings.values())} kills: {killed}\n    landed: {landings}\n"
        f"  {made} operations from {args.processes} processes: {raced}",
        flush=True,
    )
    return not any([*killed.values(), *raced.values()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", action="append", help="default: all four")
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--processes", type=int, default=8)
    parser.add_argument("--operations", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--at-once", type=int, default=2, help="how many stores at a time")
    args = parser.parse_args()
    launch = target_for(None, (), Path.cwd()).prepare(print)
    with closing(Adapter(launch)) as adapter:
        identity = adapter.connection().identity
    stores = args.store or [store.name for store in reversed(identity.stores)]
    with server_for(identity, stores, print), ThreadPoolExecutor(args.at_once) as pool:
        return int(not all([*pool.map(lambda store: soak(launch, identity, store, args), stores)]))


if __name__ == "__main__":
    sys.exit(main())
