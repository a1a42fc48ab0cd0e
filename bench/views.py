# SPDX-License-Identifier: GPL-2.0
"""What do flame, pprof and diff cost, and how large and slow is the page?"""
import re
import sys
import time

from harness import PERF, ROOT, WORK, WORKLOADS, best_time, output, record, table, workload

sys.path.append(str(ROOT / "tools" / "perf" / "tests" / "shell" / "lib"))
from browser import Browser  # noqa: E402

INPUT = ["-i", "perf.data"]
VIEWS = {
    "`flame`": ["flame", *INPUT],
    "`flame -o FILE.svg`": ["flame", *INPUT, "-o", "flame.svg"],
    "`pprof`": ["pprof", *INPUT],
}


def against_fold(program: str) -> list[str]:
    record("perf.data", workload(program))
    fold = best_time(PERF, "stitch", "fold", *INPUT)
    times = [best_time(PERF, "stitch", *view) for view in VIEWS.values()]
    times.append(best_time(PERF, "stitch", "diff", "perf.data", "perf.data") / 2)
    return [program, f"{fold:.2f}", *(f"{seconds / fold:.2f}x" for seconds in times)]


def page(browser: Browser, name: str, command: list[str]) -> list[str]:
    output(PERF, "stitch", "record", "-q", "-F", "5999", "--", *command)
    output(PERF, "stitch", "flame", "-q")
    samples = re.findall(r"\d+", output(PERF, "stitch", "stat"))[1]

    def timed(*keys: str) -> float:
        start = time.perf_counter()
        if keys:
            browser.press(*keys)
        else:
            browser.open(str(WORK / "flame.html"))
        browser.evaluate("0")
        return time.perf_counter() - start

    runs = [(timed(), timed("2"), timed("/", "a")) for _ in range(3)]
    return [name, f"{int(samples):,}", f"{(WORK / 'flame.html').stat().st_size / 1e6:.1f}",
            *(f"{min(times):.2f}" for times in zip(*runs))]


def main() -> None:
    table("Views, against the time of fold",
          ["", "`fold`, seconds", *VIEWS, "`diff`, for each recording"],
          map(against_fold, WORKLOADS))

    ten_times = ["sh", "-c", 'for i in $(seq 10); do "$@"; done', "sh", *workload("clang")]
    with Browser() as browser:
        table("The page in Chromium",
              ["", "Samples", "MB", "Seconds to open", "To invert", "To search"],
              [page(browser, "clang", workload("clang")), page(browser, "Ten times", ten_times)])
