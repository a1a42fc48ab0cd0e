# SPDX-License-Identifier: GPL-2.0
"""Write a pipe of samples with LBR call stacks, from a CPU that has four entries.

Each argument is the depth of a sample's stack. Call number N is made at 0xN00, and the
deepest calls overwrite the outermost. The words after the branches are all 0xbad.
"""
import struct
import sys

from perf_file import ATTR, MISC_USER, PIPE_HEADER_SIZE, SAMPLE, feature, record, string

ENTRIES, CPU_PMU_CAPS = 4, 28
CONTEXT_USER = 2**64 - 512
# IP, TID, CALLCHAIN, BRANCH_STACK, WEIGHT, DATA_SRC and TRANSACTION
SAMPLE_TYPE = 0x2c823
# USER, CALL_STACK and HW_INDEX
BRANCH_TYPE = 0x20801


def sample(depth: int) -> bytes:
    calls = range(depth, max(depth - ENTRIES, 0), -1)
    # With no IP in the sample, perf takes the target of the first branch.
    body = struct.pack("QII4Q", 0, 1, 1, 1, CONTEXT_USER, len(calls), (depth - 1) % ENTRIES)
    body += b"".join(struct.pack("3Q", call << 8, (call << 8) + 0x80, 0) for call in calls)
    return record(SAMPLE, body + struct.pack("3Q", 0xbad, 0xbad, 0xbad), MISC_USER)


sys.stdout.buffer.write(b"".join([
    struct.pack("QQ", int.from_bytes(b"PERFILE2", "little"), PIPE_HEADER_SIZE),
    feature(CPU_PMU_CAPS, struct.pack("I", 1) + string("branches") + string(str(ENTRIES))),
    record(ATTR, struct.pack("IIQQQ40xQ", 1, 80, 0, 1000, SAMPLE_TYPE, BRANCH_TYPE)),
    *(sample(int(depth)) for depth in sys.argv[1:])]))
