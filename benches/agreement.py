#!/usr/bin/env python3
"""Puts the attribute on every function and impl of real crates, and sets line coverage beside cargo-llvm-cov's.

Needs `cargo-llvm-cov` on PATH. Arguments name corpus crates; the default is strsim and semver.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from annotate import annotate, environment
from common import fetch, gbt, header, row, run

Line = tuple[str, int]


def covered_lines(lcov: str, crate: Path) -> dict[Line, bool]:
    lines, file = {}, ""
    for record in lcov.splitlines():
        if record.startswith("SF:"):
            file = str((crate / record[3:]).relative_to(crate))
        elif record.startswith("DA:"):
            number, count = record[3:].split(",")[:2]
            lines[file, int(number)] = int(count) > 0
    return lines


def compare(name: str, scratch: Path) -> list[str]:
    """Prints the crate's row, and returns the lines on which the tools differ."""
    crate = fetch(name, scratch)
    theirs = covered_lines(run(["cargo", "llvm-cov", "--tests", "--lcov"], crate).stdout, crate)
    annotate(crate)
    env = environment(crate)
    passed = sum(map(int, re.findall(r"(\d+) passed", run(["cargo", "test"], crate, env).stdout)))
    run(["cargo", "test", "--tests"], crate, env)
    ours = covered_lines(run([gbt(), "report", "--lcov"], crate, env).stdout, crate)
    functions = json.loads(run([gbt(), "report", "--json"], crate, env).stdout)["functions"]
    both = sorted(ours.keys() & theirs.keys())
    differing = [line for line in both if ours[line] != theirs[line]]
    row(name, passed, len(functions), len(both), len(differing))
    return [
        f"{name} {file}:{number}, covered only for {'gbt' if ours[file, number] else 'cargo-llvm-cov'}: "
        + (crate / file).read_text().split("\n")[number - 1].strip()
        for file, number in differing
    ]


def main() -> None:
    header("Crate", "Tests passed", "Functions", "Lines that both count", "Lines that differ")
    with tempfile.TemporaryDirectory() as scratch:
        differences = [line for name in sys.argv[1:] or ["strsim", "semver"] for line in compare(name, Path(scratch).resolve())]
    print("", *differences, sep="\n")


if __name__ == "__main__":
    main()
