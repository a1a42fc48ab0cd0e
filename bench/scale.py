# SPDX-License-Identifier: GPL-2.0
"""What do many processes, and many samples, cost?"""
import re
from collections.abc import Iterator

from harness import PERF, STOCK, WORK, cost, output, record, table, workload

REPORT = ["report", "--stdio", "-i", "perf.data"]


def repeated(times: int, command: list[str]) -> list[str]:
    return ["sh", "-c", f'for i in $(seq {times}); do "$@"; done', "sh", *command]


def compile_rows() -> Iterator[list[str]]:
    (WORK / "small.c").write_text('#include <stdio.h>\nint main(void) { puts("x"); }\n', "utf-8")
    for times in (30, 300):
        record("perf.data", repeated(times, ["gcc", "-O2", "-c", "small.c"]))
        stock, ours = cost(STOCK, *REPORT), cost(PERF, *REPORT)
        same = output(PERF, *REPORT) == output("prlimit", "--nofile=128:128", PERF, *REPORT)
        yield [str(times), f"{stock.seconds:.2f} s", f"{ours.seconds:.2f} s",
               f"{stock.megabytes:.0f} MB", f"{ours.megabytes:.0f} MB", "yes" if same else "NO"]


def sample_rows() -> Iterator[list[str]]:
    for times in (1, 10):
        record("perf.data", repeated(times, workload("clang")))
        # Through a pipe, no page of the input counts as the process's own.
        ours = cost("sh", "-c", '"$0" inject -i perf.data > fifo & exec "$@" < fifo', STOCK,
                    PERF, "stitch", "-i", "-", "-o", "out.data")
        seconds = cost(PERF, "stitch", "-i", "perf.data", "-o", "out.data").seconds
        yield [str(times), f"{(WORK / 'perf.data').stat().st_size / 1e6:.0f} MB",
               f"{seconds:.2f} s", f"{ours.megabytes:.0f} MB"]


def server_rows() -> Iterator[list[str]]:
    """An hour of one busy CPU at 999 Hz is 3.6 million samples. Page faults come faster."""
    # The recorded shell's parent is the recorder, and the parent of that is the stitcher.
    serve = """
        stitcher=$(cut -d " " -f 4 /proc/$PPID/stat)
        for part in 1 2 3 4; do
            for i in $(seq 130); do python3 -S -c '[[0] * 130000 for i in range(30)]'; done
            awk '/^RssAnon/ { kb += $2 } END { print kb }' /proc/{$stitcher,$PPID}/status
        done"""
    said = output("sh", "-c", '"$@" 2>&1 > memory.txt', "sh", PERF, "stitch", "record", "-N", "-e",
                  "page-faults:u", "-c", "1", "-m", "4M", "--call-graph", "dwarf,4096",
                  "-o", "server.data",
                  "--switch-output=20M", "--switch-max-files=2", "--", "bash", "-c", serve)
    wrote = re.search(r"Wrote (\d+) samples to (\d+) files", said)
    assert wrote
    yield [wrote[1], wrote[2],
           *(f"{int(kb) / 1024:.0f} MB" for kb in (WORK / "memory.txt").read_text("utf-8").split())]


def main() -> None:
    table("`perf report --stdio` on many processes",
          ["Compiles", "Time, stock", "Time", "Memory, stock", "Memory",
           "Same with 128 descriptors"], compile_rows())
    output("mkfifo", "fifo")
    table("`perf stitch` on many samples", ["Runs of clang", "Input", "Time", "Memory"],
          sample_rows())
    table("Memory of `perf stitch record --switch-output`",
          ["Samples", "Files", "After a quarter", "Half", "Three quarters", "All"], server_rows())
