# SPDX-License-Identifier: GPL-2.0
"""What do many processes, and many samples, cost?"""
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


def main() -> None:
    table("`perf report --stdio` on many processes",
          ["Compiles", "Time, stock", "Time", "Memory, stock", "Memory",
           "Same with 128 descriptors"], compile_rows())
    output("mkfifo", "fifo")
    table("`perf stitch` on many samples", ["Runs of clang", "Input", "Time", "Memory"],
          sample_rows())
