# SPDX-License-Identifier: GPL-2.0
"""Score the stacks that perf prints for a recording of the simulated PMU.

  exact  the true stack at the event
  late   the true stack at the interrupt, or the event's leaf on top of it,
         with or without that stack's own leaf
  short  a correct but incomplete start of one of those
  wrong  anything else, including a sample that perf did not print
"""
import argparse
import re
import subprocess
import sys
from typing import Dict, List, Sequence, Tuple

# For each frame, the addresses that are accepted.
Stack = List[Tuple[int, ...]]
VERDICTS = ("exact", "late", "short", "wrong")


def parse(text: str) -> Stack:
    """A return address may be printed less one. A leaf, or a signal's IP, may not."""
    stack: Stack = []
    for word in text.split():
        addr = int(word.lstrip("="), 16)
        stack.append((addr,) if not stack or word[0] == "=" else (addr, addr - 1))
    return stack


def classify(got: List[int], event: Stack, irq: Stack) -> str:
    fits = [want for want in (event, irq, event[:1] + irq, event[:1] + irq[1:])
            if len(got) <= len(want) and all(a in ok for a, ok in zip(got, want))]
    whole = [want for want in fits if len(want) == len(got)]
    return "exact" if event in whole else "late" if whole else "short" if fits else "wrong"


def read_stacks(perf: str, data: str, options: Sequence[str]) -> Dict[int, List[int]]:
    command = [perf, "script", "--no-inline", "--max-stack", "1024", "--ns", "-F", "time,ip",
               "-i", data, *options]
    out = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    parts = re.split(r"(\d+\.\d{9}):", out)
    return {int(time.replace(".", "")): [int(ip, 16) for ip in ips.split()]
            for time, ips in zip(parts[1::2], parts[2::2])}


def score(perf: str, data: str, truth: str, options: Sequence[str] = ()) -> Dict[str, float]:
    """The percentage of samples with each verdict, and with the event's IP as "top"."""
    stacks = read_stacks(perf, data, options)
    counts = dict.fromkeys((*VERDICTS, "top"), 0)
    with open(truth, encoding="ascii") as lines:
        for line in lines:
            time, both = line.split(" ", 1)
            got = stacks.get(int(time))
            event, irq = map(parse, both.split("|"))
            counts["wrong" if got is None else classify(got, event, irq)] += 1
            counts["top"] += bool(got and got[0] in event[0])
    total = sum(counts[verdict] for verdict in VERDICTS)
    if not total:
        sys.exit(f"{truth} has no samples")
    return {name: 100 * count / total for name, count in counts.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exact", type=float, default=0, help="at least this percentage")
    parser.add_argument("--whole", type=float, default=0, help="exact and late, at least")
    parser.add_argument("--wrong", type=float, default=100, help="at most")
    parser.add_argument("--top", type=float, default=100, help="with the event's IP, at least")
    parser.add_argument("perf")
    parser.add_argument("data")
    parser.add_argument("truth")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="for perf script")
    args = parser.parse_args()

    share = score(args.perf, args.data, args.truth, args.options)
    print(*(f"{name} {percent:.1f}%" for name, percent in share.items()))
    return not (share["exact"] >= args.exact and share["exact"] + share["late"] >= args.whole
                and share["wrong"] <= args.wrong and share["top"] >= args.top)


if __name__ == "__main__":
    sys.exit(main())
