# SPDX-License-Identifier: GPL-2.0
"""Take from one of our files what later patches of the series bring.

That is each line that builds or includes a file which is yet to be added, and what the
'Grows:' lines of those patches claim. docs/contributing.md gives their form.
"""
import functools
import re
from pathlib import Path

OBJECT = re.compile(r"([\w-]+)\.o(?:$|:)")
INCLUDE = re.compile(r'#include "(?:\.\./)*(.+)"|include::(.+)\[\]')
COMMENT = re.compile(r"\s*(/\*|\*[\s/]|\*$)")


def indent(line: str) -> int:
    text = line.expandtabs()
    return len(text) - len(text.lstrip())


def statement_at(lines: list[str], first: int) -> range:
    """Return the C statement or definition that starts at a line, with the comment above it."""
    depth, start, end = indent(lines[first]), first, first + 1
    if COMMENT.match(lines[first]):
        # A member's entry in a kernel-doc comment.
        while lines[end].startswith(" *\t"):
            end += 1
        return range(start, end)

    while start and COMMENT.match(lines[start - 1]):
        start -= 1
    for number in range(end, len(lines)):
        line = lines[number]
        if not line.strip() or re.match(r"\w+:$|#(if|else|endif)", line):
            continue
        goes_on = re.match(r"\s*(\{$|\}|else)", line)
        if indent(line) < depth or (indent(line) == depth and not goes_on):
            break
        end = number + 1
    return range(start, end)


def paragraph_at(lines: list[str], number: int) -> range:
    start, end = number, number + 1
    while start and lines[start - 1].strip():
        start -= 1
    while end < len(lines) and lines[end].strip():
        end += 1
    return range(start, end)


def without(lines: list[str], numbers: set[int]) -> str:
    """Join the other lines, less the blank ones that only set the dropped ones apart."""
    kept: list[str] = []
    for number, line in enumerate(lines):
        if number in numbers:
            continue
        if kept and number - 1 in numbers:
            if line == "\n" and kept[-1].endswith("{\n"):
                continue
            if kept[-1] == "\n" and (line == "\n" or line.lstrip().startswith("}")):
                kept.pop()
        kept.append(line)
    return "".join(kept).rstrip("\n") + "\n"


@functools.cache
def before_growth(name: str, text: str, rule: str) -> str:
    """Return a file as it was before the patch with the line 'Grows: NAME RULE'."""
    pattern, arrow, earlier = rule.partition(" =>")
    if arrow:
        return re.sub(pattern, earlier.removeprefix(" "), text, flags=re.MULTILINE)

    lines, is_c = text.splitlines(keepends=True), name.endswith((".c", ".h"))
    claimed: set[int] = set()
    for number, line in enumerate(lines):
        is_prose = is_c and COMMENT.match(line) and not line.startswith(" * @")
        if number not in claimed and not is_prose and re.search(pattern, line):
            claimed.update(statement_at(lines, number) if is_c else paragraph_at(lines, number))
    return without(lines, claimed) if claimed else text


@functools.cache
def files_named(name: str, text: str) -> dict[int, set[str]]:
    """For each line that builds or includes a file, return the paths that it may mean."""
    folder, named = Path(name).parent, {}
    for number, line in enumerate(text.splitlines()):
        if name.endswith("/Build") and (match := OBJECT.search(line)):
            named[number] = {f"{folder}/{match[1]}.c"}
        elif match := INCLUDE.match(line):
            named[number] = {f"{place}/{match[1] or match[2]}"
                             for place in (folder, "tools/perf", "tools/perf/util")}
    return named


def without_files(name: str, text: str, files: set[str]) -> str:
    numbers = {number for number, paths in files_named(name, text).items() if paths & files}
    return without(text.splitlines(keepends=True), numbers) if numbers else text
