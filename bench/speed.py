# SPDX-License-Identifier: GPL-2.0
"""How fast are stitch, script and report, beside unpatched perf and other tools?"""
import glob
import shutil
from statistics import geometric_mean

from harness import PERF, STOCK, WORKLOADS, record, seconds, table, workload

SAMPLY = shutil.which("samply")
HOTSPOT = shutil.which("hotspot-perfparser") or next(
    iter(glob.glob("/usr/lib/*/libexec/hotspot-perfparser")), None)
INPUT = ["-i", "perf.data"]
OUTPUT = ["-o", "out.data"]
ROUNDS = 5

# Each command, and the one that its time is divided by.
COMMANDS = {
    "`perf stitch`": ([PERF, "stitch", *INPUT, *OUTPUT], ""),
    "stock `perf inject --convert-callchain`":
        ([STOCK, "inject", "--convert-callchain", *INPUT, *OUTPUT], "`perf stitch`"),
    "`samply import --save-only`":
        ([SAMPLY or "", "import", "--save-only", "-o", "out.json", "perf.data"], "`perf stitch`"),
    "`hotspot-perfparser`":
        ([HOTSPOT or "", "--input", "perf.data", "--output", "/dev/null"], "`perf stitch`"),
    "Only reading: stock `perf script -G -F tid`":
        ([STOCK, "script", "-G", "-F", "tid", *INPUT], "`perf stitch`"),
    "`perf script`": ([PERF, "script", *INPUT], ""),
    "stock `perf script`": ([STOCK, "script", *INPUT], "`perf script`"),
    "`perf report --stdio`": ([PERF, "report", "--stdio", *INPUT], ""),
    "stock `perf report --stdio`": ([STOCK, "report", "--stdio", *INPUT], "`perf report --stdio`"),
}


def main() -> None:
    times: dict[str, list[float]] = {name: [] for name, (command, _) in COMMANDS.items()
                                     if command[0]}
    for program in WORKLOADS:
        record("perf.data", workload(program))
        # The commands take turns, so that a busy spell of the host does not fall on one.
        rounds = [[seconds(*COMMANDS[name][0]) for name in times] for _ in range(ROUNDS)]
        for results, tries in zip(times.values(), zip(*rounds)):
            results.append(min(tries))

    def row(name: str) -> list[str]:
        if name not in times:
            return [name, *["-"] * len(WORKLOADS), "not installed"]
        ours = COMMANDS[name][1]
        ratio = geometric_mean(times[name]) / geometric_mean(times[ours]) if ours else 0
        return [name, *(f"{took:.3f}" for took in times[name]),
                f"{ratio:.1f}x" if ours else ""]

    table("Speed, in seconds", ["", *WORKLOADS, "Against ours"], map(row, COMMANDS))
