# SPDX-License-Identifier: GPL-2.0
"""How whole, how small and how costly is `perf stitch record`?"""
import json
import os
import re
import shutil
from statistics import median

from harness import PERF, STOCK, WORK, WORKLOADS, output, table, workload
from truth import rooted, stacks

EVENT = ["-q", "-e", "cpu-clock:u", "-o", "perf.data"]
# Leaves the command's wall, user and system time in time.txt.
TIMED = ["bash", "-c", 'TIMEFORMAT="%R %U %S"; { time "$@" > /dev/null; } 2> time.txt', "bash"]
ROUNDS = 5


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


def unprivileged_row(name: str, locked_kb: int) -> list[str]:
    command = ["prlimit", f"--memlock={locked_kb * 1024}"]
    if not os.geteuid():
        command += ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        WORK.chmod(0o1777)
    # The checkout may be closed to that user.
    perf = str(shutil.copy(PERF, WORK / "perf"))
    (WORK / "perf.data").unlink(missing_ok=True)
    said = output(*command, "sh", "-c", '"$@" 2>&1', "sh", perf, "stitch", "record", "-N", *EVENT,
                  "-F", "999", "--", *workload(name))
    stat = json.loads(output(PERF, "stitch", "stat", "-f", "--json"))
    lost = re.search(r"Lost \d+ samples \((.*?)\)", said)
    return [name, f"{locked_kb} KB", f"{100 * stat['whole'] / stat['samples']:.1f}%",
            lost[1] if lost else "0.0%"]


def main() -> None:
    table("`perf stitch record -F 3999`",
          ["", "Reach a root", "Samples, of those due", "Bytes a sample",
           "Run time, against stock"], map(row, WORKLOADS))
    table("`perf stitch record -F 999`, unprivileged", ["", "`ulimit -l`", "Whole", "Lost"],
          (unprivileged_row(name, kb) for name in ("clang", "sqlite") for kb in (8192, 64)))
