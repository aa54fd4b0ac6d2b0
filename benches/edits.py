#!/usr/bin/env python3
"""Checks `affected --run` and the gates against plain `cargo test`, after seeded edits of many kinds.

The tests and the mutants of a subject are recorded once. Each edit is then made on a clean checkout, and the kinds take
turns. A selection is wrong if it passes where Cargo fails; after one edit in four that Cargo passes, it must pass too.
A gate is wrong if it passes, though Cargo fails or a fresh run gives other figures than the stored one.
"""

import argparse
import itertools
import json
import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from common import REPOSITORY, TIMED_OUT, Command, Measured, fetch, gbt, header, row, run
from edit_kinds import KINDS, Edit

FIXTURE = "awkward"
SUBJECTS = [FIXTURE, "semver", "strsim", "heck@0.5.0", "shlex@2.0.1", "lexopt"]

ENV = {"CARGO_PROFILE_DEV_DEBUG": "0", "CARGO_INCREMENTAL": "1", "RUST_BACKTRACE": "0"}
LIMITED = ["timeout", "--kill-after=5", "40", "prlimit", f"--data={2 << 30}"]
COLUMNS = ["edits", "cargo fails", "selection passes", "selection fails alone", "gates pass", "stale passes"]


def subject(name: str, parent: Path) -> Path:
    if name == FIXTURE:
        return Path(shutil.copytree(REPOSITORY / "tests/fixtures" / name, parent / name, ignore=shutil.ignore_patterns("target")))
    return fetch(name, parent)


def drawn(folder: Path, count: int, seed: int) -> list[tuple[str, Edit]]:
    chance = random.Random(f"{seed} {folder.name}")
    groups = [[(name, edit) for edit in kind(folder)] for name, kind in KINDS.items()]
    for group in groups:
        chance.shuffle(group)
    chance.shuffle(groups)
    turns = itertools.chain.from_iterable(itertools.zip_longest(*groups))
    return list(itertools.islice(filter(None, turns), count))


class Recorded:
    """A subject under git, with its results in the store."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        run(["cargo", "test", "--workspace"], folder, ENV)
        (folder / ".gitignore").write_text("target\n")
        for command in ["init -q", "add .", "-c user.name=gbt -c user.email=gbt@example.com commit -qm start"]:
            run(["git", *command.split()], folder)
        self.figures = self.measure({}, with_mutants=True)
        self.store, self.kept = folder / "target/gbt", folder / "target/recorded"
        shutil.copytree(self.store, self.kept)
        if not all(self.passing_gates()):
            sys.exit(f"a gate on {folder.name} does not pass before any edit")

    def limited(self, command: Command, env: dict[str, str] = {}) -> Measured:
        return run([*LIMITED, *command], self.folder, {**ENV, **env}, ok=None)

    def measure(self, env: dict[str, str], with_mutants: bool) -> tuple[Any, Any]:
        """The totals, and the status of each mutant."""
        run([gbt(), "test", "--workspace", "--no-report"], self.folder, {**ENV, **env}, ok=None)
        if with_mutants:
            run([gbt(), "mutate", "--workspace", "--tests"], self.folder, {**ENV, **env}, ok=None)
        report = json.loads(self.limited([gbt(), "report", "--json"], env).stdout or "{}")
        return report.get("totals"), {mutant["id"]: mutant["status"] for mutant in report.get("mutants", [])}

    def passing_gates(self) -> list[bool]:
        return [self.limited([gbt(), "report", f"--fail-under={kind}=0"]).code == 0 for kind in ("line", "mutation")]

    def check(self, edit: Edit, number: int) -> tuple[list[str], tuple[int, int] | None]:
        """The columns that the edit counts in, and how many of how many tests were selected."""
        for file, text in edit.files.items():
            file.parent.mkdir(exist_ok=True)
            file.unlink() if text is None else file.write_text(text)
        # The gates go first, since Cargo may write its lock file anew.
        coverage, mutants = self.passing_gates()
        judged = self.limited(["cargo", "test", "--workspace"]).code
        counted, selected = ["edits"] + ["cargo fails"] * (judged != 0), None
        if judged != TIMED_OUT and (judged != 0 or number % 4 == 0):
            ran = self.limited([gbt(), "affected", "--run", *["--since=HEAD"] * (number % 3 == 0)])
            counted += ["selection passes"] * (judged != 0 and ran.code == 0)
            counted += ["selection fails alone"] * (judged == 0 and ran.code != 0)
            if match := re.search(r"Affected (\d+) tests?; the recorded run has (\d+)", ran.stderr):
                selected = int(match[1]), int(match[2])
        if coverage or mutants:
            totals, statuses = self.measure({"GBT_DIR": f"target/fresh-{number}"}, with_mutants=mutants)
            differs = coverage and totals != self.figures[0] or mutants and statuses != self.figures[1]
            counted += ["gates pass"] + ["stale passes"] * (judged != 0 or differs)
        run(["git", "checkout", "-q", "."], self.folder)
        run(["git", "clean", "-qfd"], self.folder)
        # `affected --run` has brought it up to date.
        shutil.rmtree(self.store)
        shutil.copytree(self.kept, self.store)
        return counted, selected


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("subjects", nargs="*", default=SUBJECTS, help="the fixture, corpus crates, or NAME@VERSION")
    parser.add_argument("--edits", type=int, default=90, help="for each subject")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    header("Subject", *(column.capitalize() for column in COLUMNS), "Kinds", "Tests selected")
    wrong = 0
    for name in options.subjects:
        with tempfile.TemporaryDirectory() as parent:
            recorded, counts, shares = Recorded(subject(name, Path(parent))), Counter[str](), []
            edits = drawn(recorded.folder, options.edits, options.seed)
            for number, (kind, edit) in enumerate(edits):
                counted, selected = recorded.check(edit, number)
                counts.update(counted)
                shares += [selected] if selected else []
                for fault in {"selection passes", "selection fails alone", "stale passes"}.intersection(counted):
                    wrong += 1
                    print(f"{name}/{edit.place}: {kind}: {fault}", file=sys.stderr, flush=True)
            share = sum(part for part, _ in shares) / max(sum(whole for _, whole in shares), 1)
            row(name, *(counts[column] for column in COLUMNS), len({kind for kind, _ in edits}), f"{share:.0%}")
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
