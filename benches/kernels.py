#!/usr/bin/env python3
"""What probes cost in hot code: the CPU time of four kernels in the dev profile, as ratios to plain code."""

import json
import statistics
import tempfile
from collections.abc import Mapping
from pathlib import Path

from common import REPOSITORY, gbt, header, row, run

PACKAGE = REPOSITORY / "benches" / "kernels"
KERNELS = ["recursion", "sort", "parser", "distance"]
ROUNDS = 5


def cargo_build(target: Path, *flags: str, env: Mapping[str, str] = {}) -> Path:
    command = ["cargo", "test", "--lib", "--no-run", "--message-format=json", f"--target-dir={target}", *flags]
    messages = map(json.loads, run(command, PACKAGE, env).stdout.splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def gbt_build(target: Path, *flags: str) -> Path:
    run([gbt(), "test", "--lib", "--no-report", f"--target-dir={target}", *flags, "--", "distance"], PACKAGE)
    return next(path for path in target.rglob("deps/kernels-*") if not path.suffix)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        programs = {
            "plain": cargo_build(scratch / "cargo"),
            "`-C instrument-coverage`": cargo_build(scratch / "llvm", env={"RUSTFLAGS": "-C instrument-coverage"}),
            "`#[gbt::instrument(coverage)]`": cargo_build(scratch / "cargo", "--features=coverage"),
            "`#[gbt::instrument]`": cargo_build(scratch / "cargo", "--features=states"),
            "`cargo gbt test`": gbt_build(scratch / "counters"),
            "`cargo gbt test --states`": gbt_build(scratch / "states", "--states"),
        }
        env = {"GBT_TRACE_DIR": name, "LLVM_PROFILE_FILE": str(scratch / "llvm.profraw")}
        ratios: dict[tuple[str, str], list[float]] = {}
        for _ in range(ROUNDS):
            for kernel in KERNELS:
                times = {build: run([program, kernel], scratch, env).cpu for build, program in programs.items()}
                for build, cpu in times.items():
                    ratios.setdefault((build, kernel), []).append(cpu / times["plain"])
    header("Build", *KERNELS)
    for build in list(programs)[1:]:
        row(build, *(statistics.median(ratios[build, kernel]) for kernel in KERNELS))


if __name__ == "__main__":
    main()
