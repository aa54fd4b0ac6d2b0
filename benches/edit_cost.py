#!/usr/bin/env python3
"""The CPU of `mutate --tests` after one seeded edit to a function or a test, against that of a whole run.

Functions and tests take turns, and the edits add up. A whole run is `--no-cache`, with the dependencies and gbt's runtime built.
"""

import argparse
import os
import random
import re
import statistics
import tempfile
from pathlib import Path

from common import NO_DEBUG_INFO, fetch, gbt, header, row, run
from mutation_common import mutate, test_arguments, viable
from passing_edits import FUNCTION_EDIT, TEST_EDIT, apply

# After globset, the corpus crates of 3,000 to 10,000 lines.
SUBJECTS = ["globset@0.4.16", "const-str", "httparse", "lru", "smallvec", "target-lexicon"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", default=SUBJECTS)
    parser.add_argument("--edits", type=int, default=16)
    options = parser.parse_args()
    os.environ.update(NO_DEBUG_INFO)
    header("Crate", "Viable mutants", "Whole run, CPU s", "Median edit", "Of a function", "Of a test", "Worst", "Median reuse")
    for name in options.subjects:
        with tempfile.TemporaryDirectory() as parent:
            folder, chance = fetch(name, Path(parent)), random.Random(name)
            # This leaves the compiler nothing to reuse for the crate itself.
            run([gbt(), "mutate", "--tests", "--list"], folder, {"CARGO_INCREMENTAL": "0"})
            whole, report = mutate(folder, "--tests", "--no-cache")
            shares, reused = list[float](), []
            while len(shares) < options.edits:
                back = apply(chance.choice(list([FUNCTION_EDIT, TEST_EDIT][len(shares) % 2](folder))))
                after = run([gbt(), "mutate", "--tests", *test_arguments(folder.name)], folder, ok=(0, 2, 4))
                if after.code == 4:
                    apply(back)
                    mutate(folder, "--tests")
                else:
                    shares.append(after.cpu / whole.cpu)
                    reused.append(reuse_of(after.stderr))
            figures = [statistics.median(shares), statistics.median(shares[::2]), statistics.median(shares[1::2]), max(shares)]
            row(name, viable(report), whole.cpu, *(f"{share:.0%}" for share in [*figures, statistics.median(reused)]))


def reuse_of(said: str) -> float:
    match = re.search(r"Reusing (\d+) of (\d+)", said)
    return int(match[1]) / int(match[2]) if match else 0


if __name__ == "__main__":
    main()
