#!/usr/bin/env python3
"""Compares the fitness functions of `cargo gbt generate`, as a study of direct branch coverage in EvoSuite compares two.

For each subject, fitness, budget and seed it generates a suite from the correct code. Mutants are the faults: a suite
detects one if a test fails on it. Budgets count evaluations, so the tables repeat exactly.
"""

import argparse
import itertools
import json
import math
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from common import Command, gbt, header, row, run
from generation import GENERATED, generate, subject
from ranks import kendall_tau, mann_whitney

FITNESSES = ["branch", "direct", "hybrid", "random"]


@dataclass
class Suite:
    fitness: str
    budget: int
    seed: int
    source: str
    tests: int
    calls: int
    branches: set[str]
    branch_total: int
    detected: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return f"{self.fitness}_{self.budget}_{self.seed}"

    def as_one_test(self) -> str:
        """A module with one test that runs all of this suite's, so that a mutant costs one process for each suite."""
        tests = re.findall(r"(?m)^(#\[should_panic.*\n)?fn (\w+)", self.source)
        calls = "".join(f"std::panic::catch_unwind({name}).unwrap_err();" if panics else f"{name}();" for panics, name in tests)
        body = re.sub(r"(?m)^(#\[test\]|#\[should_panic.*|extern crate .*)$", "", self.source)
        return f"mod {self.name} {{\nuse super::*;\n{body}\n#[test]\nfn all() {{ {calls} }}\n}}\n"


@dataclass
class Subject:
    name: str
    branch_total: int
    mutants: list[str]
    suites: list[Suite]

    def of(self, fitness: str, budget: int) -> list[Suite]:
        return [it for it in self.suites if (it.fitness, it.budget) == (fitness, budget)]

    def coverage(self, fitness: str, budget: int) -> float:
        return mean(len(it.branches) for it in self.of(fitness, budget)) / self.branch_total

    def likelihoods(self, fitness: str, budget: int) -> list[float]:
        """For each mutant, the share of the suites that detect it."""
        suites = self.of(fitness, budget)
        return [sum(mutant in it.detected for it in suites) / len(suites) for mutant in self.mutants]

    def found(self, fitness: str, budget: int) -> set[str]:
        return set().union(*(it.detected for it in self.of(fitness, budget)))

    def covered_only_by(self, fitness: str, other: str, budget: int) -> float:
        """The mean share of the branches that a suite covers and the other's suite of the same seed does not."""
        pairs = zip(self.of(fitness, budget), self.of(other, budget))
        return mean(len(a.branches - b.branches) for a, b in pairs) / self.branch_total


def prepare(name: str, parent: Path) -> Path:
    folder = subject(name, Path(tempfile.mkdtemp(dir=parent)))
    if name == "faulty-add":
        source = folder / "src/lib.rs"
        source.write_text(source.read_text().replace("amount <= 0", "amount == 0"))
    return folder


def suites_of(name: str, fitness: str, args: argparse.Namespace, parent: Path) -> list[Suite]:
    folder, suites = prepare(name, parent), []
    for budget, seed in itertools.product(args.budgets, range(args.seeds)):
        flags = [f"--fitness={fitness}", f"--evaluations={budget}", f"--seed={seed}", "--no-rerun"]
        summary, _ = generate(folder, *flags, *([] if args.boundaries else ["--no-boundaries"]))
        tests, branches = summary["tests"], set(summary["covered"])
        text = (folder / GENERATED).read_text() if tests else ""
        calls = sum(it["calls"] for it in tests)
        suites.append(Suite(fitness, budget, seed, text, len(tests), calls, branches, summary["branches"]["total"]))
    print(f"{name}: generated the {fitness} suites", file=sys.stderr)
    return suites


def study(name: str, suites: list[Suite], args: argparse.Namespace, parent: Path) -> Subject:
    mutants = mutate(prepare(name, parent), name, suites, args.mutants)
    print(f"{name}: judged {len(mutants)} mutants", file=sys.stderr)
    return Subject(name, suites[0].branch_total, mutants, suites)


def mutate(folder: Path, name: str, suites: list[Suite], most: int) -> list[str]:
    """Runs every suite on a sample of the mutants, and returns their ids. A suite that fails unmutated ends the script."""
    modules = "".join(it.as_one_test() for it in suites)
    (folder / GENERATED).parent.mkdir()
    (folder / GENERATED).write_text(f"#![allow(unused_imports)]\nextern crate {name.replace('-', '_')};\n{modules}")
    command: Command = [gbt(), "mutate", "--test=generated"]
    listed = [it["id"] for it in json.loads(run([*command, "--list", "--json"], folder).stdout)]
    sample = listed[:: math.ceil(len(listed) / most)]
    run([*command, "--matrix", f"--id={','.join(sample)}"], folder, ok=(0, 2))
    mutants = json.loads(run([gbt(), "report", "--json"], folder).stdout)["mutants"]
    for suite in suites:
        suite.detected = {it["id"] for it in mutants if f"{suite.name}::all" in it["killed_by"]}
    return [it["id"] for it in mutants if it["status"] != "unviable"]


def table(title: str, columns: Iterable[str], budgets: list[int], cells: Callable[[str, int], Iterable[object]]) -> None:
    columns = ["fitness", "budget", *columns]
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))
    for fitness, budget in itertools.product(FITNESSES, budgets):
        row(fitness, budget, *cells(fitness, budget))


def report(subjects: list[Subject], budgets: list[int]) -> None:
    def shares(values: list[float], overall: float) -> list[str]:
        return [f"{it:.1%}" for it in [*values, overall]]

    def pooled(fitness: str, budget: int) -> list[float]:
        return [it for subject in subjects for it in subject.likelihoods(fitness, budget)]

    def coverage(fitness: str, budget: int) -> list[str]:
        values = [it.coverage(fitness, budget) for it in subjects]
        return shares(values, mean(values))

    def likelihood(fitness: str, budget: int) -> list[str]:
        return shares([mean(it.likelihoods(fitness, budget)) for it in subjects], mean(pooled(fitness, budget)))

    def size(fitness: str, budget: int) -> list[float]:
        suites = [suite for it in subjects for suite in it.of(fitness, budget)]
        return [float(mean(it.tests for it in suites)), float(mean(it.calls for it in suites))]

    def alone(fitness: str, budget: int) -> list[object]:
        def beyond(others: list[str]) -> int:
            return sum(len(it.found(fitness, budget).difference(*(it.found(o, budget) for o in others))) for it in subjects)

        def against(other: str) -> str:
            branches = mean(it.covered_only_by(fitness, other, budget) for it in subjects)
            return "" if other == fitness else f"{beyond([other])}; {branches:.1%}"

        return [beyond([]), beyond([it for it in FITNESSES if it != fitness]), *map(against, FITNESSES)]

    def tests(fitness: str, budget: int) -> list[str]:
        ours = pooled(fitness, budget)
        values = ["" if it == fitness else f"{mann_whitney(ours, pooled(it, budget)):.3f}" for it in FITNESSES]
        tau = kendall_tau(list(zip([it.coverage(fitness, budget) for it in subjects for _ in it.mutants], ours)))
        return [*values, "none" if tau is None else f"{tau:.2f}"]

    header("subject", "branches", "mutants")
    for it in subjects:
        row(it.name, it.branch_total, len(it.mutants))
    names = [it.name for it in subjects]
    table("Branch coverage", [*names, "mean"], budgets, coverage)
    table("Likelihood of detection", [*names, "all mutants"], budgets, likelihood)
    table("Suite size", ["tests", "calls"], budgets, size)
    columns = ["detected", "by no other", *(f"not by {it}" for it in FITNESSES)]
    table("Mutants that some suite detects; and branches that the other fitness misses", columns, budgets, alone)
    columns = [*(f"p(> {it})" for it in FITNESSES), "tau"]
    table("Mann-Whitney test on likelihoods, and Kendall's tau of coverage and likelihood", columns, budgets, tests)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("subjects", nargs="*", default=["strsim", "tcas", "faulty-add"])
    parser.add_argument("--budgets", type=int, nargs="+", default=[300, 1500], help="in evaluations")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--mutants", type=int, default=80, help="the most to sample from each subject")
    parser.add_argument("--boundaries", action="store_true", help="keep the boundary tests, which the paper has not")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(args.jobs) as pool:
        parent = Path(scratch)
        parts = {name: [pool.submit(suites_of, name, it, args, parent) for it in FITNESSES] for name in args.subjects}
        suites = ((name, [it for part in parts[name] for it in part.result()]) for name in args.subjects)
        studies = [pool.submit(study, name, found, args, parent) for name, found in suites]
        report([it.result() for it in studies], args.budgets)


if __name__ == "__main__":
    main()
