#!/usr/bin/env python3
"""How soon exploration finds the twenty faults of `tests/fixtures/faults`, next to Shuttle's PCT scheduler.

With `shuttle` as its argument, it runs only Shuttle's side. A seed that finds nothing counts as infinitely many runs.
"""

import json
import math
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import Any

from common import REPOSITORY, gbt, header, row, run

FIXTURE = REPOSITORY / "tests/fixtures/faults"
PROGRAMS = sorted(path.stem for path in FIXTURE.glob("src/*.rs") if path.stem != "lib")
SEEDS = range(11)
TIMES = 100

# The programs that are left out of the comparison.
NOT_FOR_SHUTTLE = {
    "election": "the fixed version fails, since Shuttle interrupts a task of a current-thread runtime at any point",
    "event_feed": "it does not compile, since Shuttle's `broadcast` is a stub with other signatures",
    "startup_gate": "it does not compile, since Shuttle's parking_lot has no `Condvar`",
    "terminal_probe": "it does not compile, since Shuttle has no `OnceLock`",
}

SHUTTLE_DEPENDENCIES = """[dependencies]
parking_lot = { package = "shuttle-parking_lot", version = "0.12", features = ["shuttle"] }
shuttle = "0.9"
tokio = { package = "shuttle-tokio", version = "1", features = ["shuttle", "macros", "rt", "rt-multi-thread", "sync", "time"] }
"""

# It prints a line for each execution, because a failure can abort the process.
SHUTTLE_TEST = """
#[test]
fn holds() {
    let seed = std::env::var("SEED").unwrap().parse().unwrap();
    let scheduler = shuttle::scheduler::PctScheduler::new_from_seed(seed, 3, 1000);
    let mut config = shuttle::Config::new();
    config.failure_persistence = shuttle::FailurePersistence::None;
    shuttle::Runner::new(scheduler, config).run(|| {
        println!("next execution");
        BODY
    });
}
"""


def copy_of_fixture(folder: Path) -> Path:
    return Path(shutil.copytree(FIXTURE, folder, ignore=shutil.ignore_patterns("target"), copy_function=shutil.copy))


def test_binary(folder: Path, *flags: str) -> str:
    built = run(["cargo", "test", "--lib", "--no-run", "--message-format=json-render-diagnostics", *flags], folder)
    return next(str(it["executable"]) for it in map(json.loads, built.stdout.splitlines()) if it.get("executable"))


def shown(runs: float | None) -> str:
    return "-" if runs is None else "∞" if math.isinf(runs) else f"{runs:g}"


def ported(source: str) -> str:
    """The same program on Shuttle's primitives, with the body of its test under PCT."""
    source = re.sub(r"\bstd::(sync|thread)\b", r"shuttle::\1", source)
    source = re.sub(r"#\[(?:tokio::)?test\b.*\]\n(async )?fn holds\(", r"#[cfg(test)]\n\1fn body(", source)
    body = "shuttle::future::block_on(body());" if "async fn body(" in source else "body();"
    return source + SHUTTLE_TEST.replace("BODY", body)


def port(folder: Path, programs: Iterable[str]) -> None:
    manifest = folder / "Cargo.toml"
    manifest.write_text(manifest.read_text().partition("[dependencies]")[0] + SHUTTLE_DEPENDENCIES)
    (folder / "src/lib.rs").write_text("".join(f"pub mod {program};\n" for program in programs))
    for path in (folder / f"src/{program}.rs" for program in PROGRAMS):
        path.write_text(ported(path.read_text()))


def shuttle_runs(binary: str, program: str, seed: int) -> float:
    """The executions up to and including the first that fails."""
    ran = run([binary, "--exact", f"{program}::holds", "--nocapture"], Path(binary).parent, {"SEED": str(seed)}, ok=None)
    executions = ran.stdout.count("next execution")
    if executions == 0 or "exceeded max_steps" in ran.stderr:
        sys.exit(f"Shuttle cannot run `{program}` with seed {seed}:\n{ran.stderr[-2000:]}")
    return executions if ran.code else math.inf


def shuttle_side(scratch: Path) -> dict[str, list[float]]:
    """For each program that Shuttle can run, the runs to the first failure by seed."""
    folder = copy_of_fixture(scratch / "shuttle")
    programs = [program for program in PROGRAMS if program not in NOT_FOR_SHUTTLE]
    port(folder, programs)
    fixed = test_binary(folder, "--release", "--features=fixed")
    for program in programs:
        if any(math.isfinite(shuttle_runs(fixed, program, seed)) for seed in SEEDS):
            sys.exit(f"The fixed `{program}` fails under Shuttle")
    faulty = test_binary(folder, "--release")
    return {program: [shuttle_runs(faulty, program, seed) for seed in SEEDS] for program in programs}


def print_left_out() -> None:
    print()
    for program, reason in NOT_FOR_SHUTTLE.items():
        print(f"- `{program}` is left out for Shuttle: {reason}.")


def shuttle_alone(scratch: Path) -> None:
    shuttle = shuttle_side(scratch)
    header("Program", "Seeds that find it", "Shuttle's median runs")
    for program in PROGRAMS:
        runs = shuttle.get(program)
        cells = (f"{sum(map(math.isfinite, runs))}/{len(SEEDS)}", shown(median(runs))) if runs else ("-", "-")
        row(f"`{program}`", *cells)
    print_left_out()
    print(f"\nOver {len(shuttle)} programs, the median of Shuttle's medians is {shown(median(map(median, shuttle.values())))}.")


def program_of(entry: Any) -> str:
    """The program of an exploration or a failure."""
    return str(re.findall(r"(\w+)::holds", entry["test"])[0])


def explore(folder: Path, seed: int, *flags: str) -> Any:
    command = ["messages", "--explore", "--lib", "--json", "--seed", str(seed), *flags]
    return json.loads(run([gbt(), *command], folder, ok=(0, 2)).stdout)


def plain_passes(binary: str, program: str) -> int:
    command = ["timeout", "5", binary, "--exact", f"{program}::holds"]
    return sum(run(command, Path(binary).parent, ok=None).code == 0 for _ in range(TIMES))


def failed_replays(folder: Path, script: str) -> int:
    replayed = run([gbt(), "replay", script, "--lib", f"--repeat={TIMES}"], folder, ok=(0, 2))
    return int(re.findall(r"(\d+) of \d+ runs failed", replayed.stdout)[0])


def compare(scratch: Path) -> None:
    folder = copy_of_fixture(scratch / "faults")
    binary = test_binary(folder)
    passes = {program: plain_passes(binary, program) for program in PROGRAMS}
    runs = {program: [math.inf for _ in SEEDS] for program in PROGRAMS}
    replays: dict[str, str] = {}
    for seed in SEEDS:
        found = explore(folder, seed)
        for it in found["explorations"]:
            runs[program_of(it)][seed] = it["first_failure"] or math.inf
        # The first script of each program, before another seed can overwrite it.
        for it in found["failures"] if seed == 0 else []:
            if program_of(it) not in replays:
                replays[program_of(it)] = f"{failed_replays(folder, it['script'])}/{TIMES}"
    alarms = Counter(map(program_of, explore(folder, 0, "--features=fixed")["failures"]))
    ours = {program: median(by_seed) for program, by_seed in runs.items()}
    theirs = {program: median(by_seed) for program, by_seed in shuttle_side(scratch).items()}

    titles = "Seeds that find it", "gbt's median runs", "Shuttle's median runs", "Failed replays", "Alarms once fixed"
    header("Program", "Plain passes", *titles)
    for program in PROGRAMS:
        seeds = f"{sum(map(math.isfinite, runs[program]))}/{len(SEEDS)}"
        medians = shown(ours[program]), shown(theirs.get(program))
        row(f"`{program}`", f"{passes[program]}/{TIMES}", seeds, *medians, replays.get(program, "-"), alarms[program])
    print_left_out()

    print(f"\ngbt finds {sum(math.isfinite(by_seed[0]) for by_seed in runs.values())} of {len(PROGRAMS)} at seed 0.")
    print(f"Over the {len(theirs)} programs that Shuttle can run, the median of the medians is", end=" ")
    print(f"{shown(median(ours[it] for it in theirs))} for gbt and {shown(median(theirs.values()))} for Shuttle.")
    fewer, more = sum(ours[it] < theirs[it] for it in theirs), sum(ours[it] > theirs[it] for it in theirs)
    found = [program for program, runs in theirs.items() if math.isfinite(runs)]
    print(f"Over the {len(found)} that Shuttle finds, it is {shown(median(ours[it] for it in found))} for gbt", end=" ")
    print(f"and {shown(median(theirs[it] for it in found))} for Shuttle.")
    print(f"gbt needs fewer runs on {fewer}, as many on {len(theirs) - fewer - more}, and more on {more}.")


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["shuttle"]):
        sys.exit("usage: faults.py [shuttle]")
    with tempfile.TemporaryDirectory() as temporary:
        (shuttle_alone if sys.argv[1:] else compare)(Path(temporary))
