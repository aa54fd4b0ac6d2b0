#!/usr/bin/env python3
"""Measures for how many called functions, `const fn` aside, `cargo gbt test --states` gives a squeeziness, and what that costs.

Costs are CPU seconds from an empty target directory, with doctests, beside `cargo gbt test`. Both runs must give
every test the same outcome, and measure the same functions.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import CORPUS, Crate, fetch, gbt, geometric_mean, header, row, run

OUTSIDE = [
    Crate("slab", "0.4.12"),
    Crate("scopeguard", "1.2.0"),
    Crate("quick-xml", "0.43.0"),
    Crate("camino", "1.2.6"),
    Crate("heck", "0.5.0"),
]
"""The first five of gbt's own dependencies, sorted and shuffled with seed 13, that are published with tests which pass."""

DRAWN = ["indexmap", "unicode-width", "adler2", "target-lexicon", "async-channel", *(crate.name for crate in OUTSIDE)]
"""The first five of the corpus, shuffled in the same way, and those above."""

CRATES = CORPUS | {crate.name: crate for crate in OUTSIDE}


@dataclass(frozen=True)
class Result:
    name: str
    called: int
    with_figure: int
    whole: int
    ratio: float
    same: bool


def cold(crate: Crate, folder: Path, *flags: str) -> tuple[float, Any]:
    """The CPU time and the report of a run from an empty target directory."""
    shutil.rmtree(folder / "target", ignore_errors=True)
    cpu = run([gbt(), "test", *flags, *crate.test_arguments], folder, ok=(0, 4)).cpu
    return cpu, json.loads(run([gbt(), "report", "--json"], folder).stdout)


def outcomes(report: Any) -> tuple[list[tuple[str, str]], list[str]]:
    tests = sorted((test["name"], test["outcome"]) for test in report["tests"])
    return tests, sorted(function["name"] for function in report["functions"])


def measure(crate: Crate, folder: Path) -> Result:
    (plain, without), (cost, report) = cold(crate, folder), cold(crate, folder, "--states")
    called = [function for function in report["functions"] if function["totals"]["function"]["covered"]]
    called = [it for it in called if "const " not in (folder / it["file"]).read_text().split("\n")[it["line"] - 1].split("fn ")[0]]
    figures = [function["squeeziness"] for function in called if function["squeeziness"]]
    whole = sum(not figure["unseen"] for figure in figures)
    result = Result(crate.name, len(called), len(figures), whole, cost / plain, outcomes(without) == outcomes(report))
    unseen = Counter(part for figure in figures for part in figure["unseen"]).most_common(1)
    commonest = f"`{unseen[0][0]}`" if unseen else ""
    row(crate.name, len(called), len(figures), whole, commonest, plain, result.ratio, "yes" if result.same else "no")
    return result


def summarize(title: str, results: list[Result]) -> None:
    if called := sum(result.called for result in results):
        with_figure, whole = sum(result.with_figure for result in results), sum(result.whole for result in results)
        print(
            f"{title}: of {called} called functions in {len(results)} crates, {with_figure / called:.1%} have a figure and "
            f"{whole / called:.1%} have nothing unseen; the cost is {geometric_mean([result.ratio for result in results]):.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", default=list(CRATES))
    names = parser.parse_args().crates
    with tempfile.TemporaryDirectory() as scratch:
        # The runtime is compiled once for each toolchain, and so belongs to no crate's cost.
        run(["cargo", "new", "--lib", "--vcs=none", "warm"], Path(scratch))
        run([gbt(), "test", "--lib"], Path(scratch, "warm"))
        header("Crate", "Called", "With a figure", "Nothing unseen", "Most often unseen", "`test`, s", "`--states`", "Same")
        results = []
        for name in names:
            results.append(measure(CRATES[name], fetch(CRATES[name], Path(scratch))))
            shutil.rmtree(Path(scratch, name))
    print()
    summarize("Drawn", [result for result in results if result.name in DRAWN])
    summarize("Corpus", [result for result in results if result.name in CORPUS])
    sys.exit(not all(result.same for result in results))


if __name__ == "__main__":
    main()
