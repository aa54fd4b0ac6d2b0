#!/usr/bin/env python3
"""Measures `cargo gbt generate`.

coverage: the branch coverage of generated tests, on crates without their own tests.
cost:     one evaluation on TCAS, beside the start of one test process.
"""

import argparse
import json
import re
import shutil
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from common import REPOSITORY, Command, fetch, gbt, header, row, run

GENERATED = "tests/generated.rs"


def subject(name: str, parent: Path) -> Path:
    """An example of this repository or a corpus crate, in a new folder within `parent`, without its tests."""
    example = REPOSITORY / "examples" / name
    folder = _copy_example(example, parent) if example.is_dir() else fetch(name, parent)
    shutil.rmtree(folder / "tests", ignore_errors=True)
    manifest = folder / "Cargo.toml"
    tables = [it for it in manifest.read_text().split("\n[") if not it.startswith("[test]]")]
    manifest.write_text("\n[".join(tables).replace("autotests = false", ""))
    for file in (folder / "src").rglob("*.rs"):
        # The strings in documentation seed the search, so doctests must go too. Unit tests seed nothing.
        file.write_text(re.sub(r"(?m)^ *//[/!] *```.*\n(?: *//[/!].*\n)*? *//[/!] *```.*\n", "", file.read_text()))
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


def coverage(crates: list[str], fitnesses: list[str], seconds: float, jobs: int, parent: Path) -> None:
    def measure(crate: str) -> list[tuple[float, str]]:
        folder, results = subject(crate, parent), []
        for fitness in fitnesses:
            summary, _ = generate(folder, f"--fitness={fitness}", f"--budget={seconds}")
            # What counts is the coverage of the file that was written, as any user would measure it.
            report = json.loads(run([gbt(), "test", "--test=generated", "--json"], folder).stdout)
            covered, total = (report["totals"]["branch"][key] for key in ("covered", "total"))
            effort = f"{len(summary['tests'])} tests, {summary['evaluations'] // 1000}k candidates"
            results.append((covered / total, f"{covered}/{total} = {covered / total:.1%} ({effort})"))
        return results

    header("crate", *fitnesses)
    shares = []
    with ThreadPoolExecutor(jobs) as pool:
        for crate, results in zip(crates, pool.map(measure, crates)):
            row(crate, *(text for _, text in results))
            shares.append([share for share, _ in results])
    row("mean", *(f"{statistics.mean(column):.1%}" for column in zip(*shares)))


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
    covering = commands.add_parser("coverage")
    covering.add_argument("crates", nargs="*", default=["strsim", "semver", "humantime", "adler2"])
    covering.add_argument("--fitness", nargs="+", default=["branch", "hybrid", "random"])
    covering.add_argument("--seconds", type=float, default=60)
    covering.add_argument("--jobs", type=int, default=1, help="how many crates to work on at once")
    costing = commands.add_parser("cost")
    costing.add_argument("--evaluations", type=int, default=200_000)
    costing.add_argument("--starts", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as parent:
        if args.command == "coverage":
            coverage(args.crates, args.fitness, args.seconds, args.jobs, Path(parent))
        else:
            cost(args.evaluations, args.starts, Path(parent))


if __name__ == "__main__":
    main()
