#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Run our `perf test` suites, and upstream's that cover the code we touch.

Ours are found in tools/perf/tests; upstream's are those of scripts/upstream-tests.
"""
import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from patches import ROOT, TREE

TESTS = Path("tools/perf/tests")
STOCK = ROOT / "build" / "stock" / "perf"
TIME_LIMIT = 600
C_SUITE = re.compile(r'^(?:DEFINE_SUITE\w*\(|struct test_suite \w+ = \{[^}]*?\.desc\s*=)\s*"(.*?)"',
                     re.MULTILINE)
SHELL_SUITE = re.compile(r"^#(?!!|.*SPDX-License) *(\S.*?)(?: \(exclusive\).*)? *$", re.MULTILINE)
# Tests that pass say "Failed to read build ID" too.
COMPLAINT = re.compile(r"^(?!Failed to read build ID).*\b(?:fail(?:ed)?|error|leak|signal)\b.*",
                       re.MULTILINE | re.IGNORECASE)
VERDICT = re.compile(r"^ *\d+(\.\d+)?: (.*?) *: (Ok|FAILED!|Skip)(?: \((.*)\))?$", re.MULTILINE)


@dataclass(frozen=True)
class Suite:
    name: str
    ours: bool
    exclusive: bool


@dataclass
class Result:
    name: str
    verdict: str
    reason: str = ""
    log: str = ""


def suites_in(path: Path, ours: bool) -> list[Suite]:
    text = path.read_text("utf-8")
    names = C_SUITE.findall(text) if path.suffix == ".c" else SHELL_SUITE.findall(text)[:1]
    return [Suite(name, ours, "(exclusive)" in text or "_EXCLUSIVE" in text) for name in names]


def discover(own_c_only: bool) -> list[Suite]:
    own = sorted((ROOT / TESTS).glob("*.c"))
    upstream = []
    if not own_c_only:
        own += sorted((ROOT / TESTS / "shell").glob("*.sh"))
        upstream = [TREE / TESTS / line for line
                    in (ROOT / "scripts" / "upstream-tests").read_text("utf-8").splitlines()
                    if not line.startswith("#")]
    return [suite for path in own + upstream for suite in suites_in(path, path in own)]


def perf_test(perf: Path, *args: str) -> str:
    """Run `perf test` away from the user's configuration, caches and environment."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as log:
        # Stack dumps hold the environment, and a wide terminal keeps test names whole.
        env = {"RUSTUP_HOME": str(Path.home() / ".rustup"), "COLUMNS": "400", "LINES": "50",
               "HOME": home, "PATH": f"{perf.parent}:{os.environ['PATH']}"}
        env.update((key, value) for key, value in os.environ.items()
                   if key == "RUSTUP_HOME" or key.endswith("SAN_OPTIONS"))
        with subprocess.Popen([perf, "test", *args], cwd=home, env=env, stdin=subprocess.DEVNULL,
                              stdout=log, stderr=log, start_new_session=True) as child:
            try:
                child.wait(TIME_LIMIT)
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
        log.seek(0)
        return log.read().decode(errors="replace")


def run(perf: Path, suite: Suite) -> list[Result]:
    """Return the result of each test case of a suite."""
    number = re.search(rf"(?m)^ *(\d+): {re.escape(suite.name)} *$", perf_test(perf, "list"))
    if not number:
        return [Result(suite.name, "FAILED!", "not listed by 'perf test'")]
    log = perf_test(perf, "-vv", number[1])
    results, start = [], 0
    for match in VERDICT.finditer(log):
        subtest, name, verdict, reason = match.groups("")
        output, start = log[start:match.start()], match.end()
        if verdict == "Skip" and not reason:
            said = [line.strip() for line in output.splitlines() if re.match(r"(?!---).*\w", line)]
            reason = said[-1] if said else ""
        if re.search(r"ERROR: \w+Sanitizer|: runtime error: ", output):
            verdict, reason = "FAILED!", "sanitizer report"
        results.append(Result(f"{suite.name}: {name}" if subtest else suite.name, verdict, reason,
                              output))
    if "=== Test Summary ===" not in log or not results:
        results.append(Result(suite.name, "FAILED!", "did not finish", log[start:]))
    return results


def complaints(result: Result) -> list[str]:
    """Return the lines that say what failed, less what differs from run to run."""
    return [re.sub(r"/\S+|\d+", "_", line) for line in COMPLAINT.findall(result.log)]


def excuse(suite: Suite, results: list[Result]) -> None:
    """Turn the failures that unpatched perf shares into skips."""
    subprocess.run(["make", "-sC", ROOT, "stock"], stdout=subprocess.DEVNULL, check=True)
    stock = {result.name: result for result in run(STOCK, suite) if result.verdict == "FAILED!"}
    for result in results:
        if (result.verdict == "FAILED!" and result.name in stock and
                complaints(result) == complaints(stock[result.name])):
            said = COMPLAINT.search(result.log)
            result.verdict = "Skip"
            result.reason = f"unpatched perf fails the same way: {said[0] if said else 'silently'}"


def show(result: Result, seconds: float) -> None:
    word = {"Ok": "ok", "Skip": "skip", "FAILED!": "FAIL"}[result.verdict]
    reason = f" ({result.reason})" if result.reason else ""
    print(f"{word:4} {seconds:4.0f}s  {result.name}{reason}")
    if result.verdict == "FAILED!":
        print(*(f"        | {line}" for line in result.log.splitlines()[-60:]), sep="\n")
    sys.stdout.flush()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("perf", type=Path)
    parser.add_argument("words", nargs="*", help="run only the suites with one in their name")
    parser.add_argument("--own-c", action="store_true", help="run only our suites written in C")
    parser.add_argument("--files", type=Path, nargs="+", help="run only the suites in these")
    args = parser.parse_args()
    suites = [suite for path in args.files or [] for suite in suites_in(path, ours=True)]
    suites = [suite for suite in (suites if args.files else discover(args.own_c))
              if any(word.lower() in suite.name.lower() for word in args.words or [""])]
    verdicts: list[str] = []
    suspects: list[tuple[Suite, list[Result], float]] = []

    def report(results: list[Result], seconds: float) -> None:
        for result in results:
            show(result, seconds / len(results))
            verdicts.append(result.verdict)

    def attempt(suite: Suite) -> None:
        start = time.monotonic()
        results = run(args.perf.resolve(), suite)
        if suite.ours or all(result.verdict != "FAILED!" for result in results):
            report(results, time.monotonic() - start)
        else:
            suspects.append((suite, results, time.monotonic() - start))

    with ThreadPoolExecutor(int(os.environ.get("JOBS", 1))) as pool:
        list(pool.map(attempt, [suite for suite in suites if not suite.exclusive]))
    for suite in suites:
        if suite.exclusive:
            attempt(suite)
    for suite, results, seconds in suspects:
        excuse(suite, results)
        report(results, seconds)

    passed, failed, skipped = (verdicts.count(word) for word in ("Ok", "FAILED!", "Skip"))
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
