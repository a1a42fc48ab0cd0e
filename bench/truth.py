# SPDX-License-Identifier: GPL-2.0
"""How true are the stacks? A 64 KB dump holds the truth; cut it to 8 KB, stitch, and compare."""
import mmap
import re
import struct
from collections import Counter
from itertools import starmap

from harness import PERF, SOURCES, STOCK, WORK, WORKLOADS, output, record, table, workload

ROOTS = re.compile(r"_start|_dl_start_user|_*(GI_+)?clone3?|__libc_start_main.*"
                   r"|runtime\.goexit.*")
RECORD_SAMPLE = 9
FIXED_FIELDS = 0x103CF  # IDENTIFIER, IP, TID, TIME, ADDR, ID, CPU, PERIOD, STREAM_ID
SHAPES = ["two-callers", "phases", "alike-phases", "skew", "smallbig", "warmup", "rare", "pool",
          "collector"]
Stack = list[tuple[int, str]]


def word(data: bytes | mmap.mmap, offset: int) -> int:
    return int.from_bytes(data[offset:offset + 8], "little")


def cut_sample(sample: bytes, sample_type: int, regs: int, keep: int) -> bytes:
    at = 8 + 8 * (sample_type & FIXED_FIELDS).bit_count()
    at += 8 + 8 * word(sample, at)
    at += 8 + (8 * regs.bit_count() if word(sample, at) else 0)
    size = word(sample, at)
    if size <= keep:
        return sample
    used = min(word(sample, at + 8 + size), keep)
    body = (sample[8:at] + struct.pack("<Q", keep) + sample[at + 8:at + 8 + keep]
            + struct.pack("<Q", used) + sample[at + 16 + size:])
    return sample[:6] + struct.pack("<H", 8 + len(body)) + body


def cut(source: str, target: str, keep: int) -> None:
    """Copy a plain DWARF recording of one event, with KEEP bytes of each dump."""
    with (WORK / source).open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    attr, start, size = word(data, 24), word(data, 40), word(data, 48)
    sample_type, regs = word(data, attr + 24), word(data, attr + 80)
    with data, (WORK / target).open("wb") as out:
        out.write(data[:start])
        at = start
        while at < start + size:
            kind, _, length = struct.unpack_from("<IHH", data, at)
            event = data[at:at + length]
            at += length
            out.write(event if kind != RECORD_SAMPLE
                      else cut_sample(event, sample_type, regs, keep))
        saved = at - out.tell()
        for _ in range(int.from_bytes(data[72:104], "little").bit_count()):
            out.write(struct.pack("<QQ", word(data, at) - saved, word(data, at + 8)))
            at += 16
        out.write(data[at:])
        out.seek(48)
        out.write(struct.pack("<Q", size - saved))
        out.seek(attr + 88)
        out.write(struct.pack("<I", keep))


def stacks(path: str) -> dict[str, Stack]:
    """Return each sample's stack as unpatched perf reads it, by thread and time."""
    text = output(STOCK, "script", "-f", "-i", path, "-F", "tid,time,ip,sym", "--ns", "--no-inline",
                  "--no-demangle", "--max-stack", "4096")
    found = {}
    for block in filter(str.strip, text.split("\n\n")):
        head, *lines = block.strip().split("\n")
        frames = (line.split(None, 1) for line in lines)
        found[head.strip()] = [(int(ip, 16), symbol) for ip, symbol in frames]
    return found


def rooted(stack: Stack) -> bool:
    return any(ROOTS.fullmatch(symbol) for _, symbol in stack[-2:])


def verdict(truth: Stack, got: Stack | None) -> str:
    if got is None:
        return "lost"
    if len(got) > len(truth) or any(abs(a[0] - b[0]) > 1 for a, b in zip(truth, got)):
        return "wrong"
    return "exact" if len(got) == len(truth) else "short"


def score(truths: dict[str, Stack], path: str) -> dict[str, float]:
    got = stacks(path)
    verdicts = {key: verdict(truth, got.get(key)) for key, truth in truths.items()}
    counts = Counter(verdicts.values())
    held = sum(len(got[key]) for key, kind in verdicts.items() if kind in ("exact", "short"))
    return {"frames": 100 * held / sum(map(len, truths.values())),
            **{kind: 100 * counts[kind] / len(truths) for kind in ("exact", "wrong", "lost")}}


def tempting_programs() -> dict[str, list[str]]:
    """Build the programs whose deep samples have another caller than their shallow ones."""
    output("gcc", "-O2", "-g", "-pthread", str(SOURCES / "callers.c"), "-o", "callers")
    output("g++", "-O2", "-g", str(SOURCES / "regex-callers.cpp"), "-o", "regex-callers")
    output("go", "build", "-o", "goroutines", str(SOURCES / "goroutines.go"))
    return {**{name: ["./callers", name] for name in SHAPES},
            **{name: [f"./{name}"] for name in ("regex-callers", "goroutines")}}


def row(name: str, command: list[str]) -> list[str]:
    record("full.data", command, frequency=1999, dump=65528)
    cut("full.data", "cut.data", 8192)
    output(PERF, "stitch", "-i", "cut.data", "-o", "out.data")
    truths = {key: stack for key, stack in stacks("full.data").items() if rooted(stack)}
    (WORK / "full.data").unlink()
    stock, ours = score(truths, "cut.data"), score(truths, "out.data")
    return [name, str(len(truths)), f"{stock['exact']:.1f}", f"{ours['exact']:.1f}",
            f"{ours['wrong']:.2f}", f"{ours['lost']:.0f}", f"{stock['frames']:.1f}",
            f"{ours['frames']:.1f}"]


def main() -> None:
    programs = {**{name: workload(name) for name in WORKLOADS}, **tempting_programs()}
    table("True stacks from 8 KB dumps, in percent",
          ["", "Samples", "Exact, stock", "Exact", "Wrong", "Lost", "Frames, stock", "Frames"],
          starmap(row, programs.items()))
