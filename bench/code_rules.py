# SPDX-License-Identifier: GPL-2.0
"""How good are the rules that are read from code? A file's own unwind tables are the oracle.

code_rules.py [FILE...] judges other files than the usual ones.
"""
import glob
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from harness import ROOT, SOURCES, WORK, output, table

# In percent of the instructions.
RULE_FLOOR = 95
WRONG_CEILING = 0.1
# Of a file with more functions than this, runs of neighbours are taken at even distances.
FUNCTIONS_MAX = 12000
RUN = 100

ORACLE = str(WORK / "code-oracle")
TOOLS = ROOT / "build" / "linux" / "tools"
OBJECTS = ROOT / "build" / "obj"

INSTALLED = {
    "libc": "/usr/lib/x86_64-linux-gnu/libc.so.6",
    "libLLVM": "/usr/lib/x86_64-linux-gnu/libLLVM-[0-9]*.so.1",
    "python": "/usr/bin/python3",
    "libc, i386": "/usr/lib32/libc.so.6",
    "libc, arm64": "/usr/aarch64-linux-gnu/lib/libc.so.6",
}
COMPILERS = {
    "gcc": ["gcc"],
    "clang": ["clang"],
    "gcc, i386": ["gcc", "-m32"],
    "clang, i386": ["clang", "-m32"],
    "gcc, arm64": [*glob.glob("/usr/bin/aarch64-linux-gnu-gcc-[0-9]*")[:1]],
    "clang, arm64": ["clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld"],
}


class Counts(NamedTuple):
    """Instructions, as code-oracle counts them."""
    right: int
    wrong: int
    unchecked: int
    missing: int
    no_oracle: int

    @property
    def judged(self) -> int:
        return self.right + self.wrong + self.unchecked + self.missing

    @property
    def rule_share(self) -> float:
        return 100 - 100 * self.missing / self.judged

    @property
    def wrong_share(self) -> float:
        return 100 * self.wrong / self.judged


def includes(*paths: str) -> list[str]:
    return [f"-I{TOOLS / path}" for path in paths]


def build_oracle() -> None:
    reader = ("ahead arm64-effect callee elf-text flood frame reader survey text track x86-effect"
              " x86-insn xrefs").split()
    output("gcc", "-O2", "-D_GNU_SOURCE", *includes("include", "perf/util"),
           str(ROOT / "bench" / "code-oracle.c"), str(TOOLS / "lib" / "zalloc.c"),
           *(f"{OBJECTS}/util/code/{name}.o" for name in reader), f"{OBJECTS}/util/u64-map.o",
           *(f"{OBJECTS}/util/intel-pt-decoder/{name}.o" for name in ("insn", "inat")),
           "-ldw", "-lelf", "-o", ORACLE)


def functions(path: str) -> list[str]:
    """The address ranges of a file's unwind table."""
    frames = output("readelf", "--debug-dump=frames,no-follow-links", path)
    ranges = sorted(re.findall(r" FDE .* pc=(\w+\.\.\w+)", frames))
    stride = 1 + len(ranges) // FUNCTIONS_MAX
    return [entry for i, entry in enumerate(ranges) if i // RUN % stride == 0]


def judge(path: str, ranges: list[str], *options: str) -> Counts:
    text = subprocess.run([ORACLE, *options, path], input="\n".join(ranges), check=True,
                          stdout=subprocess.PIPE, encoding="ascii").stdout
    return Counts(*map(int, text.split()))


def usual_files() -> Iterator[tuple[str, str]]:
    for name, pattern in INSTALLED.items():
        yield from ((name, path) for path in sorted(glob.glob(pattern))[:1])

    if shutil.which("rustc"):
        subprocess.run(["rustc", "-O", SOURCES / "words.rs", "-o", WORK / "words"], check=True)
        yield "Rust, with its library", str(WORK / "words")

    for (name, compiler), level in product(COMPILERS.items(), ("-O2", "-Os")):
        if not compiler:
            continue
        # Only libelf's and zlib's headers are missing for other architectures, and any will do.
        output(*compiler, level, "-w", "-shared", "-fPIC", *includes("include", "include/uapi"),
               "-idirafter", "/usr/include", "-idirafter", "/usr/include/x86_64-linux-gnu",
               str(TOOLS / "lib" / "bpf" / "libbpf.c"), str(TOOLS / "lib" / "bpf" / "btf.c"),
               "-o", "built.so")
        yield f"libbpf, {name} {level}", str(WORK / "built.so")

    for cxx, level in product(("g++", "clang++"), ("-O2", "-Os")):
        output(cxx, level, "-std=c++17", str(SOURCES / "regex.cpp"), "-o", "built")
        yield f"regex, {cxx} {level}", str(WORK / "built")


def rows(files: Iterable[tuple[str, str]]) -> Iterator[list[str]]:
    for name, path in files:
        ranges = functions(path)
        # Before version 15, clang describes neither prologues nor epilogues on arm64.
        options = ["-c"] if "clang, arm64" in name else []
        named, stripped = judge(path, ranges, *options), judge(path, ranges, "-s", *options)
        row = [name, f"{named.judged:,}", f"{100 * named.no_oracle / sum(named):.1f}"]
        for counts in named, stripped:
            row += [f"{counts.rule_share:.1f}" + " (!)" * (counts.rule_share < RULE_FLOOR),
                    f"{counts.wrong_share:.3f}" + " (!)" * (counts.wrong_share >= WRONG_CEILING)]
        yield row


def main(*paths: str) -> None:
    build_oracle()
    table("Rules from the code, in percent of the instructions",
          ["", "Instructions", "No oracle", "Rule", "Wrong", "Rule, no symbols", "Wrong"],
          rows([(Path(path).name, os.path.abspath(path)) for path in paths] or usual_files()))


if __name__ == "__main__":
    main(*sys.argv[1:])
