# SPDX-License-Identifier: GPL-2.0
"""Work out what one of our files holds at a point of the series.

The repository has each file as the last patch leaves it. An earlier patch mails it without
the lines that name a file which is yet to be added, and without the parts that the 'Grows:'
lines of later patches claim.
"""
import re
from collections.abc import Iterable
from pathlib import Path

OBJECT = re.compile(r"([\w-]+)\.o(?:$|:)")
INCLUDE = re.compile(r'#include "(?:\.\./)*(.+)"|include::(.+)\[\]')
COMMENT = re.compile(r"\s*(/\*|\*[ /]|\*$)")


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
        is_label = re.fullmatch(r"\w+:|#(if|else|endif).*", line.rstrip())
        if not line.strip() or is_label:
            continue
        if indent(line) < depth or indent(line) == depth and not re.match(r"\s*([{}]|else)", line):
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


def claimed(name: str, lines: list[str], pattern: str) -> set[int]:
    """Return the numbers of the lines that 'Grows: NAME PATTERN' stands for."""
    is_c = name.endswith((".c", ".h"))
    numbers: set[int] = set()
    for number, line in enumerate(lines):
        is_prose = is_c and COMMENT.match(line) and not line.startswith(" * @")
        if number not in numbers and not is_prose and re.search(pattern, line):
            numbers.update(statement_at(lines, number) if is_c else paragraph_at(lines, number))
    return numbers


def names_any(name: str, line: str, files: set[str]) -> bool:
    """Does this line of a file build or include one of the files?"""
    folder = Path(name).parent
    if name.endswith("/Build"):
        match = OBJECT.search(line)
        return bool(match and str(folder / f"{match[1]}.c") in files)
    match = INCLUDE.match(line)
    return bool(match and any(f"{place}/{match[1] or match[2]}" in files
                              for place in (folder, "tools/perf", "tools/perf/util")))


def without(lines: list[str], numbers: set[int]) -> str:
    """Join the other lines, less the blank ones that only set the dropped ones apart."""
    kept: list[str] = []
    for number, line in enumerate(lines):
        if number in numbers:
            continue
        if kept and number - 1 in numbers:
            if line == "\n" and kept[-1].endswith(("{\n", ":\n")):
                continue
            if kept[-1] == "\n" and (line == "\n" or line.lstrip().startswith("}")):
                kept.pop()
        kept.append(line)
    return "".join(kept).rstrip("\n") + "\n"


def so_far(name: str, text: str, files_to_come: set[str], patterns_to_come: Iterable[str]) -> str:
    lines = text.splitlines(keepends=True)
    numbers = {number for number, line in enumerate(lines) if names_any(name, line, files_to_come)}
    for pattern in patterns_to_come:
        numbers |= claimed(name, lines, pattern)
    return without(lines, numbers) if numbers else text
