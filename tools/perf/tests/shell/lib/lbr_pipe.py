# SPDX-License-Identifier: GPL-2.0
"""Write a pipe with one sample, whose LBR call stack is empty and is followed by 0xbad."""
import struct
import sys

from perf_file import ATTR, MISC_USER, PIPE_HEADER_SIZE, SAMPLE, record

CONTEXT_USER = 2**64 - 512
# IP, TID, CALLCHAIN, BRANCH_STACK, WEIGHT, DATA_SRC and TRANSACTION
SAMPLE_TYPE = 0x2c823
# USER and CALL_STACK
BRANCH_TYPE = 0x801

sys.stdout.buffer.write(b"".join([
    struct.pack("QQ", int.from_bytes(b"PERFILE2", "little"), PIPE_HEADER_SIZE),
    record(ATTR, struct.pack("IIQQQ40xQ", 1, 80, 0, 1000, SAMPLE_TYPE, BRANCH_TYPE)),
    # With no IP in the sample, perf takes the target of the first branch.
    record(SAMPLE, struct.pack("QII6Q", 0, 1, 1, 1, CONTEXT_USER, 0, 0xbad, 0xbad, 0xbad),
           MISC_USER)]))
