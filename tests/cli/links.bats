#!/usr/bin/env bats
# The links of the README and the manual.
load helpers

@test "every link leads to a file and a heading, and some link leads to every page" {
    "$ROOT/tests/links.py" "$ROOT"
}

@test "a missing file, a missing heading and a page that nothing links to are each named" {
    mkdir docs
    echo '[a](docs/a.md#whats-new-in---deep) [b](docs/a.md#absent) [c](docs/c.md) [d](https://example.org)' >README.md
    # shellcheck disable=SC2016 # those are Markdown's backquotes
    echo '## What'\''s new in `--deep`?' >docs/a.md
    echo '[itself](b.md)' >docs/b.md
    exits 1 "$ROOT/tests/links.py" .
    says "a.md has no heading for #absent" "there is no docs/c.md" "docs/b.md: no other page links to it"
    never_says whats-new
    never_says example.org
}
