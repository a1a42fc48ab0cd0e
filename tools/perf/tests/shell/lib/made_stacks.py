# SPDX-License-Identifier: GPL-2.0
"""made_stacks.py OUTPUT PID [branches]: write a perf.data of the stacks on standard input.

A line is "COUNT - ROOT ... LEAF", for a callchain as the kernel writes it. A frame is
a name, with Python's escapes. The names go to /tmp/perf-PID.map. With "branches", each
sample has a branch record too.

For a callchain with origins, put a reason to stop in place of the "-". "dump-end" may
have a detail, as in "dump-end:full+contested". A frame may then be NAME@ORIGIN.
NAME+N is another address in the function NAME.

After a line "thread N NAME", samples are of the thread whose ID is PID + N.
"""
import codecs
import re
import struct
import sys
from pathlib import Path

MMAP, COMM, SAMPLE, MISC_USER = 1, 3, 9, 2
CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
# IP, TID, TIME, CALLCHAIN and PERIOD
SAMPLE_TYPE = 0x127
SAMPLE_BRANCH_STACK, FEATURE_BRANCH_STACK = 1 << 11, 1 << 15
BASE, FUNCTION_SIZE, PERIOD = 0x10000000, 0x100, 1000
HEADER_SIZE, ATTR_SIZE, EXCLUDE_KERNEL = 104, 64, 1 << 5

ORIGINS = "ip cfi joined fp precise repaired lbr code".split()
STOPS = "root dump-end no-unwind-info no-binary max-stack bad-frame other-stack".split()
CUTS = [""] + [dump + join for dump in ("full", "untouched", "largest", "absent")
               for join in ("", "+contested", "+unproven")]


def record(kind: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("IHH", kind, MISC_USER, 8 + len(body)) + body


def unescape(name: str) -> bytes:
    return codecs.decode(name, "unicode_escape").encode("latin-1")


def address(frame: str, starts: dict[str, int]) -> int:
    name, *offset = re.split(r"\+(?=\d+$)", frame.partition("@")[0])
    start = starts.setdefault(name, BASE + len(starts) * FUNCTION_SIZE)
    return start + 8 + sum(map(int, offset))


def with_origins(stop: str, frames: list[str], ips: list[int]) -> list[int]:
    stop, _, cut = stop.partition(":")
    chain, last = [CONTEXT_KERNEL] * CUTS.index(cut), ""
    for depth, (frame, ip) in enumerate(zip(frames, ips)):
        origin = frame.partition("@")[2] or ("cfi" if depth else "ip")
        if origin != last:
            chain += [CONTEXT_USER] * (ORIGINS.index(origin) + 1)
        last = "cfi" if origin in ("ip", "precise") else origin
        chain.append(ip)
    return chain + [CONTEXT_USER] * (2 + STOPS.index(stop))


def main(output: str, process: str, branches: str = "") -> None:
    pid = tid = int(process)
    starts: dict[str, int] = {}
    records = [record(COMM, struct.pack("II", pid, pid) + b"made\0"),
               record(MMAP, struct.pack("IIQQQ", pid, pid, BASE, BASE, BASE) + b"//anon\0")]
    for line in sys.stdin:
        count, stop, *frames = line.split()
        if count == "thread":
            tid = pid + int(stop)
            records.append(record(COMM, struct.pack("II", pid, tid) + unescape(frames[0]) + b"\0"))
            continue
        frames.reverse()
        ips = [address(frame, starts) for frame in frames]
        leaf, chain = ips[0], [CONTEXT_USER, *ips]
        if stop != "-":
            chain = with_origins(stop, frames, ips)
        for _ in range(int(count)):
            records.append(record(SAMPLE, struct.pack(
                f"QIIQQQ{len(chain)}Q", leaf, pid, tid, 10**9 + len(records), PERIOD,
                len(chain), *chain) + (struct.pack("4Q", 1, leaf, leaf, 0) if branches else b"")))

    data = b"".join(records)
    attr = struct.pack("IIQQQQQ32x", 1, ATTR_SIZE, 0, PERIOD,
                       SAMPLE_TYPE | (SAMPLE_BRANCH_STACK if branches else 0), 0, EXCLUDE_KERNEL)
    start = HEADER_SIZE + len(attr)
    header = struct.pack("7Q16xQ24x", int.from_bytes(b"PERFILE2", "little"), HEADER_SIZE,
                         len(attr), HEADER_SIZE, len(attr), start, len(data),
                         FEATURE_BRANCH_STACK if branches else 0)
    features = struct.pack("QQ", start + len(data) + 16, 0) if branches else b""
    Path(output).write_bytes(header + attr + data + features)
    Path(f"/tmp/perf-{pid}.map").write_bytes(b"".join(
        b"%x %x %s\n" % (start, FUNCTION_SIZE, unescape(name))
        for name, start in starts.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
