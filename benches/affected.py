"""Checks `cargo gbt affected` against what seeded edits of published crates really break.

Each edit is made on a fresh checkout of a crate whose tests were recorded once. Plain `cargo test` then says
which tests fail. Edits that do not compile, hang, or break no test are passed over.

    python3 benches/affected.py [--edits 10] [--seed 1] [--doctests] [CRATE ...]
"""

import argparse
import json
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from common import CORPUS, fetch, gbt, header, row, run

REPLACEMENTS = [
    (r" == ", " != "),
    (r" != ", " == "),
    (r" < ", " >= "),
    (r" > ", " <= "),
    (r" && ", " || "),
    (r" \+ ", " - "),
    (r" \* ", " + "),
    (r"\btrue\b", "false"),
    (r"\bfalse\b", "true"),
    (r"(?<![\w.'])([1-9]\d*)(?![\w.'])", r"1\1"),
    (r'(?<=[( ])"(\w[\w ]*)"', r'"\1!"'),
]
SECONDS_FOR_TESTS = 60
TIMED_OUT = 124


@dataclass(frozen=True)
class Edit:
    file: Path
    line: int
    text: str


def edits(folder: Path) -> Iterator[Edit]:
    """Every replacement on every line of code: in functions, constants, macros and tests alike."""
    for file in sorted(folder.glob("src/**/*.rs")):
        lines = file.read_text().splitlines(keepends=True)
        for index, line in enumerate(lines):
            for pattern, replacement in REPLACEMENTS:
                edited = re.sub(pattern, replacement, line, count=1)
                if edited != line and not line.lstrip().startswith(("//", "#")):
                    # A line on top moves everything else, which must select nothing by itself.
                    yield Edit(file, index + 1, "".join(["// Moved.\n", *lines[:index], edited, *lines[index + 1 :]]))


def failing(folder: Path, flags: list[str]) -> set[str]:
    tested = run(["timeout", str(SECONDS_FOR_TESTS), "cargo", "test", "--no-fail-fast", *flags], folder, ok=None)
    names = re.findall(r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. FAILED$", tested.stdout, re.M)
    return set() if tested.code == TIMED_OUT else set(names)


def check(name: str, parent: Path, options: argparse.Namespace) -> int:
    """Prints a row for each edit of one crate, and returns how many failing tests were not selected."""
    folder = fetch(name, parent)
    flags = [*([] if options.doctests else ["--tests"]), *CORPUS[name].test_arguments]
    recorded = len(json.loads(run([gbt(), "test", "--json", *flags], folder).stdout)["tests"])
    (folder / ".gitignore").write_text("target\n")
    for command in ["init -q", "add .", "-c user.name=gbt -c user.email=gbt@example.com commit -qm start"]:
        run(["git", *command.split()], folder)
    candidates = list(edits(folder))
    random.Random(options.seed).shuffle(candidates)
    done = missed = 0
    for edit in candidates:
        edit.file.write_text(edit.text)
        if failed := failing(folder, flags):
            selected = set(run([gbt(), "affected", "--since", "HEAD"], folder).stdout.splitlines())
            place = f"{edit.file.relative_to(folder)}:{edit.line}"
            row(name, place, len(failed), len(selected), recorded, ", ".join(sorted(failed - selected)) or "none")
            done, missed = done + 1, missed + len(failed - selected)
        run(["git", "checkout", "-q", "."], folder)
        if done == options.edits:
            break
    return missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("crates", nargs="*", default=["semver", "strsim", "glob"])
    parser.add_argument("--edits", type=int, default=10, help="for each crate")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--doctests", action="store_true", help="run them too, which is slow")
    options = parser.parse_args()
    header("Crate", "Edit", "Failed", "Selected", "Tests", "Failed and not selected")
    with tempfile.TemporaryDirectory() as parent:
        missed = sum(check(name, Path(parent), options) for name in options.crates)
    sys.exit(f"{missed} failing tests were not selected" if missed else 0)


if __name__ == "__main__":
    main()
