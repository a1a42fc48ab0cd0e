# SPDX-License-Identifier: GPL-2.0
"""Write a piped recording with samples all over the .text of a little-endian ELF file.

usage: sweep_text.py FILE STRIDE

The file is not run, so it can be of any architecture.
"""
import os
import re
import struct
import subprocess
import sys

BASE = 0x10000000
CONTEXT_USER = 2**64 - 512
MISC_USER = 2
RECORD_MMAP, RECORD_SAMPLE, RECORD_HEADER_ATTR = 1, 9, 64
TYPE_SOFTWARE = 1
SAMPLE_IP_TID_CALLCHAIN = 0x23


def write_record(kind: int, body: bytes) -> None:
    body += bytes(-len(body) % 8)
    sys.stdout.buffer.write(struct.pack("<IHH", kind, MISC_USER, 8 + len(body)) + body)


def main(path: str, stride: int) -> None:
    sections = subprocess.check_output(["readelf", "-SW", path], text=True)
    offset, size = re.findall(r" \.text +PROGBITS +\w+ (\w+) (\w+)", sections)[0]
    start = BASE + int(offset, 16)
    attr = struct.pack("<IIQQQ", TYPE_SOFTWARE, 64, 0, 1, SAMPLE_IP_TID_CALLCHAIN)
    mapping = struct.pack("<IIQQQ", 1, 1, BASE, os.path.getsize(path), 0)

    sys.stdout.buffer.write(b"PERFILE2" + struct.pack("<Q", 16))
    write_record(RECORD_HEADER_ATTR, attr.ljust(64, b"\0") + bytes(8))
    write_record(RECORD_MMAP, mapping + os.fsencode(path) + b"\0")
    for ip in range(start, start + int(size, 16), stride):
        write_record(RECORD_SAMPLE, struct.pack("<QIIQQQ", ip, 1, 1, 2, CONTEXT_USER, ip))


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]), int(sys.argv[2]))
