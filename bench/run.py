#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""run.py [truth|speed|record|scale|runtimes|code|skid|walker|waits|views|large]...

Print docs/benchmarks.md's tables.
"""
import subprocess
import sys
from collections.abc import Callable

import code_rules
import large
import record
import runtimes
import scale
import speed
import truth
import views
import waits
import walker
from harness import PERF, ROOT, STOCK


def skid() -> None:
    print("\n## Skid repair, simulated\n", flush=True)
    subprocess.run([sys.executable, ROOT / "bench" / "skid.py", PERF, STOCK], check=True)


PARTS: dict[str, Callable[[], None]] = {
    "truth": truth.main, "speed": speed.main, "record": record.main, "scale": scale.main,
    "runtimes": runtimes.main, "code": code_rules.main, "skid": skid, "walker": walker.main,
    "waits": waits.main, "views": views.main, "large": large.main}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(__doc__)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
