#!/usr/bin/env python3
"""Measures `cargo gbt harden`, and checks what it claims.

For each crate it runs `mutate`, then `harden --apply`. The patched crate must pass `cargo test` and `cargo fmt --check` as
it did before, with no new warning, and `mutate --no-cache` must kill all that was claimed. A sample of those is made by
really editing the source. It exits with 1 if anything does not hold.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from common import HARDENING_SUBJECTS, fetch, gbt, header, row, run
from mutation_common import mutate
from mutation_truth import Checker


def warnings(folder: Path) -> Counter[str]:
    built = run(["cargo", "test", "--no-run", "--message-format=json"], folder).stdout
    return Counter(it["message"]["message"] for it in map(json.loads, built.splitlines()) if it["reason"] == "compiler-message")


def unformatted(folder: Path) -> Counter[str]:
    """The lines that rustfmt would change."""
    lines = run(["cargo", "fmt", "--check", "--", "--color=never"], folder, ok=None).stdout.splitlines()
    return Counter(line for line in lines if line.startswith(("+", "-")))


def length(text: str) -> int:
    """The lines of a test, from its comment to its last brace."""
    lines = text.splitlines()
    first = next(at for at, line in enumerate(lines) if line.lstrip().startswith("///"))
    return len(lines) - first - (first > 0)


def measure(folder: Path, budget: int, edits: int) -> tuple[float, float, list[int], int, list[str]]:
    """The shares that are killed and proved equivalent, the length of each new test, the kills, and the faults."""
    mutate(folder)
    before = warnings(folder), unformatted(folder)
    done = run([gbt(), "harden", "--apply", "--json", f"--budget={budget}"], folder)
    (folder / "target/hardened.txt").write_text(done.stderr)
    survivors = json.loads(done.stdout)["survivors"]
    claimed = {it["id"]: it["test"] for it in survivors if it["test"]}
    tests = {(it["file"], it["name"]): it for it in claimed.values()}
    lengths = [length(it["text"]) for it in tests.values() if it["is_new"]]

    checker = Checker(folder, [], [], is_confined=True)
    mutants = {it["id"]: it for it in mutate(folder, "--no-cache")[1]["mutants"]}
    sample = random.Random(0).sample(sorted(claimed), min(edits, len(claimed)))
    faults = {
        "new warnings": list(warnings(folder) - before[0]),
        "unformatted": list(unformatted(folder) - before[1]),
        "not confirmed": [it for it in claimed if mutants[it]["status"] not in ("killed", "timeout")],
        "wrongly equivalent": [it["id"] for it in survivors if it["equivalent"] and mutants[it["id"]]["status"] != "survived"],
        "survive an edit": [it for it in sample if checker.outcome(mutants[it]) not in ("failed", "hung")],
    }
    found = [f"{what}: {which}" for what, which in faults.items() if which]
    killed, proved = len(claimed) / len(survivors), sum(it["equivalent"] for it in survivors) / len(survivors)
    made_up = sum(it["is_made_up"] for it in claimed.values())
    counts = len(lengths), len(tests) - len(lengths), made_up, statistics.median(lengths or [0]), len(sample), round(done.wall)
    row(folder.name, len(survivors), f"{killed:.0%}", f"{proved:.0%}", *counts, "; ".join(found) or "none")
    return killed, proved, lengths, len(claimed), found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("crates", nargs="*", default=[crate.name for crate in HARDENING_SUBJECTS])
    parser.add_argument("--budget", type=int, default=120)
    parser.add_argument("--edits", type=int, default=13, help="how many kills of each crate to check by editing")
    parser.add_argument("--keep", type=Path, help="a folder in which the patched crates stay")
    args = parser.parse_args()
    header("Crate", "Survivors", "Killed", "Equivalent", "New tests", "Amplified", "Kills, made up", "Lines", "Edits", "Seconds", "Faults")
    with tempfile.TemporaryDirectory() as parent:
        results = [measure(fetch(crate, args.keep or Path(parent)), args.budget, args.edits) for crate in args.crates]
    killed, proved, lengths, kills, faults = zip(*results)
    lines = [it for crate in lengths for it in crate]
    print(f"\nMean: {statistics.mean(killed):.1%} killed and {statistics.mean(proved):.1%} proved equivalent.")
    print(f"{len(lines)} new tests for {sum(kills)} kills; the median has {statistics.median(lines)} lines.")
    sys.exit(any(faults))


if __name__ == "__main__":
    main()
