"""Edits of the kinds that people make between two runs, most of which leave the tests passing."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from common import gbt, run
from edit_kinds import CODE, KINDS, TESTS, Edit, Kind, found, replacing
from mutation_common import edited

# The head of a function that is no test, to the brace that ends its line.
HEAD = r"^(?<!#\[test\]\n)( *)(?:pub\S* )?(?:unsafe )?fn \w+[^{;]*\{\n"
TEST_HEAD = r"^( *)#\[test\]\n *fn (\w+)\(\) \{\n"
TEST = TEST_HEAD + r"((?:.*\n)*?\1\}\n)"
STATEMENT = r"\g<0>\1    let _edited = 1 + 1;\n"


def in_product(kind: Kind) -> Kind:
    """Those edits of `kind` that are above a file's module of tests."""

    def edits(folder: Path) -> Iterator[Edit]:
        ends = {file: re.search(r"#\[cfg\(test\)\]\s*mod \w+ \{", file.read_text()) for file in found(folder, CODE)}
        for edit in kind(folder):
            (file,), line = edit.files, int(edit.place.rpartition(":")[2])
            end = ends[file]
            if "test" not in file.name and (not end or line <= end.string.count("\n", 0, end.start())):
                yield edit

    return edits


def survivors(folder: Path) -> Iterator[Edit]:
    """The surviving mutants in the store, really made. They change what the code does, and no test notices."""
    report = json.loads(run([gbt(), "report", "--json"], folder, ok=None).stdout or "{}")
    for mutant in report.get("mutants", []):
        if mutant["status"] == "survived":
            file = folder / mutant["file"]
            yield Edit(f"{mutant['file']}:{mutant['line']}", {file: edited(file.read_bytes(), mutant).decode()})


FUNCTION_EDIT = in_product(replacing(CODE, HEAD, STATEMENT, ""))
TEST_EDIT = replacing(f"{CODE} {TESTS}", TEST_HEAD, STATEMENT, "")

PASSING: dict[str, Kind] = {
    "new statement": FUNCTION_EDIT,
    "survivor made": survivors,
    "statement in a test": TEST_EDIT,
    "assertion removed": replacing(f"{CODE} {TESTS}", r"^ +assert\w*!\(.*\);\n", ""),
    "test emptied": replacing(f"{CODE} {TESTS}", TEST, r"\1#[test]\n\1fn \2() {}\n", ""),
    "test removed": replacing(f"{CODE} {TESTS}", TEST, "", ""),
    "test copied": replacing(f"{CODE} {TESTS}", TEST, r"\g<0>\1#[test]\n\1fn \2_again() {\n\3", ""),
}


def draw(folder: Path, chance: random.Random, kinds: dict[str, Kind]) -> tuple[str, Edit]:
    """An edit of one of `kinds`, each of which is as likely."""
    for name in chance.sample(list(kinds), len(kinds)):
        if edits := list(kinds[name](folder)):
            return name, chance.choice(edits)
    raise ValueError(f"no edit fits {folder}")


def draw_any(folder: Path, chance: random.Random) -> tuple[str, Edit]:
    """Two times in three an edit of the kinds above, and else any that `edits.py` makes."""
    return draw(folder, chance, chance.choice([PASSING, PASSING, KINDS]))


def apply(edit: Edit) -> Edit:
    """Makes `edit`, and gives the one that takes it back."""
    before = {file: file.read_text() if file.exists() else None for file in edit.files}
    for file, text in edit.files.items():
        file.parent.mkdir(exist_ok=True)
        file.unlink(missing_ok=True) if text is None else file.write_text(text)
    return Edit(edit.place, before)


def commit(folder: Path) -> None:
    """Puts `folder` under git, if need be, and commits all of it."""
    (folder / ".gitignore").write_text("target\nlcov.info\n")
    for command in ["init -q", "add -A", "-c user.name=gbt -c user.email=gbt@example.com commit -q --allow-empty -m edit"]:
        run(["git", *command.split()], folder)
