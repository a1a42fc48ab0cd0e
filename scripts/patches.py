#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Keep patches/ and the commits of build/linux in step.

apply   make one commit of each patch, and link our own files into the tree
export  fold fixup! commits in, and write the commits back to patches/

Both leave unchanged files untouched, so that make rebuilds only what it must.
"""
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PATCHES = ROOT / "patches"
TREE = ROOT / "build" / "linux"
STAMP = TREE / ".git" / "stitch-stamp"
# The work tree's commits are never published, so they need no real author.
IDENTITY = {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER")
            for field, value in (("NAME", "perf stitch"), ("EMAIL", ""))}


def git(*args: str, text: str = "", cwd: Path = TREE, **env: str) -> str:
    return subprocess.run(["git", *args], cwd=cwd, input=text, stdout=subprocess.PIPE, check=True,
                          encoding="utf-8", env={**os.environ, **IDENTITY, **env}).stdout


def series() -> list[Path]:
    return [PATCHES / name for name in (PATCHES / "series").read_text("utf-8").split()]


def split(patch: Path) -> tuple[str, str]:
    """Return a patch's commit message and its diff."""
    message, _, diff = patch.read_text("utf-8").partition("\n---\n")
    return message.removeprefix("Subject: [PATCH] ") + "\n", diff


def own_files() -> list[Path]:
    return sorted(path.relative_to(ROOT) for path in (ROOT / "tools").rglob("*")
                  if path.is_file() and "__pycache__" not in path.parts)


def digest() -> str:
    return hashlib.sha256(b"".join(patch.read_bytes() for patch in series())).hexdigest()


def head() -> str:
    return git("rev-parse", "HEAD").strip()


def last_sync() -> list[str]:
    """Return the digest of patches/ and the tree's HEAD from when they last agreed."""
    return STAMP.read_text("utf-8").split() if STAMP.exists() else ["", head()]


def commit_patches() -> str:
    commit = "base"
    with tempfile.TemporaryDirectory() as scratch:
        index = f"{scratch}/index"
        git("read-tree", "base", GIT_INDEX_FILE=index)
        for patch in series():
            message, diff = split(patch)
            try:
                # Point releases move the context about.
                git("apply", "--cached", "--allow-empty", "--whitespace=nowarn", "-C1",
                    text=diff, GIT_INDEX_FILE=index)
            except subprocess.CalledProcessError:
                sys.exit(f"patches/{patch.name} does not apply; see docs/contributing.md")
            tree = git("write-tree", GIT_INDEX_FILE=index).strip()
            commit = git("commit-tree", "--no-gpg-sign", "-p", commit, tree, text=message).strip()
    return commit


def link_own_files() -> None:
    exclude = TREE / ".git" / "info" / "exclude"
    linked = {line[1:] for line in exclude.read_text("utf-8").splitlines()
              if line.startswith("/")} if exclude.exists() else set()
    wanted = {str(path) for path in own_files()}
    for name in linked - wanted:
        (TREE / name).unlink(missing_ok=True)
    for name in wanted:
        link = TREE / name
        if link.is_symlink():
            continue
        if link.exists():
            sys.exit(f"{name} is both ours and a file in build/linux")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(os.path.relpath(ROOT / name, link.parent))
    exclude.parent.mkdir(exist_ok=True)
    exclude.write_text("".join(f"/{name}\n" for name in sorted(wanted)), "utf-8")


def apply() -> None:
    old_digest, old_head = last_sync()
    if digest() != old_digest:
        if head() != old_head or git("status", "--porcelain", "--untracked-files=no"):
            sys.exit("Both patches/ and build/linux have changed; see docs/contributing.md")
        git("reset", "-q", "--hard", commit_patches())
        STAMP.write_text(f"{digest()} {head()}", "utf-8")
    link_own_files()


def squash_fixups() -> None:
    if not re.search(r"(?m)^(fixup|amend)! ", git("log", "--format=%s", "base..")):
        return
    with tempfile.TemporaryDirectory() as scratch:
        git("worktree", "add", "-q", "--detach", scratch)
        try:
            git("rebase", "-qi", "--autosquash", "--empty=keep", "base", cwd=Path(scratch),
                GIT_SEQUENCE_EDITOR="true", GIT_EDITOR="true")
            git("reset", "--soft", git("rev-parse", "HEAD", cwd=Path(scratch)).strip())
        except subprocess.CalledProcessError:
            sys.exit("A fixup conflicts: run 'git rebase -i --autosquash base' in build/linux")
        finally:
            git("worktree", "remove", "--force", scratch)


def substance(patch: str) -> list[str]:
    """Return the lines of a patch, less the positions that its neighbours shift."""
    return [line for line in patch.splitlines() if not line.startswith("@@ ")]


def export() -> None:
    if digest() != last_sync()[0]:
        sys.exit("patches/ has changed since build/linux was made; see docs/contributing.md")
    squash_fixups()
    old, new = series(), []
    for commit in git("rev-list", "--reverse", "base..").split():
        name, message = git("log", "-1", "--format=%f%n%B", commit).split("\n", 1)
        diff = re.sub(r"(?m)^index .*\n", "", git("diff-tree", "-p", f"{commit}^", commit))
        text = f"Subject: [PATCH] {message.strip()}\n---\n{diff}"
        patch = PATCHES / f"{name.lower()}.patch"
        if not patch.exists() or substance(patch.read_text("utf-8")) != substance(text):
            patch.write_text(text, "utf-8")
            print(f"  WRITE   patches/{patch.name}")
        new.append(patch)
    for patch in set(old) - set(new):
        patch.unlink()
    (PATCHES / "series").write_text("".join(f"{patch.name}\n" for patch in new), "utf-8")
    STAMP.write_text(f"{digest()} {head()}", "utf-8")
    if git("status", "--porcelain", "--untracked-files=no"):
        print("Uncommitted changes in build/linux were not exported.", file=sys.stderr)


if __name__ == "__main__":
    COMMANDS = {"apply": apply, "export": export}
    if len(sys.argv) != 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    COMMANDS[sys.argv[1]]()
