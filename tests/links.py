#!/usr/bin/env python3
"""links.py DIR: lists the broken links of DIR/README.md and DIR/docs/*.md, and the pages that none leads to."""

import re
import sys
from collections import Counter
from pathlib import Path

FENCED = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"`[^`\n]*`")
LINK = re.compile(r"\]\((?![a-z]+:)([^)#\s]*)(?:#([^)\s]*))?\)")


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def anchors(page: Path) -> set[str]:
    """Those that GitHub makes of the page's headings. It numbers the repeats."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"\]\([^)]*\)", "", prose(page)), re.MULTILINE)
    names = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{repeat}" if repeat else name for name in names for repeat in range(names[name])}


def faults(root: Path):
    pages = sorted(root.glob("docs/*.md"))
    reached = set()
    for page in [root / "README.md", *pages]:
        for path, anchor in LINK.findall(CODE.sub("", prose(page))):
            target = (page.parent / path).resolve() if path else page
            if not target.exists():
                yield f"{page.relative_to(root)}: there is no {path}"
            elif anchor and anchor not in anchors(target):
                yield f"{page.relative_to(root)}: {target.name} has no heading for #{anchor}"
            if target != page:
                reached.add(target)
    yield from (
        f"{page.relative_to(root)}: no other page links to it" for page in pages if page not in reached
    )


found = list(faults(Path(sys.argv[1]).resolve()))
sys.exit("\n".join(found) or 0)
