# SPDX-License-Identifier: GPL-2.0
"""Do time and memory keep in bounds at 1 GB and at 10 GB of samples, and with deep stacks?"""
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from harness import ENV, PERF, ROOT, STOCK, WORK, Cost, output, table, workload

INPUT = ["-i", "large.data"]
COMMANDS = {
    "`stitch`": ["stitch", *INPUT, "-o", "out.data"],
    "`stitch stat`": ["stitch", "stat", *INPUT],
    "`stitch fold`": ["stitch", "fold", *INPUT],
    "`stitch flame`": ["stitch", "flame", *INPUT],
    "`stitch pprof`": ["stitch", "pprof", *INPUT],
    "`stitch diff`, with itself": ["stitch", "diff", "large.data", "large.data"],
    "`script`": ["script", *INPUT],
    "`report --stdio`": ["report", "--stdio", *INPUT],
}
# Runs of clang on each of two CPUs, and options for 'perf record'.
COLUMNS: dict[str, tuple[int, list[str]]] = {
    "A file": (1, []),
    "`--threads -z`": (1, ["--threads", "-z"]),
    "Seven times": (7, ["--threads", "-z"]),
}
SAMPLE_BYTES = 8420
# A command that grows past this is ended, before the machine runs out.
MAX_KB = 4 << 20
MADE_STACKS = ROOT / "tools" / "perf" / "tests" / "shell" / "lib" / "made_stacks.py"


def anonymous_kb(pid: int) -> int:
    """Return the memory of a process and its children, less their mappings of files."""
    try:
        status = Path(f"/proc/{pid}/status").read_text("utf-8")
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text("utf-8").split()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    own = sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status)))
    return own + sum(anonymous_kb(int(child)) for child in children)


def watched(*command: str) -> Cost:
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, cwd=WORK, env=ENV, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, anonymous_kb(process.pid))
            if peak > MAX_KB:
                process.kill()
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, peak / 1024)


def column(runs: int, options: list[str]) -> list[str]:
    """Record two loops of clang at once, and read that with each command."""
    loops = f'for cpu in 1 2; do (for i in $(seq {runs}); do "$@"; done) & done; wait'
    output(STOCK, "record", "-q", "-e", "cpu-clock:u", "-F", "10000", "--call-graph", "dwarf",
           *options, "-o", "large.data", "--", "sh", "-c", loops, "sh", *workload("clang"))
    os.sync()
    samples = re.findall(r"SAMPLE events: *(\d+)", output(PERF, "report", "--stats", *INPUT))[0]
    costs = [watched(PERF, *command) for command in COMMANDS.values()]
    if options:
        shutil.rmtree(WORK / "large.data")
    else:
        (WORK / "large.data").unlink()
    return [f"{int(samples) * SAMPLE_BYTES / 1e9:.1f}",
            *(f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB" for cost in costs)]


def deep_rows() -> Iterator[list[str]]:
    for depth in (1000, 3000, 6000):
        stacks = "".join(f"1 root {' '.join(f'f{i}' for i in range(1 + depth * n // 700))}\n"
                         for n in range(700))
        subprocess.run([sys.executable, MADE_STACKS, WORK / "deep.data", str(os.getpid())],
                       input=stacks, encoding="utf-8", check=True)
        first = min(watched("sh", "-c", '"$0" report --stdio -i deep.data | head -n 50', PERF)
                    for _ in range(3))
        yield [str(depth), f"{(WORK / 'deep.data').stat().st_size / 1e6:.1f} MB",
               f"{first.seconds:.2f} s", f"{first.megabytes:.0f} MB"]
    Path(f"/tmp/perf-{os.getpid()}.map").unlink()


def main() -> None:
    table("The first screen of `perf report`, with deep stacks",
          ["Functions", "File", "Time", "Memory"], deep_rows())
    columns = [column(runs, options) for runs, options in COLUMNS.values()]
    table("Large inputs", ["", *COLUMNS], zip(["GB of samples", *COMMANDS], *columns))
