#!/usr/bin/env python3
"""Measures `cargo gbt generate`.

strength: what generated tests cover and kill, on crates without their own tests.
cost:     one evaluation on TCAS, beside the start of one test process.
"""

import argparse
import json
import re
import shutil
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import GENERATION_SUBJECTS, REPOSITORY, Command, fetch, gbt, header, row, run

GENERATED = "tests/generated.rs"


def subject(name: str, parent: Path) -> Path:
    """An example of this repository or a corpus crate, in a new folder within `parent`, without its tests."""
    example = REPOSITORY / "examples" / name
    folder = _copy_example(example, parent) if example.is_dir() else fetch(name, parent)
    for tests in ("tests", "examples", "benches"):
        shutil.rmtree(folder / tests, ignore_errors=True)
    # No test can call a program.
    shutil.rmtree(folder / "src/bin", ignore_errors=True)
    manifest = folder / "Cargo.toml"
    tables = [it for it in manifest.read_text().split("\n[") if not it.startswith(("[test]]", "[example]]", "[bench]]", "[bin]]"))]
    manifest.write_text("\n[".join(tables).replace("autotests = false", ""))
    for file in (folder / "src").rglob("*.rs"):
        # Tests of every kind seed the search. A unit test is taken out by a condition that never holds.
        text = re.sub(r"(?m)^ *//[/!] *```.*\n(?: *//[/!].*\n)*? *//[/!] *```.*\n", "", file.read_text())
        text = re.sub(r"(?m)^ *#!?\[doc = include_str!.*\n", "", text)
        file.write_text(re.sub(r"#\[(cfg\(test\)|cfg\(all\(test,.*\)|(\w+::)?test)\]", "#[cfg(any())]", text))
    return folder


def _copy_example(example: Path, parent: Path) -> Path:
    """The example as a crate that does not depend on gbt: its attributes and properties are not under test."""
    folder = Path(shutil.copytree(example, parent / example.name, ignore=shutil.ignore_patterns("target")))
    (folder / "Cargo.toml").write_text(f'[workspace]\n[package]\nname = "{example.name}"\nedition = "2024"\n')
    source = folder / "src/lib.rs"
    source.write_text(re.sub(r"#\[gbt::instrument\]\n|, gbt::State|gbt::\w+!\([^;]*\);", "", source.read_text()))
    return folder


def generate(folder: Path, *flags: str) -> tuple[dict[str, Any], float]:
    """Writes tests as if the crate had none. Returns the summary, and the CPU time of the whole command."""
    command: Command = [gbt(), "generate", "--from-scratch", "--force", f"--output-path={GENERATED}", "--json", *flags]
    done = run(command, folder)
    return json.loads(done.stdout), done.cpu


@dataclass(frozen=True)
class Strength:
    """What one file of generated tests comes to, as a user would measure it."""

    branches: float
    mutants: float
    called: float
    tests: int
    seconds: float
    faults: list[str]


def strength_of(folder: Path, fitness: str, seconds: float) -> Strength:
    """The shares are of the whole library. What no test may call counts as missed, except in the share that is called."""
    summary, _ = generate(folder, f"--fitness={fitness}", f"--budget={seconds}")
    run([gbt(), "test", "--test=generated"], folder)
    run([gbt(), "mutate", "--test=generated"], folder, ok=(0, 2, 3))
    report = json.loads(run([gbt(), "report", "--json"], folder).stdout)
    branches, mutants = report["totals"]["branch"], report["mutation"]
    built = run(["cargo", "test", "--test=generated", "--no-run", "--message-format=json"], folder).stdout
    messages = [it for it in map(json.loads, built.splitlines()) if it.get("target", {}).get("name") == "generated"]
    warnings = sum(it["reason"] == "compiler-message" for it in messages)
    failures = sum(run([messages[-1]["executable"], "-q"], folder, ok=None).code != 0 for _ in range(20))
    faults = [f"{count} {what}" for count, what in [(warnings, "warnings"), (failures, "failed runs")] if count]
    called = summary["functions"]["called"] / summary["functions"]["safe"]
    return Strength(branches["covered"] / branches["total"], mutants["score"], called, len(summary["tests"]), summary["seconds"], faults)


def strength(crates: list[str], fitnesses: list[str], seconds: float, jobs: int, parent: Path) -> None:
    def measure(crate: str) -> list[Strength]:
        folder = subject(crate, parent)
        return [strength_of(folder, fitness, seconds) for fitness in fitnesses]

    def shares(results: list[Strength]) -> list[float]:
        return [*(it.branches for it in results), *(it.mutants for it in results), results[0].called]

    header("Crate", *(f"{what}, {it}" for what in ("Branches", "Mutants") for it in fitnesses), "Called", "Tests", "Seconds", "Faults")
    table = []
    with ThreadPoolExecutor(jobs) as pool:
        for crate, results in zip(crates, pool.map(measure, crates)):
            table.append(shares(results))
            faults = ", ".join(fault for it in results for fault in it.faults) or "none"
            row(crate, *(f"{it:.1%}" for it in table[-1]), results[0].tests, round(results[0].seconds), faults)
    row("mean", *(f"{statistics.mean(column):.1%}" for column in zip(*table)))


def cost(evaluations: int, starts: int, parent: Path) -> None:
    folder = subject("tcas", parent)
    built = run(["cargo", "test", "--lib", "--no-run", "--message-format=json"], folder).stdout
    program = next(it["executable"] for it in map(json.loads, built.splitlines()) if it.get("executable"))
    test = run([program, "--list"], folder).stdout.split(": test")[0]
    generate(folder, "--evaluations=1000", "--no-rerun")
    header("round", "evaluation, µs of CPU", "test process, µs of CPU", "ratio")
    for number in range(1, 4):
        # TCAS has a branch that no input takes, so both searches use their whole budget. The difference between
        # them is evaluations alone: breeding, the round trip, the calls, scoring and selection.
        (short, short_cpu), (long, long_cpu) = (
            generate(folder, f"--evaluations={count}", "--no-rerun") for count in (1000, 1000 + evaluations)
        )
        evaluation = (long_cpu - short_cpu) / (long["evaluations"] - short["evaluations"])
        start = statistics.mean(run([program, "--exact", test], folder).cpu for _ in range(starts))
        row(number, evaluation * 1e6, start * 1e6, f"1/{start / evaluation:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    covering = commands.add_parser("strength")
    covering.add_argument("crates", nargs="*", default=[crate.name for crate in GENERATION_SUBJECTS])
    covering.add_argument("--fitness", nargs="+", default=["hybrid", "random"])
    covering.add_argument("--seconds", type=float, default=60)
    covering.add_argument("--jobs", type=int, default=1, help="how many crates to work on at once")
    costing = commands.add_parser("cost")
    costing.add_argument("--evaluations", type=int, default=200_000)
    costing.add_argument("--starts", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as parent:
        if args.command == "strength":
            strength(args.crates, args.fitness, args.seconds, args.jobs, Path(parent))
        else:
            cost(args.evaluations, args.starts, Path(parent))


if __name__ == "__main__":
    main()
