#!/usr/bin/env python3
"""Repeats the experiment of Androutsopoulos, Clark, Dan, Hierons and Harman (ICSE 2014) on libm.

Twelve of libm's functions and eight small programs each get 5,000 seeded inputs and their OAAN mutants. The
tables are set beside the paper's tables 3 to 7.
"""

import argparse
import json
import random
import re
import shutil
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from common import fetch, gbt, header, row, run

SOURCES = Path(__file__).resolve().parent / "propagation"

SUBJECT_FILES = {"tgamma", "lgamma_r", "erf", "j0", "j1", "jn", "expm1", "log1p", "small"}

PAPER_SHARES = {"ep": 84.73, "fep": 9.85, "cc1": 4.89, "cc2": 0.44}
PAPER_CORRELATIONS = {
    "all": [0.715267, 0.699165, 0.955647, 0.948299, 0.031510],
    "numeric": [0.974459, 0.974459, 0.998526, 0.998526, -0.001361],
    "small": [0.705367, 0.686284, 0.761889, 0.666140, 0.005787],
}
PAPER_BOUNDS = {0.1: (0.090683, 0.090683), 0.01: (0.001120, 0.001120), 0.001: (0.000800, 0.000200)}

# For each metric, whether it is by path, and its key.
METRICS = [(False, "squeeziness"), (False, "with_upper"), (True, "squeeziness"), (True, "with_upper"), (True, "lower_path")]

Json = dict[str, Any]


def prepare(parent: Path) -> Path:
    """libm with the small programs as one more module, and the inputs as its only test target."""
    crate = fetch("libm", parent)
    shutil.copy(SOURCES / "small.rs", crate / "src")
    with (crate / "src/lib.rs").open("a") as root:
        root.write("pub mod small;\n")
    with (crate / "Cargo.toml").open("a") as manifest:
        manifest.write('\n[[test]]\nname = "inputs"\npath = "inputs.rs"\n')
        # Mutants elsewhere would only be compiled, and take most of the time.
        others = [it.relative_to(crate).as_posix() for it in crate.glob("src/**/*.rs") if it.stem not in SUBJECT_FILES]
        manifest.write(f"\n[package.metadata.gbt]\nexclude = {json.dumps(sorted(others))}\n")
    shutil.copy(SOURCES / "inputs.rs", crate)
    return crate


def group(mutant: Json) -> str:
    return "small" if "::small::" in mutant["function"] else "numeric"


def choose(listed: list[Json], most: int, seed: int) -> list[Json]:
    """The mutants of the subjects. As in the paper, a subject with too many gets a random sample."""
    subjects = set(re.findall(r"^    (libm|small)::(\w+)\(", (SOURCES / "inputs.rs").read_text(), re.MULTILINE))
    by_subject = defaultdict(list)
    for mutant in listed:
        subject = ("small" if group(mutant) == "small" else "libm", mutant["function"].rsplit("::", 1)[1])
        if subject in subjects:
            by_subject[subject].append(mutant)
    chooser = random.Random(seed)
    return [it for _, all in sorted(by_subject.items()) for it in chooser.sample(all, min(most, len(all)))]


def ranks(values: Sequence[float]) -> list[float]:
    rounded = [round(it, 9) for it in values]
    rank, below = {}, 0
    for value, tie in groupby(sorted(rounded)):
        count = len(list(tie))
        rank[value], below = below + (count + 1) / 2, below + count
    return [rank[it] for it in rounded]


def spearman(mutants: list[Json], by_path: bool, key: str) -> tuple[float, int]:
    points = [it["propagation"] for it in mutants]
    scopes = [path for it in points for path in it["paths"]] if by_path else points
    return statistics.correlation(ranks([it[key] for it in scopes]), ranks([it["p_fep"] for it in scopes])), len(scopes)


def table(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def show(report: Json) -> None:
    measured = [it for it in report["mutants"] if it["propagation"]]
    groups = {name: [it for it in measured if name in ("all", group(it))] for name in PAPER_CORRELATIONS}

    def total(mutants: list[Json], key: str) -> int:
        return sum(it["propagation"][key] for it in mutants)

    header("Subjects", "Functions", "Mutants", "Cases", "Left out")
    for name, mutants in groups.items():
        row(name, len({it["function"] for it in mutants}), len(mutants), total(mutants, "inputs"), total(mutants, "left_out"))
    print(f"\n{len(report['propagation']['unmeasured'])} more mutants have no figures.")

    table("Class (table 3)", "Paper", *groups)
    for key, share in PAPER_SHARES.items():
        row(key.upper(), f"{share:.2f}%", *(f"{total(it, key) / total(it, 'inputs'):.2%}" for it in groups.values()))

    table("Spearman (tables 4 to 6)", *(f"{name}: {side}" for name in groups for side in ("paper", "here (pairs)")))
    for index, metric in enumerate(METRICS):
        found = {name: spearman(mutants, *metric) for name, mutants in groups.items()}
        own = report["propagation"]["correlations"][f"exp{index + 1}"]["spearman"]
        assert abs(own - found["all"][0]) < 1e-4, f"gbt gives {own} for EXP{index + 1}, and this script {found['all'][0]}"
        cells = ((f"{PAPER_CORRELATIONS[name][index]:.3f}", f"{rho:.3f} ({pairs})") for name, (rho, pairs) in found.items())
        row(f"EXP{index + 1}", *(cell for pair in cells for cell in pair))

    table("EXP1 at most (table 7)", "Paper: largest EXP1", "Paper: largest p(FEP)", "Mutants", "Largest EXP1", "Largest p(FEP)")
    for it in report["propagation"]["bounds"]:
        figures = [f"{figure:.6f}" for figure in (*PAPER_BOUNDS[it["bound"]], it["max_squeeziness"], it["max_p_fep"])]
        row(str(it["bound"]), *figures[:2], it["mutants"], *figures[2:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mutants", type=int, default=100, help="the most mutants of one function")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        crate, env = prepare(Path(scratch)), {"EXPERIMENT_SEED": str(arguments.seed)}
        listing = run([gbt(), "gbt", "mutate", "--list", "--json", "--operator=arithmetic", "--test=inputs"], crate, env)
        ids = ",".join(it["id"] for it in choose(json.loads(listing.stdout), arguments.mutants, arguments.seed))
        measuring = run([gbt(), "gbt", "propagation", "--test=inputs", f"--id={ids}"], crate, env)
        show(json.loads(run([gbt(), "gbt", "report", "--json"], crate).stdout))
        print(f"\n{listing.cpu + measuring.cpu:.0f} CPU seconds, {measuring.peak_megabytes:.0f} MB at most in one process.")


if __name__ == "__main__":
    main()
