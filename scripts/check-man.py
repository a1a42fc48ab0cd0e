#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""check-man.py DIRECTORY: every heading in a man page's source is a section of the built page.

asciidoc takes a heading with no blank line before it for text, and its underline for the start
of a listing, without a warning. The pages are those that hold a file that we own or patch.
"""
import re
import sys
from collections import Counter
from pathlib import Path

from patches import ROOT, TREE, git

DOCS = Path("tools/perf/Documentation")
INCLUDE = re.compile(r"include::(.+)\[\]")
UNDERLINE = re.compile(r"-{2,}|~{2,}")
SECTION = re.compile(r'^\.S[HS] "(.*)"$', re.MULTILINE)
# asciidoc lets the lengths of a heading and its underline differ by this much.
SLACK = 2

# A line's file, number and text.
Line = tuple[str, int, str]


def source(name: str) -> list[Line]:
    """Return the lines of a file, with those that it includes in their places."""
    lines: list[Line] = []
    for number, text in enumerate((TREE / DOCS / name).read_text("utf-8").splitlines(), 1):
        included = INCLUDE.fullmatch(text)
        lines += source(included[1]) if included else [(name, number, text.rstrip())]
    return lines


def headings(lines: list[Line]) -> list[Line]:
    """Return the lines that a reader of the source takes for headings."""
    found = []
    in_listing = False
    for line, (_, _, below) in zip(lines, lines[1:]):
        text = line[2]
        if not UNDERLINE.fullmatch(below):
            continue
        fits = abs(len(text) - len(below)) <= SLACK or text.isupper()
        if not in_listing and text[:1].isalnum() and fits:
            found.append(line)
        elif below.startswith("----"):
            in_listing = not in_listing
    return found


def letters(title: str) -> str:
    """Return what is left of a title without its case, its punctuation and troff's escapes."""
    return re.sub(r"\\[fF].|\\\*?\(..|[\W_]", "", title).upper()


def lost_headings(lines: list[Line], page: Path) -> list[Line]:
    sections = Counter(map(letters, SECTION.findall(page.read_text("utf-8"))))
    lost = []
    for heading in headings(lines):
        title = letters(heading[2])
        sections[title] -= 1
        if sections[title] < 0:
            lost.append(heading)
    return lost


def main(built: Path) -> int:
    ours = {path.name for path in (ROOT / DOCS).iterdir()}
    ours.update(Path(path).name for path in git("diff", "--name-only", "base", str(DOCS)).split())
    status = 0
    for path in [TREE / DOCS / "perf.txt", *sorted((TREE / DOCS).glob("perf-*.txt"))]:
        lines = source(path.name)
        if ours.isdisjoint(name for name, _, _ in lines):
            continue
        page = built / f"{path.stem}.1"
        for name, number, text in lost_headings(lines, page):
            print(f"{DOCS / name}:{number}: '{text}' is no section of {page.name}. It needs a "
                  "blank line before it, and an underline of its own length.", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
