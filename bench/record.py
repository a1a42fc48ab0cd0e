# SPDX-License-Identifier: GPL-2.0
"""How whole, how small and how costly is `perf stitch record`?"""
import os
import re
import resource
import shutil
from collections.abc import Iterator
from itertools import product
from statistics import median
from typing import NamedTuple

from harness import PERF, SOURCES, STOCK, WORK, WORKLOADS, output, table, workload
from truth import rooted, stacks

EVENT = ["-q", "-e", "cpu-clock:u", "-o", "perf.data"]
# Leaves the command's wall, user and system time in time.txt.
TIMED = ["bash", "-c", 'TIMEFORMAT="%R %U %S"; { time "$@" > /dev/null; } 2> time.txt', "bash"]
ROUNDS = 3


def timed(recorder: list[str], name: str) -> list[float]:
    (WORK / "perf.data").unlink(missing_ok=True)
    output(*recorder, *EVENT, "-F", "3999", "--", *TIMED, *workload(name))
    return [float(seconds) for seconds in (WORK / "time.txt").read_text("utf-8").split()]


def row(name: str) -> list[str]:
    ratios = []
    for _ in range(ROUNDS):
        stock, _, _ = timed([STOCK, "record", "--call-graph", "dwarf"], name)
        ours, user, _ = timed([PERF, "stitch", "record"], name)
        ratios.append(ours / stock)
    found = stacks("perf.data").values()
    return [name, f"{100 * sum(map(rooted, found)) / len(found):.1f}%",
            f"{100 * len(found) / (user * 3999):.0f}%",
            f"{(WORK / 'perf.data').stat().st_size / len(found):.0f}", f"{median(ratios):.2f}x"]


class Run(NamedTuple):
    """What a recording held, and the CPU seconds of perf and of the command."""
    samples: int
    whole: int
    lost: int
    thinned: int
    frequency: int
    perf_cpu: float
    command_cpu: float

    def percent(self, count: int) -> str:
        return f"{100 * count / (self.samples + self.lost + self.thinned):.1f}%"


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def number(pattern: str, text: str) -> int:
    found = re.search(pattern, text)
    return int(found[1]) if found else 0


def users() -> list[str]:
    return ["user"] if os.geteuid() else ["root", "user"]


def as_user(who: str) -> list[str]:
    """Return the command that runs perf as root, or as a user with the usual limits."""
    user = ["prlimit", f"--memlock={8 << 20}"]
    if who == "user" and not os.geteuid():
        user += ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        WORK.chmod(0o1777)
    # The checkout may be closed to that user.
    return [*user, str(shutil.copy(PERF, WORK / "perf"))]


def record_as(who: str, command: list[str], *options: str) -> Run:
    for name in ("perf.data", "time.txt"):
        (WORK / name).unlink(missing_ok=True)
    start = children_cpu()
    said = output("sh", "-c", '"$@" 2>&1', "sh", *as_user(who), "stitch", "record", "-N", "-e",
                  "cpu-clock:u", *options, "--", *TIMED, *command)
    all_cpu = children_cpu() - start
    command_cpu = sum(map(float, (WORK / "time.txt").read_text("utf-8").split()[1:]))
    # The kernel's rings and the walker's each have a line.
    lost = sum(map(int, re.findall(r"Lost (\d+)", said)))
    return Run(number(r"Wrote (\d+)", said), number(r"before, (\d+)", said), lost,
               number(r"Left out (\d+)", said), number(r"Sampling at (\d+)", said) or 4000,
               all_cpu - command_cpu, command_cpu)


def threads(count: int, depth: int, milliseconds: int) -> list[str]:
    output("gcc", "-O2", "-pthread", str(SOURCES / "busy-threads.c"), "-o", "busy-threads")
    return ["./busy-threads", str(count), str(depth), str(milliseconds)]


def load_rows() -> Iterator[list[str]]:
    commands = {"clang": workload("clang"), "16 threads, 46 KB deep": threads(16, 50, 4000),
                "2 threads, 1 MB deep": threads(2, 1100, 2000)}
    for (name, command), who in product(commands.items(), users()):
        run = record_as(who, command)
        yield [name, who, str(run.frequency), f"{100 * run.whole / run.samples:.1f}%",
               run.percent(run.lost), run.percent(run.thinned)]


def capacity_rows() -> Iterator[list[str]]:
    """perf's two processes work side by side, so the sum of their time errs on the safe side."""
    commands = {"5 frames, 5 KB": threads(1, 5, 3000), "50 frames, 46 KB": threads(1, 50, 3000),
                "clang": workload("clang")}
    for (name, command), who in product(commands.items(), users()):
        run = record_as(who, command, "-F", "9999")
        rate = run.samples / run.perf_cpu
        yield [name, who, f"{1e6 / rate:.1f}", f"{round(rate, -3):.0f}", f"{rate / 3999:.0f}",
               f"{rate / 999:.0f}"]


def main() -> None:
    table("`perf stitch record -F 3999`",
          ["", "Reach a root", "Samples, of those due", "Bytes a sample",
           "Run time, against stock"], map(row, WORKLOADS))
    table("`perf stitch record` under load",
          ["", "As", "Hz", "Whole", "Lost", "Left out"], load_rows())
    table("What one recorder sustains",
          ["", "As", "µs a sample", "Samples a second", "Busy CPUs at 3,999 Hz", "at 999 Hz"],
          capacity_rows())
