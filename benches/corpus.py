#!/usr/bin/env python3
"""Checks `cargo gbt test` against `cargo test` on real crates, and measures what it costs.

For each crate, both must give every test and doctest the same outcome, and an unchanged rerun must compile
nothing. Costs are CPU seconds from an empty target directory. cargo-llvm-cov is measured too if it is on
the path; it leaves doctests out, so compare it under --tests.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import CORPUS, Crate, fetch, gbt, geometric_mean, header, row, run

RESULT = re.compile(r"^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok|FAILED|ignored)", re.M)
OUTCOMES = {"ok": "passed", "FAILED": "failed", "ignored": "ignored"}

# Nearly all of its functions are `const fn`, which cannot hold probes.
UNMEASURABLE = "const-str"


@dataclass(frozen=True)
class Result:
    name: str
    problems: list[str]
    measured: int
    skipped: int
    ratio: float
    peer_ratio: float | None


def compare(crate: Crate, folder: Path, flags: list[str], env: dict[str, str], with_peer: bool) -> Result:
    arguments = [*flags, *crate.test_arguments]
    plain = run(["cargo", "test", "--no-fail-fast", *arguments], folder, ok=None)
    expected = sorted((name, OUTCOMES[word]) for name, word in RESULT.findall(plain.stdout))
    shutil.rmtree(folder / "target")

    cold = run([gbt(), "test", *arguments], folder, env, ok=(0, 4))
    report = json.loads(run([gbt(), "report", "--json"], folder).stdout)
    found = sorted((test["name"], test["outcome"]) for test in report["tests"])
    again = run([gbt(), "test", *arguments], folder, env, ok=(0, 4))
    shutil.rmtree(folder / "target")

    problems = [f"only under cargo test: {it}" for it in sorted(set(expected) - set(found))]
    problems += [f"only under gbt: {it}" for it in sorted(set(found) - set(expected))]
    problems += [f"{len(found)} tests, not {len(expected)}"] * (len(found) != len(expected) or not expected)
    problems += ["the rerun compiled something"] * ("Compiling" in again.stderr)

    peer = run(["cargo", "llvm-cov", *arguments], folder, ok=None) if with_peer else None
    peer_ratio = peer.cpu / plain.cpu if peer and peer.code == 0 else None
    shutil.rmtree(folder / "target", ignore_errors=True)

    measured, skipped, ratio = len(report["functions"]), len(report["skipped"]), cold.cpu / plain.cpu
    verdict = "no" if problems else "yes"
    row(crate.name, len(found), verdict, measured, skipped, plain.cpu, ratio, peer_ratio or "-", again.cpu)
    for it in report["skipped"]:
        if it["reason"] != "const fn":
            print(f"{crate.name}: skipped {it['name']} ({it['file']}:{it['line']}): {it['reason']}", file=sys.stderr)
    return Result(crate.name, problems, measured, skipped, ratio, peer_ratio)


def summarize(results: list[Result]) -> None:
    counted = [it for it in results if it.name != UNMEASURABLE]
    measured, total = sum(it.measured for it in counted), sum(it.measured + it.skipped for it in counted)
    print(f"\nMeasured: {measured} of {total} functions ({measured / max(total, 1):.1%}), without {UNMEASURABLE}")
    print(f"Cold CPU against cargo test, geometric mean: gbt {geometric_mean([it.ratio for it in results]):.2f}")
    if peers := [it.peer_ratio for it in results if it.peer_ratio]:
        print(f"cargo-llvm-cov, on {len(peers)} crates: {geometric_mean(peers):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", default=list(CORPUS), help="corpus names, or NAME@VERSION")
    parser.add_argument("--tests", action="store_true", help="leave doctests out")
    parser.add_argument("--all-features", action="store_true")
    parser.add_argument("--no-peer", action="store_true", help="do not measure cargo-llvm-cov")
    parser.add_argument("--first-run", action="store_true", help="compile gbt's runtime anew for each crate")
    options = parser.parse_args()
    flags = ["--tests"] * options.tests + ["--all-features"] * options.all_features
    with_peer = not options.no_peer and shutil.which("cargo-llvm-cov") is not None

    results = []
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch, "cache")
        env = {"GBT_CACHE_DIR": str(cache)}
        run(["cargo", "new", "--lib", "--vcs=none", "warm"], Path(scratch))
        runtime = run([gbt(), "test", "--lib"], Path(scratch, "warm"), env)
        print(f"First run on an empty crate, which compiles the runtime: {runtime.cpu:.2f} CPU seconds")
        header("Crate", "Tests", "Same", "Measured", "Skipped", "cargo test, s", "gbt", "llvm-cov", "Rerun, s")
        for name in options.crates:
            if options.first_run:
                shutil.rmtree(cache)
            crate = CORPUS.get(name) or Crate(*name.split("@"))
            results.append(compare(crate, fetch(crate, Path(scratch)), flags, env, with_peer))
    summarize(results)
    sys.exit("\n".join(f"{it.name}: {problem}" for it in results for problem in it.problems) or 0)


if __name__ == "__main__":
    main()
