#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A jitdump in the other byte order names generated code

# shellcheck source=lib/toy_jit.sh
. "$(dirname "$0")"/lib/toy_jit.sh

need python3
record_jit -k mono ./jit dump

python3 - jit-*.dump <<'END' || fail "cannot swap the dump"
import struct
import sys

HEADER, PREFIX = "6I2Q", "2IQ"
FIELDS = {0: "2I4Q", 4: "3Q"}
OTHER = ">" if sys.byteorder == "little" else "<"


def swap(layout, at):
    values = struct.unpack_from("=" + layout, dump, at)
    struct.pack_into(OTHER + layout, dump, at, *values)
    return values


with open(sys.argv[1], "r+b") as file:
    dump = bytearray(file.read())
    at = swap(HEADER, 0)[2]
    # The toy leaves its third record half written.
    for _ in range(2):
        kind, size, _ = swap(PREFIX, at)
        swap(FIELDS[kind], at + 16)
        at += size
    file.seek(0)
    file.write(dump)
END

expect_names "As it is" perf.data 'from the dump;'

run_perf inject --jit -i perf.data -o jitted.data
check "perf inject --jit finds the function" grep -qa 'from the dump' jitted-*.so

finish
