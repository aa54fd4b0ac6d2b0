#!/usr/bin/env python3
"""Runs gbt on a generated workspace of 200,000 lines and 10,000 tests, and on one a tenth the size."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from common import Measured, gbt, header, row, run

MODULES_PER_CRATE = 10
TESTS_PER_MODULE = 50

# With its test, this is 20 lines. Each function calls the one before it, up to a depth of 5.
FUNCTION = """\
pub fn step_{n}(value: u64, depth: u32) -> u64 {{
    let mut total = value % {modulus};
    for round in 0..3 {{
        if total % 2 == 0 && round != {round} {{
            total += {n};
        }} else {{
            total = total.wrapping_mul(3) + 1;
        }}
    }}
    match depth {{
        0 => total,
        _ => step_{previous}(total, depth - 1),
    }}
}}

#[test]
fn step_{n}_is_repeatable() {{
    assert_eq!(step_{n}({n}, 5), step_{n}({n}, 5));
}}

"""


def generate(folder: Path, crates: int) -> None:
    """Writes a workspace with 10,000 lines and 500 tests in each crate."""
    for index in range(crates):
        source = folder / f"part{index}" / "src"
        source.mkdir(parents=True)
        (source.parent / "Cargo.toml").write_text(f'[package]\nname = "part{index}"\nedition = "2024"\n')
        (source / "lib.rs").write_text("".join(f"pub mod m{it};\n" for it in range(MODULES_PER_CRATE)))
        for module in range(MODULES_PER_CRATE):
            functions = (
                FUNCTION.format(n=n, previous=max(n - 1, 0), modulus=101 + module + index, round=n % 3)
                for n in range(TESTS_PER_MODULE)
            )
            (source / f"m{module}.rs").write_text("".join(functions))
    (folder / "Cargo.toml").write_text('[workspace]\nresolver = "3"\nmembers = ["part*"]\n')


def measure(folder: Path, crates: int) -> list[Measured]:
    generate(folder, crates)
    steps = [
        run([gbt(), "test", "--no-report"], folder),
        run([gbt(), "report"], folder),
        run([gbt(), "who", "part0/src/m0.rs:2"], folder),
    ]
    tests = crates * MODULES_PER_CRATE * TESTS_PER_MODULE
    report = json.loads(run([gbt(), "report", "--json"], folder).stdout)
    passed = sum(test["outcome"] == "passed" for test in report["tests"])
    if (passed, report["totals"]["function"]) != (tests, {"covered": tests, "total": tests}):
        sys.exit(f"expected {tests} passing tests and covered functions: {passed}, {report['totals']['function']}")
    for name, step in zip(["test", "report", "who"], steps):
        row(tests * 20, tests, name, step.cpu, step.wall, step.peak_megabytes)
    return steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crates", type=int, default=20, help="crates in the large workspace")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the workspaces")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parent = options.keep or Path(scratch)
        # The first run with a toolchain compiles the runtime, which would flatter the ratios.
        run(["cargo", "new", "--lib", "--vcs=none", "warm"], Path(scratch))
        run([gbt(), "test", "--lib"], Path(scratch, "warm"))
        header("Lines", "Tests", "Command", "CPU, s", "Clock, s", "Largest process, MB")
        small = measure(parent / "small", max(options.crates // 10, 1))
        large = measure(parent / "large", options.crates)
    print()
    for name, a, b in zip(["test", "report"], small, large):
        print(f"{name}: {b.cpu / a.cpu:.1f} times the CPU, {b.peak_megabytes / a.peak_megabytes:.1f} times the memory")
    print(f"who: {large[2].cpu / large[1].cpu:.3f} of a report's CPU")


if __name__ == "__main__":
    main()
