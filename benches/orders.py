#!/usr/bin/env python3
"""Whether exploration finds the examples' planted faults, how reliably scripts repeat them, and what ten races cost.

With `threadpool` as its argument, it runs that crate's own tests under `cargo gbt messages` instead.
"""

import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import REPOSITORY, Crate, fetch, gbt, header, row, run

EXAMPLES = REPOSITORY / "examples"
TIMES = 100


def messages(folder: Path, *flags: str) -> Any:
    return json.loads(run([gbt(), "messages", "--json", *flags], folder, ok=(0, 2)).stdout)


def plain_passes(example: str) -> int:
    built = run(["cargo", "test", "-p", example, "--lib", "--no-run", "--message-format=json"], EXAMPLES)
    program = next(it["executable"] for it in map(json.loads, built.stdout.splitlines()) if it.get("executable"))
    return sum(run([program], EXAMPLES / example, ok=None).code == 0 for _ in range(TIMES))


def failed_replays(example: str, script: str) -> int:
    replayed = run([gbt(), "replay", script, "-p", example, "--lib", f"--repeat={TIMES}"], EXAMPLES, ok=(0, 2))
    return int(re.findall(r"(\d+) of \d+ runs failed", replayed.stdout)[0])


def planted_faults() -> None:
    header("Example", "Plain passes", "Explored runs", "Scripts", "Failed replays, worst script", "Scripts once fixed")
    for example in ["race", "lost-message", "deadlock"]:
        explore = ["--explore", "--lib", "-p", example]
        found = messages(EXAMPLES, *explore)
        replays = min((failed_replays(example, it["script"]) for it in found["failures"]), default=0)
        fixed = messages(EXAMPLES, *explore, "--features=fixed")
        counts = found["explorations"][0]["runs"], len(found["failures"])
        row(f"`{example}`", f"{plain_passes(example)}/{TIMES}", *counts, f"{replays}/{TIMES}", len(fixed["failures"]))


def ten_races() -> None:
    found = messages(EXAMPLES, "--explore", "--lib", "-p", "ten-races")
    pairs, explored = found["totals"]["pairs"], found["explorations"][0]
    print(f"\nten-races: {pairs['covered']} of {pairs['total']} pairs after {explored['runs_for_pairs']} runs", end="")
    print(f", of {explored['runs']} in all")


def threadpool() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = fetch(Crate("threadpool", "1.8.1"), Path(scratch))
        # Its tests mostly sleep.
        pairs = messages(folder, "--", "--test-threads=8")["totals"]["pairs"]
        outcomes = [it["outcome"] for it in json.loads(run([gbt(), "report", "--json"], folder).stdout)["tests"]]
    print(f"threadpool: {outcomes.count('passed')} of {len(outcomes)} tests pass", end="")
    print(f", and cover {pairs['covered']} of {pairs['total']} pairs")


if __name__ == "__main__":
    if sys.argv[1:] == ["threadpool"]:
        threadpool()
    else:
        planted_faults()
        ten_races()
