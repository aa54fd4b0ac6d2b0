#!/usr/bin/env python3
"""What recording costs a channel: the CPU time of four loops of sends and receives, as ratios to std's channel."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from common import REPOSITORY, gbt, header, row, run

PACKAGE = REPOSITORY / "benches" / "channels"
LOOPS = ["one_thread", "two_threads", "four_senders", "bounded"]
PROFILES = {"dev": [], "release": ["--release"]}
ROUNDS = 7


def cargo_build(target: Path, *flags: str) -> Path:
    command = ["cargo", "test", "--lib", "--no-run", "--message-format=json", f"--target-dir={target}", *flags]
    messages = map(json.loads, run(command, PACKAGE).stdout.splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def gbt_build(target: Path, *flags: str) -> Path:
    run([gbt(), "messages", "--lib", f"--target-dir={target}", *flags, "--", LOOPS[0]], PACKAGE)
    return next(path for path in target.rglob("deps/channels-*") if not path.suffix)


def cpu(program: Path, loop: str, records: bool) -> float:
    with tempfile.TemporaryDirectory() as traces:
        seconds = run([program, "--exact", loop], PACKAGE, {"GBT_TRACE_DIR": traces, "GBT_TEST": loop}).cpu
        if records != any(Path(traces).iterdir()):
            sys.exit(f"{program} {'did not record' if records else 'recorded'}")
    return seconds


def main() -> None:
    header("Build", "Profile", *(f"`{loop}`" for loop in LOOPS))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for profile, flags in PROFILES.items():
            plain = cargo_build(scratch / "cargo", *flags)
            programs = {
                "`cargo gbt messages`": gbt_build(scratch / profile, *flags),
                "`gbt::sync` under `cargo test`": cargo_build(scratch / "cargo", "--features=facade", *flags),
            }
            for build, program in programs.items():
                ratios = ([cpu(program, loop, True) / cpu(plain, loop, False) for _ in range(ROUNDS)] for loop in LOOPS)
                row(build, profile, *map(statistics.median, ratios))


if __name__ == "__main__":
    main()
