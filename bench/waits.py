# SPDX-License-Identifier: GPL-2.0
"""Does `fold --wall` give the time that a program's phases took, and what does a switch cost?"""
import os
from collections.abc import Iterator

from harness import PERF, SOURCES, WORK, output, table
from record import as_user, children_cpu, users

ROUNDS = 200_000
PING_PONG = ["taskset", "-c", str(min(os.sched_getaffinity(0))), "./ping-pong", str(ROUNDS)]


def phases(printed: str) -> dict[str, int]:
    return {name: int(ns) for name, ns in map(str.split, printed.splitlines())}


def record(who: str, command: list[str]) -> dict[str, int]:
    (WORK / "perf.data").unlink(missing_ok=True)
    return phases(output(*as_user(who), "stitch", "record", "-q", "-N", "--off-cpu", *command))


def folded() -> list[tuple[list[str], int]]:
    lines = output(PERF, "stitch", "fold", "-f", "--wall").splitlines()
    return [(stack.split(";"), int(ns)) for stack, ns in (line.rsplit(" ", 1) for line in lines)]


def shares(took: dict[str, int]) -> list[str]:
    stacks = folded()
    return [f"{100 * sum(ns for s, ns in stacks if 'main' in s and name in s) / true:.1f}"
            for name, true in took.items()]


def phase_rows() -> Iterator[list[str]]:
    for who in users():
        took = record(who, ["./waits"])
        unread = sum(ns for stack, ns in folded() if stack[0] == "[truncated]")
        yield [who, *shares(took), f"{100 * unread / took['short_waits']:.1f}"]


def switch_rows() -> Iterator[list[str]]:
    start = children_cpu()
    alone = sum(phases(output(*PING_PONG)).values())
    alone_cpu = children_cpu() - start
    yield ["not recorded", f"{2e9 * ROUNDS / alone:,.0f}", "", "", "", "", ""]
    for who in users():
        start = children_cpu()
        took = record(who, PING_PONG)
        cpu, ns = children_cpu() - start, sum(took.values())
        total = sum(weight for _, weight in folded())
        yield [who, f"{2e9 * ROUNDS / ns:,.0f}", f"{(ns - alone) / 2e3 / ROUNDS:.1f}",
               f"{(cpu - alone_cpu) * 5e5 / ROUNDS:.1f}", f"{100 * total / (2 * ns):.1f}",
               *shares(took)]


def main() -> None:
    for name in ("waits", "ping-pong"):
        output("gcc", "-O2", "-pthread", str(SOURCES / f"{name}.c"), "-o", name)
    table("`fold --wall`, in percent of what each phase took",
          ["As", "long_waits", "short_waits", "contended", "burn", "No stack, of short_waits"],
          phase_rows())
    table("`--off-cpu` on two threads that only switch",
          ["As", "Switches a second", "µs a switch, program", "with perf", "Total, %", "quick, %",
           "slow, %"], switch_rows())
