#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Print how true the stacks of precise samples are, under the simulated PMU.

usage: skid.py PERF [STOCK-PERF] [--seed N] [--steps N] [-- PROGRAM ARG...]

The default program is "calls" of tests/shell/lib/pmusim_programs.sh, built with $CC -O2.
tests/shell/lib/pmusim_score.py says what exact, late and wrong mean. The exit status is 1
if a figure misses its floor.
"""
import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

LIB = Path(__file__).resolve().parent.parent / "tools/perf/tests/shell/lib"


class Row(NamedTuple):
    name: str
    options: str
    exact: float
    whole: float
    wrong: float


ROWS = [
    Row("Adaptive PEBS, skid 4", "--precise adaptive --retire --skid 4", 98, 98, 0.5),
    Row("PEBS, skid 16", "--precise pebs --retire --skid 16", 60, 90, 2),
    Row("with `--fp-chain`", "--precise pebs --retire --skid 16 --fp", 75, 97, 2),
    Row("with `--fp-chain -b`", "--precise pebs --retire --skid 16 --fp --lbr 32", 97, 98, 1),
    Row("IBS, skid 16", "--precise ibs --skid 16", 75, 97, 2),
]


def build_calls(work: Path) -> list[str]:
    source = subprocess.run(["bash", "-c", '. "$0"; source_of_calls', LIB / "pmusim_programs.sh"],
                            stdout=subprocess.PIPE, check=True).stdout
    subprocess.run([os.environ.get("CC", "cc"), "-O2", "-g", "-xc", "-", "-o", work / "calls",
                    "-lm"], input=source, check=True)
    return [str(work / "calls")]


def score(perf: str, work: Path) -> dict[str, float]:
    words = subprocess.run([sys.executable, "-B", LIB / "pmusim_score.py", "--top", "0", perf,
                            work / "sim.data", work / "truth.txt"], stdout=subprocess.PIPE,
                           env={**os.environ, "HOME": str(work)}, text=True,
                           check=True).stdout.split()
    return {name: float(value.rstrip("%")) for name, value in zip(words[::2], words[1::2])}


def main() -> int:
    argv = sys.argv[1:]
    split = argv.index("--") if "--" in argv else len(argv)
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("perf")
    parser.add_argument("stock", nargs="?")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--steps", default="120000")
    args = parser.parse_args(argv[:split])

    print("Skid repair, simulated. Percent of samples, with each floor in brackets.\n")
    print("| Simulated PMU | Stock, exact | Exact | Exact or late | Wrong |")
    print("| --- | --- | --- | --- | --- |")
    missed = False
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        program = argv[split + 1:] or build_calls(work)
        for row in ROWS:
            run = subprocess.run([args.perf, "test", "-w", "pmusim", "--", "--steps", args.steps,
                                  "--seed", args.seed, "--period", "50", "--dwarf", "8192",
                                  *row.options.split(), "-o", work / "sim.data",
                                  "-t", work / "truth.txt", *program],
                                 capture_output=True, text=True, errors="replace")
            if run.returncode:
                sys.exit(run.stderr)

            share = score(args.perf, work)
            whole = share["exact"] + share["late"]
            stock = f"{score(args.stock, work)['exact']:.1f}" if args.stock else ""
            print(f"| {row.name} | {stock} | {share['exact']:.1f} ({row.exact}) "
                  f"| {whole:.1f} ({row.whole}) | {share['wrong']:.1f} ({row.wrong}) |", flush=True)
            missed |= share["exact"] < row.exact or whole < row.whole or share["wrong"] > row.wrong
    return missed


if __name__ == "__main__":
    sys.exit(main())
