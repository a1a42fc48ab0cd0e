#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Write the series as it is mailed, with our files folded in: whole, and as postings.

usage: series.py DIRECTORY
"""
import functools
import getpass
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from itertools import starmap
from pathlib import Path

from patches import PATCHES, ROOT, TREE, git
from postings import TRAILER, Patch, Posting, read_postings

ADDED_LINES_MAX = 1000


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


@functools.cache
def index_entry(name: str, text: str) -> str:
    mode = "100755" if (ROOT / name).stat().st_mode & 0o100 else "100644"
    return f"{mode} {git('hash-object', '-w', '--stdin', text=text).strip()}\t{name}\n"


def commit_patch(patch: Patch, parent: str, identity: dict[str, str]) -> str:
    """Commit a patch of the work tree together with its share of our files."""
    with tempfile.TemporaryDirectory() as scratch:
        index = f"{scratch}/index"
        git("read-tree", patch.commit, GIT_INDEX_FILE=index)
        git("update-index", "--index-info", text="".join(starmap(index_entry, patch.files.items())),
            GIT_INDEX_FILE=index)
        tree = git("write-tree", GIT_INDEX_FILE=index).strip()
    text = f"{TRAILER.sub('', patch.message).strip()}\n\nAssisted-by: LLM\n"
    return git("commit-tree", "--no-gpg-sign", "-p", parent, tree, text=text, cwd=TREE,
               **identity).strip()


def verify_sizes(last: str) -> None:
    log = git("log", "--format=%s", "--shortstat", f"base..{last}")
    faults = [f"{subject}: adds {added} lines, of {ADDED_LINES_MAX}"
              for subject, added in re.findall(r"(.+)\n\n.* (\d+) insertion", log)
              if int(added) > ADDED_LINES_MAX]
    if faults:
        sys.exit("\n".join(faults))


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


def mail(directory: Path, commits: str, prefix: str, letter: str, identity: dict[str, str]) -> None:
    """Write a range of commits, their cover letter, and a 'series' file for quilt."""
    cover, *patches = map(Path, git(
        "-c", "format.signOff=false", "format-patch", "--cover-letter", "--numbered",
        "--no-signature", "--no-base",
        f"--subject-prefix={prefix}", "--suffix=.patch", "-o", str(directory), commits,
        cwd=TREE, **identity).splitlines())
    subject, blurb = letter.strip().split("\n\n", 1)
    # Not a .patch, which 'git am' would stop at.
    cover.with_suffix(".txt").write_text(
        cover.read_text("utf-8").replace("*** SUBJECT HERE ***", subject).replace(
            "*** BLURB HERE ***", blurb), "utf-8")
    cover.unlink()
    (directory / "series").write_text("".join(f"{patch.name}\n" for patch in patches), "utf-8")


def listing(postings: list[Posting]) -> str:
    return "\n".join("  " + posting.letter.partition("\n")[0] for posting in postings)


def write(directory: Path) -> None:
    identity, postings, last = author(), read_postings(), "base"
    letter, origin = (PATCHES / "cover-letter").read_text("utf-8").rsplit("\n\n", 1)
    shutil.rmtree(directory / "postings", ignore_errors=True)
    for old in directory.glob("[0-9][0-9][0-9][0-9]-*.patch"):
        old.unlink()

    for posting in postings:
        start, folder = last, directory / "postings" / posting.folder
        for patch in posting.patches:
            last = commit_patch(patch, last, identity)
        needed = [other for other in postings if other.folder in posting.needs]
        basis = f"It builds on:\n\n{listing(needed)}" if needed else "It needs no other posting."
        mail(folder, f"{start}..{last}", "RFC PATCH" if posting.is_rfc else "PATCH",
             f"{posting.letter}\n{basis}\n\n{origin}", identity)
        (folder / "needs").write_text("".join(f"{name}\n" for name in posting.needs), "utf-8")

    letter = letter.replace("@POSTINGS@", listing(postings)).replace("@FIGURES@", figures())
    mail(directory, f"base..{last}", "PATCH", f"{letter}\n\n{origin}", identity)
    verify_sizes(last)
    print(f"  SERIES  {sum(len(posting.patches) for posting in postings)} patches in {directory},"
          f" and as {len(postings)} postings")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write(Path(sys.argv[1]).resolve())
