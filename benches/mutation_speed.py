#!/usr/bin/env python3
"""CPU for each viable mutant, cold and with the build, for gbt, cargo-gamma and cargo-mutants.

The peers are taken from PATH, and left out if they are not there. Each tool gets a fresh copy of the crate, and
runs the unit and integration tests. None compiles debug information. gbt compiles its runtime too.
A tool that runs one shard is charged its share of what a whole run pays only once.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from common import CORPUS, DRAWN_ANEW, NO_DEBUG_INFO, TIMED_OUT, UNTUNED, fetch, gbt, geometric_mean, header, row, run
from mutation_common import mutate, test_arguments, viable

# A run that has not ended by then gives no figure.
GAMMA_SECONDS = 180


@dataclass(frozen=True)
class Cost:
    mutants: int
    cpu: float
    note: str = ""

    @property
    def milliseconds(self) -> float:
        return 1000 * self.cpu / self.mutants


def with_gbt(folder: Path, most: int | None) -> Cost:
    env = {"GBT_CACHE_DIR": str(folder.parent / "runtimes")}
    if most:
        built = run([gbt(), "mutate", "--tests", "--list", "--json"], folder, env)
        shards = math.ceil(len(json.loads(built.stdout)) / most)
        # That has next to no mutants, and leaves the baseline for the next.
        baseline, _ = mutate(folder, "--tests", "--shard", f"1/{20 * shards}", env=env)
        part, report = mutate(folder, "--tests", "--shard", f"0/{shards}", env=env)
        return Cost(viable(report), part.cpu + (built.cpu + baseline.cpu) / shards, f"shard 0/{shards}")
    (cold, report), (again, _) = mutate(folder, "--tests", env=env), mutate(folder, "--tests", env=env)
    return Cost(viable(report), cold.cpu, f"an unchanged rerun costs {again.cpu / cold.cpu:.1%}")


def with_gamma(folder: Path, shards: int) -> Cost:
    manifest = folder / "Cargo.toml"
    # It cannot rewrite the 2015 edition.
    if "\nedition = " not in manifest.read_text():
        manifest.write_text(manifest.read_text().replace("[package]\n", '[package]\nedition = "2021"\n'))
    if shards == 1:
        return gamma_shard(folder, 1)
    # A shard of next to no mutants costs what a whole run pays only once.
    fixed = gamma_shard(shutil.copytree(folder, folder.with_name("fixed")), 500)
    part = gamma_shard(folder, shards)
    return Cost(part.mutants, part.cpu - fixed.cpu * (1 - 1 / shards), f"shard 0/{shards}")


def gamma_shard(folder: Path, shards: int) -> Cost:
    reports = folder.with_name(f"reports-{shards}")
    flags = ["--jobs", "2", "--no-relaunch", "--minimum-test-timeout", "0.1", "--artifact-dir", str(reports)]
    flags += ["--shard-count", str(shards), "--shard-index", "0"] if shards > 1 else []
    measured = run(["timeout", str(GAMMA_SECONDS), "cargo", "gamma", "run", *flags], folder, ok=None)
    report = reports / "gamma-report.json"
    files = json.loads(report.read_text())["files"].values() if report.exists() and measured.code != TIMED_OUT else []
    statuses = [mutant["status"] for file in files for mutant in file["mutants"]]
    return Cost(sum(it in ("Killed", "Survived", "Timeout", "NoCoverage") for it in statuses), measured.cpu)


def with_cargo_mutants(folder: Path, most: int) -> Cost:
    shards = math.ceil(len(run(["cargo", "mutants", "--list"], folder).stdout.splitlines()) / most)
    # Its first `--` leads to `cargo test`, and the second to the tests.
    skipped = test_arguments(folder.name)
    first_build = run(["cargo", "test", "--tests", *skipped], folder)
    # As gbt's limit, this one follows from what the tests take.
    limit = 3 + 5 * run(["cargo", "test", "--tests", *skipped], folder).wall
    flags = ["-C", "--tests", "--timeout", f"{limit:.1f}", "--shard", f"0/{shards}", "--sharding", "round-robin"]
    measured = run(["cargo", "mutants", *flags, *skipped[:1], *skipped], folder, ok=(0, 2, 3))
    outcomes = json.loads((folder / "mutants.out" / "outcomes.json").read_text())
    count = outcomes["total_mutants"] - outcomes["unviable"]
    return Cost(count, measured.cpu - first_build.cpu * (1 - 1 / shards), f"shard 0/{shards}")


def measure(crate: str, tool: Callable[[Path], Cost]) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        return tool(fetch(crate, Path(scratch)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", default=[crate.name for crate in UNTUNED[:4] + DRAWN_ANEW[:4]])
    parser.add_argument("--corpus", action="store_true", help="take the corpus, and leave out cargo-gamma")
    parser.add_argument("--most", type=int, help="gbt runs a shard of about this many mutants")
    parser.add_argument("--peer-most", type=int, default=40, help="cargo-mutants runs a shard of about this many")
    parser.add_argument("--gamma-shards", type=int, default=1, help="cargo-gamma runs one of this many")
    parser.add_argument("--runs", type=int, default=3, help="gbt's figure is the median of this many")
    arguments = parser.parse_args()
    peers = {
        "cargo-gamma": lambda it: with_gamma(it, arguments.gamma_shards),
        "cargo-mutants": lambda it: with_cargo_mutants(it, arguments.peer_most),
    }
    if arguments.corpus:
        del peers["cargo-gamma"]
        arguments.crates = [name for name in CORPUS if name in sys.argv] or list(CORPUS)
    os.environ.update(NO_DEBUG_INFO)
    ratios: dict[str, list[float]] = {name: [] for name in peers if shutil.which(name)}
    header("Crate", "Tool", "Viable mutants", "CPU s", "CPU ms a mutant", "Against gbt", "")
    for crate in arguments.crates:
        runs = [measure(crate, lambda folder: with_gbt(folder, arguments.most)) for _ in range(arguments.runs)]
        own = next(it for it in runs if it.cpu == statistics.median_high(it.cpu for it in runs))
        row(crate, "gbt", own.mutants, own.cpu, own.milliseconds, "", own.note)
        for name, found in ratios.items():
            cost = measure(crate, peers[name])
            if cost.mutants == 0:
                row(crate, name, "", "", "", "", "no result")
                continue
            found.append(cost.milliseconds / own.milliseconds)
            row(crate, name, cost.mutants, cost.cpu, cost.milliseconds, f"{found[-1]:.1f}×", cost.note)
    for name, found in ratios.items():
        if found:
            print(f"{name} against gbt, on {len(found)}: median {statistics.median(found):.1f}×, geometric mean {geometric_mean(found):.1f}×")


if __name__ == "__main__":
    main()
