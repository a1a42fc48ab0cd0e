# SPDX-License-Identifier: GPL-2.0
"""The workloads, and running and timing commands in a scratch directory."""
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PERF = str(ROOT / "build" / "perf")
STOCK = str(ROOT / "build" / "stock" / "perf")
SOURCES = ROOT / "bench" / "workloads"
SCRATCH = tempfile.TemporaryDirectory(prefix="perf-stitch-bench.")
WORK = Path(SCRATCH.name)
# Stack dumps hold the environment, so it is all but empty.
ENV = {"PATH": "/usr/bin:/bin", "HOME": str(WORK)}

COMPILE = ["-O2", "-std=c++17", "-c", str(SOURCES / "regex.cpp"), "-o", "/dev/null"]
WORKLOADS = {
    "gcc": ["g++", *COMPILE],
    "clang": ["clang++", *COMPILE],
    "python": ["python3", str(SOURCES / "ast_roundtrip.py")],
    "regex": [str(WORK / "regex"), "600000"],
    "sqlite": ["sqlite3", ":memory:", ".output /dev/null", f".read {SOURCES / 'window.sql'}"],
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def output(*command: str) -> str:
    return subprocess.run(command, cwd=WORK, env=ENV, check=True, capture_output=True,
                          encoding="utf-8", errors="replace").stdout


def seconds(*command: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=WORK, env=ENV, check=True, stdout=subprocess.DEVNULL,
                   stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def best_time(*command: str) -> float:
    return min(seconds(*command) for _ in range(3))


def cost(*command: str) -> Cost:
    """Return a command's wall time and peak resident memory, with its output discarded."""
    # A child of this process would start out with its peak.
    took = seconds("time", "-f", "%M", "-o", "peak.txt", *command)
    return Cost(took, int((WORK / "peak.txt").read_text("utf-8")) / 1024)


def workload(name: str) -> list[str]:
    if name == "regex" and not (WORK / "regex").exists():
        output("g++", "-O2", "-g", "-std=c++17", str(SOURCES / "regex.cpp"), "-o", "regex")
    return WORKLOADS[name]


def record(path: str, command: Sequence[str], frequency: int = 3999, dump: int = 8192) -> None:
    (WORK / path).unlink(missing_ok=True)
    # Only root may lock rings large enough for the largest dumps.
    ring = ["-m", "64M"] if dump > 8192 and not os.geteuid() else []
    output(STOCK, "record", "-q", "-e", "cpu-clock:u", "-F", str(frequency), *ring,
           "--call-graph", f"dwarf,{dump}", "-o", path, "--", *command)
    # Writing the file back would take a CPU from what is timed next.
    os.sync()


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n## {title}\n")
    for row in chain((head, ["---"] * len(head)), rows):
        print("|", " | ".join(row), "|", flush=True)
