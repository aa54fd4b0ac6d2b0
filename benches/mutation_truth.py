#!/usr/bin/env python3
"""Checks gbt's verdicts: really edits the source for a sample of mutants, and runs `cargo test`.

The sample takes turns between the kinds of verdict, so that those decided without a run are well represented.
It exits with 1 if any verdict is wrong.
"""

import argparse
import itertools
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from common import CORPUS, fetch, header, row, run
from mutation_common import Mutant, mutate, test_arguments

KINDS = ["killed", "timeout", "unviable", "not_reached", "not_infected", "unknown"]
MEMORY = 2 << 30

# A test that never ends either hangs or runs out of memory, and one mutant can fail one test and hang another.
AGREES = {
    "killed": {"failed", "hung"},
    "timeout": {"failed", "hung"},
    "survived": {"passed"},
    "unviable": {"rejected"},
}


def kind(mutant: Mutant) -> str:
    return str(mutant["reason"] or mutant["status"])


def sample(mutants: list[Mutant], size: int, seed: int) -> list[Mutant]:
    """Timeouts are slow to check, so they get one turn in four."""
    groups: dict[str, list[Mutant]] = defaultdict(list)
    for mutant in random.Random(seed).sample(mutants, len(mutants)):
        groups[kind(mutant)].append(mutant)
    groups["timeout"] = groups["timeout"][: max(1, size // (4 * len(KINDS)))]
    turns = itertools.chain.from_iterable(itertools.zip_longest(*groups.values()))
    return list(itertools.islice(filter(None, turns), size))


def edited(source: bytes, mutant: Mutant) -> bytes:
    """The file with `replacement` in place of the span."""
    lines = source.decode().removeprefix("\ufeff").split("\n")

    def offset(line: int, column: int) -> int:
        return sum(len(it) + 1 for it in lines[: line - 1]) + column - 1

    text = "\n".join(lines)
    start, end = offset(mutant["line"], mutant["column"]), offset(mutant["end_line"], mutant["end_column"])
    return (text[:start] + str(mutant["replacement"]) + text[end:]).encode()


class Checker:
    """Runs plain `cargo test` in one project."""

    def __init__(self, folder: Path, flags: list[str]) -> None:
        self.folder, self.flags = folder, flags
        self.env = {"CARGO_PROFILE_DEV_DEBUG": "false", "CARGO_INCREMENTAL": "1", "RUST_BACKTRACE": "0"}
        self.patience: float | None = None
        self.build()
        start = time.monotonic()
        if self.test() != "passed":
            sys.exit(f"the tests of {folder.name} fail on the original")
        self.patience = 10 + 5 * (time.monotonic() - start)

    def outcome(self, mutant: Mutant) -> str:
        file = self.folder / mutant["file"]
        original = file.read_bytes()
        file.write_bytes(edited(original, mutant))
        try:
            return self.test() if self.build() else "rejected"
        finally:
            file.write_bytes(original)

    def build(self) -> bool:
        return run(["cargo", "test", "--no-run", *self.flags], self.folder, self.env, ok=None).code == 0

    def test(self) -> str:
        process = subprocess.Popen(
            ["cargo", "test", *self.flags, *test_arguments(self.folder.name)],
            cwd=self.folder,
            env={**os.environ, **self.env},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
        )
        try:
            return "passed" if process.wait(self.patience) == 0 else "failed"
        except subprocess.TimeoutExpired:
            return "hung"
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def check(folder: Path, size: int, seed: int, flags: list[str]) -> int:
    """Prints the row of one project, and returns how many of its verdicts are wrong."""
    chosen = sample(mutate(folder, *flags)[1]["mutants"], size, seed)
    checker, wrong = Checker(folder, flags), 0
    for mutant in chosen:
        outcome = checker.outcome(mutant)
        if outcome not in AGREES[mutant["status"]]:
            wrong += 1
            place = f"{folder.name}/{mutant['file']}:{mutant['line']}:{mutant['column']}"
            print(f"{place}: {mutant['description']}: {kind(mutant)}, but {outcome}", file=sys.stderr, flush=True)
    counts = Counter(map(kind, chosen))
    row(folder.name, len(chosen), *(counts[it] for it in KINDS), wrong)
    return wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = ["strsim", "semver", "adler2", "glob"]
    parser.add_argument("projects", nargs="*", default=default, help="corpus crates, or folders to copy")
    parser.add_argument("--sample", type=int, default=80, help="mutants for each project")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--doctests", action="store_true", help="let doctests kill too, which is much slower to check")
    arguments = parser.parse_args()
    header("Project", "Checked", *KINDS, "Wrong")
    wrong = 0
    for project in arguments.projects:
        with tempfile.TemporaryDirectory() as scratch:
            if project in CORPUS:
                folder = fetch(project, Path(scratch))
            else:
                folder = Path(scratch, Path(project).resolve().name)
                shutil.copytree(project, folder, ignore=shutil.ignore_patterns("target"))
            wrong += check(folder, arguments.sample, arguments.seed, [] if arguments.doctests else ["--tests"])
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
