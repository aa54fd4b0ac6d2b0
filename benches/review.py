#!/usr/bin/env python3
"""Runs `cargo gbt review` on commits of git repositories, and times it beside `cargo test`.

A seed draws the commits from the last 40 that add five lines or more to the product. One is passed over if it or its
parent fails `cargo test`, and at most eight are tried. The builds and the store are warmed on the parent. The review is made without the search for
tests, and then with it; the second reuses the verdicts, so the two add up to one review. Last, both sides start
as in CI: the parent's store and gbt's runtime are restored, and nothing else is built.
"""

import argparse
import json
import math
import random
import re
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import NO_DEBUG_INFO, REPOSITORY, Command, Measured, gbt, header, row, run

ENV = {**NO_DEBUG_INFO, "RUST_BACKTRACE": "0"}
RECENT = 40
TRIED = 8


@dataclass(frozen=True)
class Reviewed:
    commit: str
    lines: int
    cargo: float
    findings_alone: float
    whole: float
    cold_cargo: float
    cold: float
    findings: list[Any]


def git(folder: Path, *arguments: str) -> str:
    return run(["git", *arguments], folder).stdout


def candidates(folder: Path, seed: int) -> list[tuple[str, int]]:
    """Commits with the lines that each adds to the product, in the drawn order."""
    found = []
    for commit in git(folder, "rev-list", "--no-merges", "--min-parents=1", "--abbrev-commit", "origin/HEAD").split():
        shown = run(["git", "show", "--numstat", "--format=", commit], folder, ok=None).stdout
        stats = re.findall(r"^(\d+)\t\d+\t(?:\S+/)?src/\S+\.rs$", shown, re.M)
        found += [(commit, added)] if (added := sum(map(int, stats))) >= 5 else []
        if len(found) == RECENT:
            break
    return random.Random(f"{seed} {folder.name}").sample(found, len(found))


def reviews(folder: Path, seed: int, skip: int, in_ci_too: bool) -> Iterator[Reviewed]:
    toolchain = run(["rustup", "show", "active-toolchain"], REPOSITORY).stdout.split()[0]

    cold = Path(f"{folder}-cold")
    in_ci = {"CARGO_TARGET_DIR": str(cold)}

    def timed(command: Command, ok: tuple[int, ...] | None = None, env: dict[str, str] = {}) -> Measured:
        return run(["timeout", "600", *command], folder, {**ENV, **env, "RUSTUP_TOOLCHAIN": toolchain}, ok)

    for commit, lines in candidates(folder, seed)[skip : skip + TRIED]:
        git(folder, "checkout", "--force", "--quiet", f"{commit}^")
        if timed(["cargo", "test", "--workspace"]).code:
            continue
        timed([gbt(), "test", "--workspace", "--no-report"])
        timed([gbt(), "mutate", "--workspace", "--since=HEAD"])
        shutil.rmtree(cold, ignore_errors=True)
        shutil.copytree(folder / "target/gbt", cold / "gbt")
        git(folder, "checkout", "--force", "--quiet", commit)
        if (cargo := timed(["cargo", "test", "--workspace"])).code:
            continue
        review: Command = [gbt(), "review", "--workspace", "--since=HEAD^", "--json"]
        first = last = timed([*review, "--no-search"], (0, 2))
        if first.code:
            last = timed([*review, f"--markdown={folder}-{commit}.md"], (0, 2))
        starts = [timed(it, (0, 2), in_ci).wall if in_ci_too else math.nan for it in (["cargo", "test", "--workspace"], review)]
        Path(f"{folder}-{commit}.log").write_text(first.stderr + last.stderr)
        whole = first.wall + last.wall * (last is not first)
        yield Reviewed(commit, lines, cargo.wall, first.wall, whole, starts[0], starts[1], json.loads(last.stdout)["findings"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", nargs="+", metavar="NAME=REPOSITORY")
    parser.add_argument("--commits", type=int, default=4, help="for each repository")
    parser.add_argument("--seed", type=int, default=21)
    parser.add_argument("--skip", type=int, default=0, help="how many of the drawn commits an earlier run has used")
    parser.add_argument("--no-ci", action="store_true", help="leave out the start as in CI")
    parser.add_argument("--keep", type=Path, help="a folder in which the clones, the logs and the reviews stay")
    args = parser.parse_args()
    header("Project", "Commit", "Lines", "Findings", "With a test", "cargo test, s", "No search, times", "Review, times", "In CI: cargo test, s", "Review, times")
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, repository in (it.split("=", 1) for it in args.repositories):
            folder = (args.keep or Path(scratch)).resolve() / name
            if not folder.exists():
                run(["git", "clone", "--quiet", repository, folder], Path.cwd())
            for _, it in zip(range(args.commits), reviews(folder, args.seed, args.skip, not args.no_ci)):
                Path(f"{folder}-{it.commit}.json").write_text(json.dumps(it.findings, indent=1))
                tested = sum(finding["test"] is not None for finding in it.findings)
                ratios = it.findings_alone / it.cargo, it.whole / it.cargo, it.cold / it.cold_cargo
                row(name, it.commit, it.lines, len(it.findings), tested, it.cargo, *ratios[:2], it.cold_cargo, ratios[2])
                results.append(ratios)
    alone, whole, cold = map(statistics.median, zip(*results))
    print(f"\nThe median of {len(results)} reviews costs {whole:.2f} times `cargo test`, {alone:.2f} without the search, and {cold:.2f} in CI.")


if __name__ == "__main__":
    main()
