#!/usr/bin/env python3
"""Measures how well a ranking of functions foretells where the `masked` survivors are.

The functions are those that the report can rank: they have a squeeziness over at least eight inputs, and a mutant
that some test reaches. Each ranking is set against the number of a function's masked survivors, and against their
share of its reached mutants, by Kendall's tau. Size is the number of statements.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from common import CORPUS, fetch, gbt, header, row, run
from ranks import kendall_tau

CANDIDATES = "adler2 target-lexicon async-channel humantime lru semver either smallvec strsim num-integer glob".split()
"""The corpus in the order that `states.py` draws it, without the five crates that are empty or slowest to mutate."""

CRATES, ENOUGH_INPUTS = 6, 8
FEWEST = 5
"""A crate with fewer functions to rank, or fewer masked survivors in them, is passed over."""


@dataclass(frozen=True)
class Function:
    share: float
    bits: float
    size: int
    reached: int
    masked: int


RANKINGS: dict[str, Callable[[Function], float]] = {
    "share lost": lambda function: round(function.share, 6),
    "bits lost": lambda function: round(function.bits, 6),
    "size": lambda function: function.size,
    "share × size": lambda function: round(function.share * function.size, 6),
    # The report's: only what loses something, by size and then by share.
    "report": lambda function: round(function.size + function.share / 2, 6) if function.bits > 0 else 0,
}

TARGETS: dict[str, Callable[[Function], float]] = {
    "number": lambda function: function.masked,
    "rate": lambda function: function.masked / function.reached,
}


def functions_of(report: Any) -> list[Function]:
    judged = [mutant for mutant in report["mutants"] if mutant["status"] != "unviable" and mutant["reason"] != "not_reached"]
    reached = Counter((mutant["file"], mutant["function"]) for mutant in judged)
    masked = Counter((mutant["file"], mutant["function"]) for mutant in judged if mutant["reason"] == "masked")
    found = []
    for function in report["functions"]:
        key, figure = (function["file"], function["name"]), function["squeeziness"]
        if figure and figure["inputs"] >= ENOUGH_INPUTS and reached[key]:
            size = function["totals"]["statement"]["total"]
            found.append(Function(figure["share"], figure["bits"], size, reached[key], masked[key]))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", default=CANDIDATES)
    parser.add_argument("--reports", type=Path, help="keep each crate's JSON report here, and use those already there")
    options = parser.parse_args()
    columns = [(ranking, target) for target in TARGETS for ranking in RANKINGS]
    header("Crate", "Functions", "Masked", *(f"{ranking}: {target}" for ranking, target in columns))
    table: list[list[float]] = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.crates:
            kept = Path(options.reports or scratch, f"{name}.json")
            if not kept.exists():
                folder, arguments = fetch(name, Path(scratch)), ["--tests", *CORPUS[name].test_arguments]
                run([gbt(), "test", "--states", *arguments], folder)
                run([gbt(), "mutate", "--explain", *arguments], folder, ok=(0, 2))
                kept.write_text(run([gbt(), "report", "--json"], folder).stdout)
            functions = functions_of(json.loads(kept.read_text()))
            masked = sum(function.masked for function in functions)
            if min(len(functions), masked) < FEWEST:
                row(name, len(functions), masked, *["-"] * len(columns))
                continue
            pairs = ([(RANKINGS[ranking](one), TARGETS[target](one)) for one in functions] for ranking, target in columns)
            table.append([kendall_tau(pair) or 0.0 for pair in pairs])
            row(name, len(functions), masked, *table[-1])
            if len(table) == CRATES:
                break
    row("Median", "", "", *(median(column) for column in zip(*table)))


if __name__ == "__main__":
    main()
