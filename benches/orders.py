#!/usr/bin/env python3
"""Whether exploration finds the examples' planted faults, how reliably scripts repeat them, and what ten races cost.

With `crates` as its argument, it explores the untouched tests of six concurrent crates instead, and lists what fails.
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

# Each with the flags that its tests need. Those of the pools mostly sleep.
CRATES = [
    (Crate("mini-redis", "0.4.1"), []),
    (Crate("tokio-util", "0.7.15"), ["--features=full"]),
    (Crate("bb8", "0.9.0"), []),
    (Crate("deadpool", "0.12.3"), ["--features=rt_tokio_1"]),
    (Crate("r2d2", "0.8.10"), []),
    (Crate("threadpool", "1.8.1"), ["--", "--test-threads=4"]),
]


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


def real_crates() -> None:
    header("Crate", "Tests that pass", "Pairs covered", "Tests explored", "Runs", "Failures", "With no thread held up")
    failures = []
    for crate, flags in CRATES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = fetch(crate, Path(scratch))
            found = messages(folder, "--explore", "--tests", "--max-time=10", *flags)
            tests = json.loads(run([gbt(), "report", "--json"], folder).stdout)["tests"]
        outcomes = [test["outcome"] for test in tests if test["outcome"] != "ignored"]
        pairs, explored = found["totals"]["pairs"], found["explorations"]
        counts = len(explored), sum(test["runs"] for test in explored), len(found["failures"])
        prompt = sum(failure["held_up_ms"] == 0 for failure in found["failures"])
        row(crate.name, f"{outcomes.count('passed')}/{len(outcomes)}", f"{pairs['covered']}/{pairs['total']}", *counts, prompt)
        failures += [(crate.name, failure) for failure in found["failures"]]
    for name, failure in failures:
        print(f"\n{name}: {failure['kind']} in {failure['test']}")
        story = (f"{scene['thread']} {scene['does']} at {scene['at']}" for scene in failure["story"])
        print(*(f"    {line}" for line in [*story, *failure["details"]]), sep="\n")


if __name__ == "__main__":
    if sys.argv[1:] == ["crates"]:
        real_crates()
    else:
        planted_faults()
        ten_races()
