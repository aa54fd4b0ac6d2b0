#!/usr/bin/env python3
"""Checks `cargo gbt test` against `cargo test` on real crates, and measures what it costs.

For each crate, both must give every test and doctest the same outcome, and an unchanged rerun must compile
nothing. Costs are CPU seconds from an empty target directory, first for `--tests` and then with the doctests
added. cargo-llvm-cov is measured too if it is on the path; on stable it cannot measure doctests. No side compiles debug
information, or incrementally.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import CORPUS, NO_DEBUG_INFO, UNTUNED, Crate, crate_named, fetch, gbt, geometric_mean, header, row, run

RESULT = re.compile(r"^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok|FAILED|ignored)", re.M)
OUTCOMES = {"ok": "passed", "FAILED": "failed", "ignored": "ignored"}


@dataclass(frozen=True)
class Result:
    name: str
    problems: list[str]
    measured: int
    skipped: int
    ratio: float
    peer_ratio: float | None
    ratio_with_doctests: float


def compare(crate: Crate, folder: Path, flags: list[str], env: dict[str, str], with_peer: bool) -> Result:
    stages = [[targets, *flags, *crate.test_arguments] for targets in ("--tests", "--doc")]
    plain = [run(["cargo", "test", "--no-fail-fast", *stage], folder, ok=None) for stage in stages]
    if "no library targets" in plain[1].stderr:
        del stages[1], plain[1]
    expected = sorted((name, OUTCOMES[word]) for it in plain for name, word in RESULT.findall(it.stdout))
    shutil.rmtree(folder / "target")

    # The first prints a report, as the peer does. The second adds to it.
    cold = [run([gbt(), "test", *stages[0]], folder, env, ok=(0, 4))]
    cold += [run([gbt(), "test", "--no-report", *stage], folder, env, ok=(0, 4)) for stage in stages[1:]]
    report = json.loads(run([gbt(), "report", "--json"], folder).stdout)
    found = sorted((test["name"], test["outcome"]) for test in report["tests"])
    reruns = [["--tests", *flags, "--", "no test has this name"], *stages[1:]]
    again = "".join(run([gbt(), "test", *stage], folder, env, ok=(0, 4)).stderr for stage in reruns)
    shutil.rmtree(folder / "target")

    problems = [f"only under cargo test: {it}" for it in sorted(set(expected) - set(found))]
    problems += [f"only under gbt: {it}" for it in sorted(set(found) - set(expected))]
    problems += [f"{len(found)} tests, not {len(expected)}"] * (len(found) != len(expected) or not expected)
    problems += ["the rerun compiled something"] * ("Compiling" in again)

    peer = run(["cargo", "llvm-cov", *stages[0]], folder, ok=None) if with_peer else None
    shutil.rmtree(folder / "target", ignore_errors=True)

    measured, skipped = sum(it["is_function"] for it in report["functions"]), sum(it["whole"] for it in report["skipped"])
    ratio, whole = cold[0].cpu / plain[0].cpu, sum(it.cpu for it in cold) / sum(it.cpu for it in plain)
    peer_ratio = peer.cpu / plain[0].cpu if peer and peer.code == 0 else None
    row(crate.name, len(found), "no" if problems else "yes", measured, skipped, plain[0].cpu, ratio, peer_ratio or "-", whole)
    notes = [f"skipped {it['name']}: {it['reason']}" for it in report["skipped"]]
    sys.stderr.writelines(f"{crate.name}: {note}\n" for note in problems + notes)
    return Result(crate.name, problems, measured, skipped, ratio, peer_ratio, whole)


def prepare(name: str, scratch: Path) -> tuple[Crate, Path]:
    """Copies a folder, or fetches a crate. Crates joined by commas become the members of one workspace."""
    if "/" in name:
        copy = scratch / Path(name).name
        shutil.copytree(name, copy, ignore=shutil.ignore_patterns("target", ".git"))
        return Crate(copy.name, ""), copy
    crates = [crate_named(part) for part in name.split(",")]
    if len(crates) == 1:
        return crates[0], fetch(crates[0], scratch)
    folder = scratch / f"{crates[0].name}-workspace"
    for crate in crates:
        manifest = fetch(crate, folder) / "Cargo.toml"
        manifest.write_text(manifest.read_text().replace("\n[workspace]\n", "\n"))
    patches = "".join(f'{crate.name} = {{ path = "{crate.name}" }}\n' for crate in crates)
    members = json.dumps([crate.name for crate in crates])
    (folder / "Cargo.toml").write_text(f'[workspace]\nresolver = "2"\nmembers = {members}\n[patch.crates-io]\n{patches}')
    return Crate(folder.name, ""), folder


def summarize(results: list[Result]) -> None:
    print("Cold CPU against cargo test, geometric mean:")
    print(f"  gbt, with doctests: {geometric_mean([it.ratio_with_doctests for it in results]):.2f}")
    print(f"  gbt, --tests: {geometric_mean([it.ratio for it in results]):.2f}")
    if peers := [it.peer_ratio for it in results if it.peer_ratio]:
        print(f"  cargo-llvm-cov, --tests, on {len(peers)} crates: {geometric_mean(peers):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", default=list(CORPUS), help="corpus names, NAME@VERSION, or folders")
    parser.add_argument("--untuned", action="store_true", help="take the crates that gbt was not tuned on")
    parser.add_argument("--cargo", action="append", default=[], help="a further flag, as in --cargo=--workspace")
    parser.add_argument("--no-peer", action="store_true", help="do not measure cargo-llvm-cov")
    parser.add_argument("--first-run", action="store_true", help="compile gbt's runtime anew for each crate")
    options = parser.parse_args()
    with_peer = not options.no_peer and shutil.which("cargo-llvm-cov") is not None

    os.environ.update(NO_DEBUG_INFO, CARGO_INCREMENTAL="0")
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch, "cache")
        env = {"GBT_CACHE_DIR": str(cache)}
        run(["cargo", "new", "--lib", "--vcs=none", "warm"], Path(scratch))
        runtime = run([gbt(), "test", "--lib"], Path(scratch, "warm"), env)
        print(f"First run on an empty crate, which compiles the runtime: {runtime.cpu:.2f} CPU seconds")
        header("Crate", "Tests", "Same", "Measured", "Skipped", "Plain, s", "gbt", "llvm-cov", "gbt, doctests too")
        for name in [crate.name for crate in UNTUNED] if options.untuned else options.crates:
            if options.first_run:
                shutil.rmtree(cache)
            results.append(compare(*prepare(name, Path(scratch)), options.cargo, env, with_peer))
    summarize(results)
    sys.exit(any(it.problems for it in results))


if __name__ == "__main__":
    main()
