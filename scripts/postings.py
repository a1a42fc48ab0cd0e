# SPDX-License-Identifier: GPL-2.0
"""Read the work tree's patches as postings, and work out our files' text after each patch."""
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from growth import before_growth, without_files
from patches import PATCHES, ROOT, git, own_files
from uses import in_use, symbols_of, without_unused, words_in

TRAILER = re.compile(r"(?m)^(Posting|Adds|Grows): *(.+)\n")
PATCHES_MAX = 15


@dataclass
class Patch:
    """A commit of the work tree. `files` are ours, as the patch leaves them."""
    commit: str
    message: str
    files: dict[str, str] = field(default_factory=dict)

    def trailers(self, kind: str) -> list[str]:
        return [value for key, value in TRAILER.findall(self.message) if key == kind]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    def upstream_words(self) -> frozenset[str]:
        """Return the words that the series has put in upstream's C files so far."""
        diff = git("diff-tree", "-pU0", "base", self.commit, "--", "*.[ch]", "*.cpp")
        return words_in("".join(re.findall(r"(?m)^\+(?!\+\+ )(.*\n)", diff)))


@dataclass
class Posting:
    """Patches that are mailed together. `needs` are in the order in which they apply."""
    folder: str
    needs: list[str]
    is_rfc: bool
    letter: str
    patches: list[Patch] = field(default_factory=list)


def read_posting(name: str, earlier: list[Posting]) -> Posting:
    head, letter = (PATCHES / "postings" / name).read_text("utf-8").split("\n\n", 1)
    fields = dict(re.findall(r"(?m)^(\w+): *(.*)", head))
    by_name = {posting.folder.partition("-")[2]: posting for posting in earlier}
    needs: set[str] = set()
    for need in fields["Needs"].split():
        if need not in by_name:
            sys.exit(f"patches/postings/{name}: no earlier posting is called {need}")
        needs.update(by_name[need].needs, [by_name[need].folder])
    return Posting(f"{len(earlier) + 1:02}-{name}", sorted(needs), fields.get("Kind") == "RFC",
                   letter)


def verify_adds(patches: list[Patch]) -> None:
    named = Counter(name for patch in patches for name in patch.trailers("Adds"))
    ours = {str(path) for path in own_files()}
    faults = [f"{name}: named by {named[name]} 'Adds:' lines" for name in ours if named[name] != 1]
    faults += [f"{name}: in an 'Adds:' line, but not a file" for name in named.keys() - ours]
    if faults:
        sys.exit("\n".join(sorted(faults)))


def share_files_out(patches: list[Patch]) -> Iterator[str]:
    """Go back from the last patch, and undo the 'Adds:' and 'Grows:' of each. Yield faults."""
    files = {str(path): (ROOT / path).read_text("utf-8") for path in own_files()}
    for patch in reversed(patches):
        patch.files = files
        added = set(patch.trailers("Adds"))
        files = {name: without_files(name, text, added) for name, text in files.items()
                 if name not in added}
        for name, rule in (line.split(" ", 1) for line in patch.trailers("Grows")):
            if name not in files or before_growth(name, files[name], rule) == files[name]:
                yield f"{patch.subject}: no earlier patch has what this claims: {name} {rule}"
            else:
                files[name] = before_growth(name, files[name], rule)


def hold_unused_back(posting: Posting, is_last: bool) -> Iterator[str]:
    """Leave code out until a patch uses it, or adds its file for a later one here. Yield faults."""
    last = posting.patches[-1]
    used_at_end = in_use(last.files, last.upstream_words())
    offered: set[str] = set()
    for name, text in last.files.items() if is_last else ():
        yield from (f"{name}: nothing uses {word}" for _, word in symbols_of(name, text) -
                    used_at_end)

    for patch in posting.patches:
        for name in patch.trailers("Adds"):
            symbols = symbols_of(name, patch.files[name])
            offered |= {word for file, word in symbols & used_at_end if not file}
            if symbols and not symbols & used_at_end:
                yield f"{name}: nothing in the posting {posting.folder} uses it"
        used = in_use(patch.files, patch.upstream_words() | offered)
        patch.files = {name: without_unused(name, text, used) for name, text in patch.files.items()}


def read_postings() -> list[Posting]:
    log = git("log", "--reverse", "-z", "--format=%H%n%B", "base..")
    patches = [Patch(commit, message) for commit, message in re.findall(r"(\w+)\n([^\0]*)\0", log)]
    verify_adds(patches)
    faults = list(share_files_out(patches))

    postings: list[Posting] = []
    for patch in patches:
        for name in patch.trailers("Posting"):
            postings.append(read_posting(name, postings))
        postings[-1].patches.append(patch)
    for posting in postings:
        faults += hold_unused_back(posting, is_last=posting is postings[-1])
        if len(posting.patches) > PATCHES_MAX:
            faults.append(f"{posting.folder}: {len(posting.patches)} patches, of {PATCHES_MAX}")
    if faults:
        sys.exit("\n".join(faults))
    return postings
