#!/usr/bin/env python3
"""Follows a page of the manual in the current directory: runs its commands, and checks what it says they print.

A block fenced as `sh` is run by bash, and must exit with 0, or with N if its fence reads `sh exit=N`. A block fenced
as `text` is part of what the last commands printed. Each of its lines must be in their output, in order, though
figures and the folding of lines may differ, and `...` stands for anything. An indented block is not run.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

BLOCK = re.compile(r"^```(sh|text)(?: exit=(\d+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A figure's size chooses its unit, and whether it has commas.
FIGURE = re.compile(r"\d+(?:[,.]\d+)*(?:m\b| (?:[mµn]?s|[KMG]iB)\b)?")


def shape(text: str) -> str:
    return FIGURE.sub("#", " ".join(text.split()))


def first_missing(shown: str, printed: str) -> str | None:
    rest = shape(printed)
    for piece in filter(str.strip, re.split(r"\n|\.\.\.", shown)):
        _, found, rest = rest.partition(shape(piece))
        if not found:
            return piece.strip()
    return None


def follow(page: Path, replace: Iterable = (), varies: str = "", before: Callable = lambda _: None):
    """Prints the commands and their output, and exits at a mismatch. BEFORE sees each block before it runs."""
    text = page.read_text()
    for old, new in replace:
        if old not in text:
            sys.exit(f"{page.name} does not have: {old}")
        text = text.replace(old, new)
    printed = None
    for kind, code, body in BLOCK.findall(text):
        if kind == "sh":
            before(body)
            command = ["bash", "-e", "-o", "pipefail", "-c", body]
            done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            printed = done.stdout
            print(body + printed, flush=True)
            if done.returncode != int(code or 0):
                sys.exit(f"{page.name}: the commands above exited with {done.returncode}, not {code or 0}")
        elif missing := first_missing(re.sub(varies, "...", body) if varies else body, printed or ""):
            sys.exit(f"{page.name}: the commands above did not print: {missing}")
    if printed is None:
        sys.exit(f"{page.name} has no commands")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument(
        "--replace",
        nargs=2,
        action="append",
        default=[],
        metavar=("OLD", "NEW"),
        help="alters the page first",
    )
    parser.add_argument(
        "--varies", metavar="PATTERN", help="shown output that depends on the machine, and is not checked"
    )
    follow(**vars(parser.parse_args()))
