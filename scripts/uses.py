# SPDX-License-Identifier: GPL-2.0
"""Find out which functions, variables, structs and macros of our C files are in use.

This reads text that is laid out in the kernel's style, for all configurations at once.
"""
import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from growth import COMMENT, statement_at, without

NO_CODE = re.compile(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'', re.DOTALL)
# A macro, a struct, the word after a nameless struct, or that before parameters, size or value.
DEFINED = re.compile(r"#define (\w+)|(?:struct|union) (\w+) \{|static[\w ]* struct \{[^}]*\} (\w+)|"
                     r"(?!enum \w* ?\{|typedef|[A-Z_]+\(|_Static)[^{=;]*?\b"
                     r"(?!__printf|__aligned|__attribute)(\w+)(?:\(|\[| =|;)")
# The file is "" for what other files can see.
Symbol = tuple[str, str]


class Item(NamedTuple):
    symbol: Symbol
    lines: range
    words: frozenset[str]


def words_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[A-Za-z_]\w*", NO_CODE.sub(" ", text)))


def is_product(name: str) -> bool:
    """Tests and BPF programs are mailed whole, and all that they name is in use."""
    return name.endswith((".c", ".h")) and not re.search(r"/(tests|bpf_skel|feature)/", name)


@functools.cache
def items_of(name: str, text: str) -> tuple[list[Item], frozenset[str]]:
    """Return the definitions and declarations of a file, and the words of its other lines."""
    lines, items, rest, number = text.splitlines(keepends=True), [], "", 0
    while number < len(lines):
        line, span = lines[number], range(number, number + 1)
        match = None
        if is_product(name) and re.match(r"\w|#define", line) and not COMMENT.match(line):
            span = statement_at(lines, number)
            match = DEFINED.match("".join(lines[number:span.stop]))
        code = "".join(lines[number:span.stop])
        if match and not re.fullmatch(r"(struct|union|enum) \w+;\n", code):
            is_local = name.endswith(".c") and (not match[4] or line.startswith("static"))
            items.append(Item((name if is_local else "", match[match.lastindex or 0]), span,
                              words_in(code)))
        else:
            rest += code
        number = span.stop
    return items, words_in(rest)


def in_use(files: dict[str, str], outside: Iterable[str]) -> set[Symbol]:
    """Return all that the files define and that is reached from the words outside them."""
    mentions: dict[Symbol, list[tuple[str, frozenset[str]]]] = defaultdict(list)
    waiting, in_headers = [("", frozenset(outside))], set()
    for name, text in files.items():
        if name.endswith((".c", ".h")):
            items, rest = items_of(name, text)
            waiting.append((name, rest))
            for item in items:
                mentions[item.symbol].append((name, item.words))
                if name.endswith(".h"):
                    in_headers.add(item.symbol)
    # What no header of ours declares is declared, and called, by upstream.
    waiting.append(("", frozenset(word for file, word in mentions.keys() - in_headers if not file)))

    used: set[Symbol] = set()
    while waiting:
        name, words = waiting.pop()
        for word in words:
            symbol = (name, word) if (name, word) in mentions else ("", word)
            if symbol in mentions and symbol not in used:
                used.add(symbol)
                waiting += mentions[symbol]
    return used


def symbols_of(name: str, text: str) -> set[Symbol]:
    return {item.symbol for item in items_of(name, text)[0]} if is_product(name) else set()


def without_unused(name: str, text: str, used: set[Symbol]) -> str:
    if symbols_of(name, text) <= used:
        return text
    return without(text.splitlines(keepends=True),
                   {number for item in items_of(name, text)[0] if item.symbol not in used
                    for number in item.lines})
