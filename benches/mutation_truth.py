#!/usr/bin/env python3
"""Checks gbt's verdicts: really edits the source for a sample of mutants, and runs `cargo test`.

In a library the sample takes turns between the kinds of verdict, so that those decided without a run are well
represented. In a project of `projects.py` it is drawn evenly from all mutants, and the edited tests are confined.
So is that of any NAME@VERSION. With `--inside` it holds only mutants in a `const fn` or in the arguments of a macro.
It exits with 1 if any verdict is wrong.
"""

import argparse
import itertools
import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import confinement
from common import CORPUS, fetch, gbt, header, row, run
from mutation_common import Mutant, edited, mutate, test_arguments
from projects import LISTED, POOL, Project, prepare

KINDS = ["killed", "timeout", "unviable", "not_reached", "not_infected", "unknown"]
MEMORY = 2 << 30
ENV = {"CARGO_PROFILE_DEV_DEBUG": "0", "CARGO_INCREMENTAL": "1", "RUST_BACKTRACE": "0"}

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


class Checker:
    """Runs plain `cargo test` in one project."""

    def __init__(self, folder: Path, flags: list[str], test_flags: list[str], is_confined: bool = False) -> None:
        self.folder, self.flags, self.test_flags, self.is_confined = folder, flags, test_flags, is_confined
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
        return run(["cargo", "test", "--no-run", *self.flags], self.folder, ENV, ok=None).code == 0

    def test(self) -> str:
        with tempfile.TemporaryDirectory() as temporary:
            return self.test_with(Path(temporary))

    def test_with(self, temporary: Path) -> str:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
            if self.is_confined:
                confinement.confine([self.folder, temporary])

        process = subprocess.Popen(
            ["cargo", "test", *self.flags, *self.test_flags],
            cwd=self.folder,
            env={**os.environ, **ENV, "TMPDIR": str(temporary)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=limit,
        )
        try:
            return "passed" if process.wait(self.patience) == 0 else "failed"
        except subprocess.TimeoutExpired:
            return "hung"
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def of_library(folder: Path, size: int, seed: int, flags: list[str]) -> tuple[list[Mutant], Checker]:
    return sample(mutate(folder, *flags)[1]["mutants"], size, seed), Checker(folder, flags, test_arguments(folder.name))


def is_inside(folder: Path, mutant: Mutant) -> bool:
    """Whether the text before `mutant` leaves a `const fn` open, or a macro other than those of std."""
    lines = (folder / mutant["file"]).read_text().split("\n")
    before = "\n".join([*lines[: mutant["line"] - 1], lines[mutant["line"] - 1][: mutant["column"] - 1]])
    code = re.sub(r"""//.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", "", before)
    heads = list[str]()
    for bracket in re.finditer(r"([^][(){};]*)([][(){};])", code):
        if bracket[2] in "([{":
            heads.append(bracket[1])
        elif bracket[2] != ";":
            heads = heads[:-1]
    in_call = any(re.search(r"\b(?!vec|format|write|e?print|matches)\w+! *$", head) for head in heads)
    return in_call or [""] != re.findall(r"(const )?(?:unsafe )?fn \w", "fn f" + code)[-1:]


def of_project(folder: Path, size: int, seed: int, flags: list[str], only_inside: bool) -> tuple[list[Mutant], Checker]:
    """The tests that fail on the original are left out on both sides."""
    if not confinement.is_available():
        sys.exit("this system cannot confine the edited programs")
    results = run(["cargo", "test", "--no-fail-fast", *flags], folder, ENV, ok=None).stdout
    skips = ["--", "--exact", *(f"--skip={name}" for name in re.findall(r"^test (\S+) \.\.\. FAILED$", results, re.M))]
    listed = json.loads(run([gbt(), "mutate", "--list", "--json", *flags], folder, ENV).stdout)
    listed = [mutant for mutant in listed if not only_inside or is_inside(folder, mutant)]
    ids = {mutant["id"] for mutant in random.Random(seed).sample(listed, min(size, len(listed)))}
    run([gbt(), "mutate", *(f"--id={id}" for id in ids), *flags, *skips], folder, ENV, ok=(0, 2))
    judged = json.loads(run([gbt(), "report", "--json"], folder).stdout)["mutants"]
    return [mutant for mutant in judged if mutant["id"] in ids], Checker(folder, flags, skips, is_confined=True)


def check(chosen: list[Mutant], checker: Checker) -> int:
    """Prints the row of one project, and returns how many of its verdicts are wrong."""
    folder, wrong = checker.folder, 0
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
    parser.add_argument("projects", nargs="*", default=default, help="corpus crates, projects, NAME@VERSION, or folders to copy")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the projects and their builds")
    parser.add_argument("--sample", type=int, default=80, help="mutants for each project")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--doctests", action="store_true", help="let doctests kill too, which is much slower to check")
    parser.add_argument("--inside", action="store_true", help="only mutants in a const fn or in the arguments of a macro")
    arguments = parser.parse_args()
    header("Project", "Checked", *KINDS, "Wrong")
    wrong, known = 0, {project.name: project for project in LISTED + POOL}
    size, seed, flags = arguments.sample, arguments.seed, [] if arguments.doctests else ["--tests"]
    for name in arguments.projects:
        with tempfile.TemporaryDirectory() as scratch:
            if name in known or "@" in name:
                project = known.get(name) or Project(name, "")
                folder = prepare(project, arguments.keep or Path(scratch))
                wrong += check(*of_project(folder, size, seed, ["--workspace", *flags, *project.flags], arguments.inside))
                continue
            if name in CORPUS:
                folder = fetch(name, Path(scratch))
            else:
                folder = Path(scratch, Path(name).resolve().name)
                shutil.copytree(name, folder, ignore=shutil.ignore_patterns("target"))
            wrong += check(*of_library(folder, size, seed, flags))
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
