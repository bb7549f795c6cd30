#!/usr/bin/env python3
"""hints.py SEATRIAL DIR: lists each sentence in the C files under DIR that names an option which its reader lacks.

Most of the code serves several commands, and a run's hints are shown again by `resume` and `report`. So a sentence
must name the command together with the option, as in `seatrial run --only`, unless its file is listed here.
"""

import re
import subprocess
import sys
from pathlib import Path

# The files whose sentences reach only the users of some commands. The longest prefix counts.
READERS = {
    "cli/": None,  # the command that the file is named after
    "cli/common/output.c": ["report", "compare", "history"],
    "hepscore/": ["hep-score"],
    "provision/": ["provision"],
    "check/saved/": ["check"],
    "report/check-": ["check"],
    "run/import": ["import"],
    "run/home.c": ["resume"],
    "image/build/": ["image"],
    "suite/overrides.c": ["run"],
    "suite/commands.c": ["run"],
    "model/tags.c": ["run", "report", "import", "hep-score"],
    "check/check.c": ["check"],
}

LITERALS = re.compile(
    r"""/\*.*?\*/|//[^\n]*|'(?:\\.|[^'\\])'|((?:"(?:\\.|[^"\\])*"\s*(?:[A-Z_]+\s*(?="))?)+)""", re.S
)
OPTION = re.compile(r"(?<![\w/=%.-])(--[a-z][a-z-]*[a-z]|-[a-zA-Z])(?![\w-])")
QUOTED = re.compile(r"`[^`]*`|(?<!\w)'[^']*'(?!\w)")
SCRIPT = re.compile(r"\$[{(\d@]|\bexec |\\n")
# Another program with its options, and an option that is spoken of because it was given.
NOT_ADVICE = re.compile(
    r"(kubectl|kube|sinfo|ulimit|iperf3|ib_write_bw|bash|docker:|stress-ng's) ?[^;]*|-o \w+=|--[a-z-]+([:=]| left| made)"
)


def options_of(seatrial):
    page = subprocess.run([seatrial, "--manual", "man"], capture_output=True, text=True, check=True).stdout
    options = {}
    for section in page.replace("\\-", "-").split("\n.SS seatrial ")[1:]:
        options.setdefault(section.split()[0], {"--help"}).update(re.findall(r"\\fB(-[\w-]+)\\fR", section))
    return options


def sentences(path):
    text = path.read_text()
    for match in LITERALS.finditer(text):
        sentence = "".join(re.findall(r'"((?:\\.|[^"\\])*)"', match[1] or ""))
        statement = text[text.rfind(";", 0, match.start()) : match.start()]
        is_prose = len(re.findall(r"(?<![\w-])[a-z]{2,}(?=[ ,;:]|$)", sentence)) >= 2 and not SCRIPT.search(
            sentence
        )
        if is_prose and "offsetof" not in statement:  # a row of a table describes its own key or option
            yield text.count("\n", 0, match.start()) + 1, sentence


def faults(sentence, readers, options):
    named = [
        (command, rest)
        for command, rest in re.findall(r"seatrial ([a-z-]+)([^`';]*)", sentence)
        if command in options
    ]
    for command, rest in named:
        yield from (
            f"{command} has no {each}" for each in OPTION.findall(rest) if each not in options[command]
        )
    bare = NOT_ADVICE.sub("", QUOTED.sub("", re.sub(r"seatrial [a-z-]+[^`';]*", "seatrial", sentence)))
    for option in set(OPTION.findall(bare)) & set().union(*options.values()):
        lacking = [each for each in readers or options if option not in options[each]]
        if lacking and not any(option in options[command] for command, _ in named):
            yield f"{option} without its command"


def main(seatrial, folder):
    options = options_of(seatrial)
    for path in sorted(Path(folder).rglob("*.[ch]")):
        name = str(path.relative_to(folder))
        prefix = max((each for each in READERS if name.startswith(each)), key=len, default=None)
        readers = READERS.get(prefix, [])
        if name == "cli/hep-score.c":  # its options differ between the releases that it follows
            continue
        if readers is None:
            readers = [each for each in options if path.stem.startswith(each)]
        for line, sentence in sentences(path):
            for fault in dict.fromkeys(faults(sentence, readers, options)):
                print(f"{name}:{line}: {fault}: {sentence}")


main(*sys.argv[1:])
