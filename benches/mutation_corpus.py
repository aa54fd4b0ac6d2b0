#!/usr/bin/env python3
"""Runs `cargo gbt mutate` on each corpus crate, or on a shard of it."""

import argparse
import json
import math
import tempfile
from pathlib import Path

from common import CORPUS, fetch, gbt, header, row, run
from mutation_common import mutate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", default=list(CORPUS))
    parser.add_argument("--most", type=int, default=100, help="about how many mutants of a crate to judge")
    arguments = parser.parse_args()
    fates = ["killed", "timeout", "survived", "unviable"]
    header("Crate", "Mutants", "Shard", *fates, "Without a switch", "Build, CPU s", "Run, CPU s")
    for name in arguments.crates:
        with tempfile.TemporaryDirectory() as scratch:
            folder = fetch(name, Path(scratch))
            built = run([gbt(), "mutate", "--tests", "--list", "--json"], folder)
            count = len(json.loads(built.stdout))
            shard = f"0/{max(1, math.ceil(count / arguments.most))}"
            judged, report = mutate(folder, "--tests", "--shard", shard)
            overview = report["mutation"]
            refused = sum("with a switch" in it["reason"] for it in overview["skipped"])
            row(name, count, shard, *(overview[it] for it in fates), refused, built.cpu, judged.cpu)


if __name__ == "__main__":
    main()
