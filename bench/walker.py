# SPDX-License-Identifier: GPL-2.0
"""What does a sample cost, in CPU time of the program and of perf together?"""
import os
import re
import resource
from statistics import median

from harness import PERF, SOURCES, STOCK, WORK, output, table

EVENT = ["-q", "-e", "cpu-clock:u", "-F", "9999", "-o", "perf.data", "--"]
RECORDERS = {
    "`perf record -g`": [STOCK, "record", "-g"],
    "`--stacks=bpf`": [PERF, "stitch", "record", "--stacks=bpf"],
    "`--stacks=dump`": [PERF, "stitch", "record", "--stacks=dump"],
}
# Frames and threads.
SHAPES = [(10, 1), (50, 1), (1000, 1), (50, 16)]
STEPS = 1_000_000_000
ROUNDS = 3


def cpu_seconds(*command: str) -> float:
    (WORK / "perf.data").unlink(missing_ok=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def samples() -> int:
    found = re.search(r"SAMPLE events: *(\d+)", output(PERF, "report", "--stats"))
    return int(found[1]) if found else 0


def start_up(recorder: list[str]) -> float:
    return median(cpu_seconds(*recorder, *EVENT, "./depth", "1", "1", "1") for _ in range(5))


def row(frames: int, threads: int, fixed: dict[str, float]) -> list[str]:
    program = ["./depth", str(frames), str(threads), str(STEPS)]
    costs: dict[str, list[float]] = {name: [] for name in RECORDERS}
    for _ in range(ROUNDS):
        alone = cpu_seconds(*program)
        for name, recorder in RECORDERS.items():
            added = cpu_seconds(*recorder, *EVENT, *program) - alone - fixed[name]
            costs[name].append(1e6 * added / samples())
    return [f"{frames:,}", str(threads), *(f"{median(cost):.1f}" for cost in costs.values())]


def main() -> None:
    if os.geteuid():
        print("\nThe kernel walker is measured only as root.")
        return
    output("gcc", "-O2", "-pthread", str(SOURCES / "depth.c"), "-o", "depth")
    fixed = {name: start_up(recorder) for name, recorder in RECORDERS.items()}
    table("Microseconds that a sample adds", ["Frames", "Threads", *RECORDERS],
          (row(frames, threads, fixed) for frames, threads in SHAPES))
    table("Milliseconds of CPU time to start and finish", list(RECORDERS),
          [[f"{1000 * cost:.0f}" for cost in fixed.values()]])
