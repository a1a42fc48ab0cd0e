#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Write the series as it is mailed: our files folded into the patches, and a cover letter.

usage: series.py DIRECTORY
"""
import functools
import getpass
import re
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import starmap
from pathlib import Path

from growth import claimed, so_far
from patches import ROOT, TREE, git, own_files

ADDS = re.compile(r"(?m)^Adds: *(\S+) *\n")
GROWS = re.compile(r"(?m)^Grows: *(\S+) +(.+)\n")


def author() -> dict[str, str]:
    """Return git's environment for commits by whoever runs this."""
    known = subprocess.run(["git", "var", "GIT_AUTHOR_IDENT"], cwd=ROOT, capture_output=True,
                           encoding="utf-8", check=False).stdout
    if match := re.match(r"(.+) <(.+)>", known):
        name, email = match.groups()
    else:
        name, email = getpass.getuser(), f"{getpass.getuser()}@{socket.gethostname()}"
        print(f"git has no user.name and user.email, so the author is {email}.", file=sys.stderr)
    return {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER")
            for field, value in (("NAME", name), ("EMAIL", email))}


def verify_adds(messages: list[str]) -> None:
    named = Counter(name for message in messages for name in ADDS.findall(message))
    ours = {str(path) for path in own_files()}
    faults = [f"{name}: named by {named[name]} 'Adds:' lines" for name in ours if named[name] != 1]
    faults += [f"{name}: in an 'Adds:' line, but not a file" for name in named.keys() - ours]
    for number, message in enumerate(messages):
        for name, pattern in GROWS.findall(message):
            if name not in ours or name not in ADDS.findall("".join(messages[:number])):
                faults.append(f"{name}: in a 'Grows:' line, but no earlier patch adds it")
            elif not claimed(name, (ROOT / name).read_text("utf-8").splitlines(), pattern):
                faults.append(f"{name}: nothing matches the 'Grows:' pattern {pattern}")
    if faults:
        sys.exit("\n".join(sorted(faults)))


def own_files_at(messages: list[str], number: int) -> dict[str, str]:
    """Return the text of each of our files, as the patch of that number leaves it."""
    past, future = "".join(messages[:number + 1]), "".join(messages[number + 1:])
    files_to_come, parts_to_come = set(ADDS.findall(future)), GROWS.findall(future)
    return {name: so_far(name, (ROOT / name).read_text("utf-8"), files_to_come,
                         [pattern for path, pattern in parts_to_come if path == name])
            for name in ADDS.findall(past)}


@functools.cache
def index_entry(name: str, text: str) -> str:
    mode = "100755" if (ROOT / name).stat().st_mode & 0o100 else "100644"
    return f"{mode} {git('hash-object', '-w', '--stdin', text=text).strip()}\t{name}\n"


def commit_series(identity: dict[str, str]) -> str:
    """Commit each patch of the work tree with its share of our files, and return the last."""
    patches = git("rev-list", "--reverse", "base..").split()
    messages = [git("log", "-1", "--format=%B", patch) for patch in patches]
    verify_adds(messages)
    commit = "base"
    with tempfile.TemporaryDirectory() as scratch:
        index = f"{scratch}/index"
        for number, (patch, message) in enumerate(zip(patches, messages)):
            entries = "".join(starmap(index_entry, own_files_at(messages, number).items()))
            git("read-tree", patch, GIT_INDEX_FILE=index)
            git("update-index", "--index-info", text=entries, GIT_INDEX_FILE=index)
            tree = git("write-tree", GIT_INDEX_FILE=index).strip()
            text = f"{GROWS.sub('', ADDS.sub('', message)).strip()}\n\nAssisted-by: LLM\n"
            commit = git("commit-tree", "--no-gpg-sign", "-p", commit, tree, text=text, cwd=TREE,
                         **identity).strip()
    return commit


def figures() -> str:
    """Return the tables of docs/benchmarks.md under their headings, as plain text."""
    page = (ROOT / "docs" / "benchmarks.md").read_text("utf-8").replace("`", "").replace("**", "")
    blocks, heading = [], ""
    for title, table in re.findall(r"(?m)^#+ (.*)|((?:^\|.*\n)+)", page):
        if title:
            heading = f"{title}:\n\n"
            continue
        rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]
        del rows[1]
        widths = [max(map(len, column)) for column in zip(*rows)]
        blocks.append(heading + "\n".join(
            "  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
        heading = ""
    return "\n\n".join(blocks)


def write(directory: Path) -> None:
    identity = author()
    last = commit_series(identity)
    for old in directory.glob("[0-9][0-9][0-9][0-9]-*.patch"):
        old.unlink()
    cover, *patches = map(Path, git(
        "format-patch", "--cover-letter", "--numbered", "--no-signature", "--no-base",
        "--suffix=.patch", "-o", str(directory), f"base..{last}", cwd=TREE,
        **identity).splitlines())
    subject, blurb = (ROOT / "patches" / "cover-letter").read_text("utf-8").split("\n\n", 1)
    # Not a .patch, which 'git am' would stop at.
    cover.with_suffix(".txt").write_text(
        cover.read_text("utf-8").replace("*** SUBJECT HERE ***", subject).replace(
            "*** BLURB HERE ***", blurb.strip().replace("@FIGURES@", figures())), "utf-8")
    cover.unlink()
    (directory / "series").write_text("".join(f"{patch.name}\n" for patch in patches), "utf-8")
    print(f"  SERIES  {len(patches)} patches and a cover letter in {directory}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write(Path(sys.argv[1]).resolve())
