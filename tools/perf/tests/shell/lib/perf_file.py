# SPDX-License-Identifier: GPL-2.0
"""Write and measure perf.data files, for tests of how perf reads them.

ends FILE
    Print where each sample record of an uncompressed file ends.
data FILE
    Print where the data section starts and ends.
kill FILE SIZE
    Leave FILE as a 'perf record' that is killed after SIZE bytes does.
old-pipe
    Write a pipe with one sample, and with records as older versions wrote them.
kernel-pipe START SIZE IP [RELEASE ARCH [BUILD-ID]]
    Write a pipe with one sample at IP, in a kernel that is mapped at START.
"""
import struct
import sys
from pathlib import Path

MMAP, SAMPLE, MMAP2, ATTR, EVENT_TYPE, TRACING_DATA, FEATURE = 1, 9, 10, 64, 65, 66, 80
MISC_KERNEL, MISC_USER, MISC_MMAP_BUILD_ID = 1, 2, 1 << 14
OSRELEASE, ARCH, NRCPUS, LAST_FEATURE_OF_6_12 = 4, 6, 7, 32
PIPE_HEADER_SIZE = 16
DATA_SECTION = 40


def data_section(content: bytes) -> tuple[int, int]:
    if struct.unpack_from("Q", content, 8)[0] == PIPE_HEADER_SIZE:
        return PIPE_HEADER_SIZE, len(content)
    offset, size = struct.unpack_from("QQ", content, DATA_SECTION)
    return offset, offset + size


def print_sample_ends(content: bytes) -> None:
    offset, end = data_section(content)
    while offset < end:
        kind, _, size = struct.unpack_from("IHH", content, offset)
        if kind == TRACING_DATA:
            size += struct.unpack_from("I", content, offset + 8)[0]
        offset += size
        if kind == SAMPLE:
            print(offset)


def kill(path: Path, size: int) -> None:
    content = bytearray(path.read_bytes()[:size])
    struct.pack_into("Q", content, DATA_SECTION + 8, 0)
    path.write_bytes(content)


def record(kind: int, body: bytes, misc: int = 0) -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("IHH", kind, misc, 8 + len(body)) + body


def feature(number: int, body: bytes = b"") -> bytes:
    return record(FEATURE, struct.pack("Q", number) + body)


def string(text: str) -> bytes:
    return struct.pack("I128s", 128, text.encode())


def write_pipe(records: list[bytes], ip: int, misc: int) -> None:
    """Write a cpu-clock event that samples IP and TID, the records, and one sample."""
    magic = int.from_bytes(b"PERFILE2", "little")
    sys.stdout.buffer.write(b"".join([
        struct.pack("QQ", magic, PIPE_HEADER_SIZE),
        record(ATTR, struct.pack("IIQQQ32x", 1, 64, 0, 1000, 3)),
        *records,
        record(SAMPLE, struct.pack("QII", ip, 1, 1), misc)]))


def kernel_pipe(start: int, size: int, ip: int, identity: list[str]) -> None:
    records = [feature(number, string(text)) for number, text in zip((OSRELEASE, ARCH), identity)]
    place, name = struct.pack("iiQQQ", -1, 0, start, size, start), b"[kernel.kallsyms]_text\0"
    if len(identity) > 2:
        build_id = bytes.fromhex(identity[2])
        place += struct.pack("B3x20s8x", len(build_id), build_id)
        records.append(record(MMAP2, place + name, MISC_KERNEL | MISC_MMAP_BUILD_ID))
    else:
        records.append(record(MMAP, place + name, MISC_KERNEL))
    write_pipe(records, ip, MISC_KERNEL)


def main(command: str, *args: str) -> None:
    if command == "ends":
        print_sample_ends(Path(args[0]).read_bytes())
    elif command == "data":
        print(*data_section(Path(args[0]).read_bytes()))
    elif command == "kill":
        kill(Path(args[0]), int(args[1]))
    elif command == "old-pipe":
        write_pipe([record(EVENT_TYPE, bytes(8) + b"cycles\0"),
                    feature(NRCPUS, struct.pack("II", 2, 2)),
                    feature(LAST_FEATURE_OF_6_12)], 0x1234, MISC_USER)
    elif command == "kernel-pipe":
        start, size, ip = (int(arg, 0) for arg in args[:3])
        kernel_pipe(start, size, ip, list(args[3:]))
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
