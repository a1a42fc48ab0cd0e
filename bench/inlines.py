#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Compare perf's inline frames and lines with llvm-symbolizer's and eu-addr2line's.

usage: inlines.py PERF BINARY...

Makes a recording with one sample at each of 5,000 random addresses in a binary's code.
Two answers agree when every frame has the same file and line, and every inlined frame
the same name. An address counts for a tool when that tool knows a function and a line
for it. Set VERBOSE=1 to see the differences.
"""
import json
import os
import random
import re
import struct
import subprocess
import sys

COUNT = 5000
BASE = 0x10000000
CONTEXT_USER = 2**64 - 512

# Innermost first: (name, "file:line"). The outermost has no name, as perf shows its symbol.
Frames = list[tuple[str, str]]


def run(*args: str, data: bytes = b"") -> str:
    return subprocess.run(args, input=data, stdout=subprocess.PIPE,
                          check=True).stdout.decode(errors="replace")


def pick_addresses(binary: str) -> dict[int, int]:
    """Return addresses in the executable sections, each with its offset in the file."""
    sections = [[int(field, 16) for field in row] for row in re.findall(
        r"PROGBITS +(\w+) (\w+) (\w+) \w+ +AX", run("readelf", "-SW", binary))]
    rng = random.Random(1)
    picked = {}
    for start, offset, size in rng.choices(sections, [row[2] for row in sections], k=COUNT):
        step = rng.randrange(size)
        picked[start + step] = offset + step
    return picked


def recording(binary: str, offsets: list[int]) -> bytes:
    """Return a piped perf.data whose samples have an IP, a TID and a one-entry callchain."""
    def record(kind: int, body: bytes) -> bytes:
        body += bytes(-len(body) % 8)
        return struct.pack("<IHH", kind, 2, 8 + len(body)) + body

    attr = struct.pack("<IIQQQ", 1, 64, 0, 1, 0x23).ljust(64, b"\0")
    mmap = struct.pack("<IIQQQ", 1, 1, BASE, os.path.getsize(binary), 0)
    return b"".join([
        b"PERFILE2", struct.pack("<Q", 16), record(64, attr + bytes(8)),
        record(1, mmap + os.fsencode(binary) + b"\0"),
        *(record(9, struct.pack("<QIIQQQ", BASE + offset, 1, 1, 2, CONTEXT_USER, BASE + offset))
          for offset in offsets)])


def normalise(frames: Frames) -> Frames:
    if not frames or any(place.startswith((":", "??")) for _, place in frames):
        return []
    # With no DWARF, llvm-symbolizer gives the file from the symbol table, and line 0.
    if len(frames) == 1 and frames[0][1].endswith(":0"):
        return []
    return [(name if i < len(frames) - 1 else "", os.path.basename(place))
            for i, (name, place) in enumerate(frames)]


def ask_perf(perf: str, binary: str, offsets: list[int]) -> list[Frames]:
    text = run(perf, "script", "-i", "-", "-F", "ip,sym,srcline", "--no-demangle",
               data=recording(binary, offsets))
    return [normalise(re.findall(r"(?m)^\t *\w+ (.*)\n  (.*:\d+)", sample))
            for sample in text.strip("\n").split("\n\n")]


def ask_llvm(binary: str, addresses: bytes) -> list[Frames]:
    text = run("llvm-symbolizer", "--no-demangle", "--output-style=JSON", "-e", binary,
               data=addresses)
    return [normalise([(frame["FunctionName"], f"{frame['FileName']}:{frame['Line']}")
                       for frame in json.loads(line).get("Symbol", [])])
            for line in text.splitlines()]


def ask_elfutils(binary: str, addresses: bytes) -> list[Frames]:
    # It takes minutes on some files. Use the answers so far, less one that may be cut.
    text = subprocess.run(["timeout", "20", "eu-addr2line", "-afi", "-e", binary], check=False,
                          input=addresses, stdout=subprocess.PIPE).stdout.decode(errors="replace")
    return [normalise(re.findall(r"(?m)^(.*?)(?: inlined at .*)?\n(.*?:\d+)(?::\d+)?$", answer))
            for answer in re.split(r"(?m)^0x\w+\n", text)[1:-1]]


def compare(perf: str, binary: str) -> None:
    picked = pick_addresses(binary)
    ours = ask_perf(perf, binary, list(picked.values()))
    assert len(ours) == len(picked)
    addresses = "".join(f"{address:#x}\n" for address in picked).encode()
    print(f"{os.path.basename(binary):24}", end="")
    for tool, ask in (("llvm-symbolizer", ask_llvm), ("eu-addr2line", ask_elfutils)):
        known = [row for row in zip(picked, ours, ask(binary, addresses)) if row[2]]
        differing = [row for row in known if row[1] != row[2]]
        print(f"  {tool} {len(known) - len(differing):4}/{len(known):<4}", end="")
        for address, mine, theirs in differing if os.environ.get("VERBOSE") else []:
            print(f"\n{address:#x}\n  perf: {mine}\n  {tool}: {theirs}", file=sys.stderr)
    print()


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for path in sys.argv[2:]:
        compare(sys.argv[1], os.path.realpath(path))
