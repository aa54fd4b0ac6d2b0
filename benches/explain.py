#!/usr/bin/env python3
"""Measures what `mutate --explain` costs beside `mutate`, cold, and how many survivors get a reason."""

import argparse
import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from common import CORPUS, fetch, gbt, header, row, run

REASONS = ["not_reached", "not_infected", "masked", "not_asserted", "unknown"]


def cold(crate: Path, *flags: str) -> float:
    """The CPU time of `mutate` from an empty target directory."""
    shutil.rmtree(crate / "target", ignore_errors=True)
    return run([gbt(), "mutate", *flags, *CORPUS[crate.name].test_arguments], crate, ok=(0, 2)).cpu


def warm_up(scratch: Path) -> None:
    """Compiles gbt's runtimes, which are kept for each toolchain and so belong to no crate's cost."""
    example = shutil.copytree(Path(__file__).resolve().parent.parent / "tests/fixtures/golden", scratch / "golden")
    run([gbt(), "gbt", "mutate", "--explain"], example, ok=(0, 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", default=["strsim", "semver", "humantime"])
    arguments = parser.parse_args()
    header("Crate", "Survivors", *(f"`{it}`" for it in REASONS), "With a reason", "`mutate`, CPU s", "`--explain`, CPU s", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        warm_up(Path(scratch))
        for name in arguments.crates:
            crate = fetch(name, Path(scratch))
            plain, explained = cold(crate), cold(crate, "--explain")
            mutants = json.loads(run([gbt(), "gbt", "report", "--json"], crate).stdout)["mutants"]
            reasons = Counter(it["reason"] for it in mutants if it["status"] == "survived")
            known = f"{1 - reasons['unknown'] / max(1, reasons.total()):.1%}"
            row(name, reasons.total(), *(reasons[it] for it in REASONS), known, plain, explained, explained / plain)


if __name__ == "__main__":
    main()
