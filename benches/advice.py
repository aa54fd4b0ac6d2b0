#!/usr/bin/env python3
"""Follows the advice that `cargo gbt explain` prints for ten survivors, and checks that each is then settled."""

import sys
import tempfile
from pathlib import Path

from common import fetch, gbt, header, row, run

# For each crate: a survivor, a piece of its advice, and the test written from that. An equivalent mutant has none.
FOLLOWED = {
    "strsim": [
        ("cd33436978a4", "`b.len()` = 2", 'assert_eq!(sorensen_dice("abc", "ab"), 2.0 / 3.0)'),
        ("58a4d60d862a", "`a.len()` = 2", 'assert_eq!(sorensen_dice("ab", "abc"), 2.0 / 3.0)'),
        ("5912cac53ddc", "`a_len` = 3", "assert_eq!(generic_damerau_levenshtein(&[1, 2, 3], &[2, 3, 1]), 2)"),
        ("75f1beca1547", "calls `strsim::<StrSimError", 'assert_ne!(StrSimError::DifferentLengthArgs.to_string(), "")'),
    ],
    "semver": [
        ("896fcdb64aba", "`val` = 10", 'assert_eq!(format!("{:8}", Version::new(10, 0, 0)), "10.0.0  ")'),
        ("9fa6cb300ce1", "this condition is true", 'assert_eq!(VersionReq::STAR.to_string(), "*")'),
        ("8d009d8639cf", "`self.build.len()` = 1", 'assert_eq!(format!("{:8}", Version::parse("1.2.3+a").unwrap()), "1.2.3+a ")'),
        ("dce14fd699bf", "`len` = 21", 'assert_eq!(format!("{:20}", Version::new(1 << 54, 0, 0)).len(), 21)'),
        ("c85fb42a7a17", "`ver.major` = 1 with `cmp.major` = 1", ""),
        ("e2f822c8f1a7", "`ver.patch` = 0 with `patch` = 0", ""),
    ],
}  # fmt: skip


def follow(name: str, scratch: Path) -> bool:
    folder, cases = fetch(name, scratch), FOLLOWED[name]
    advised = "".join(run([gbt(), "mutate", "--explain", f"--id={it}"], folder, ok=(2,)).stdout for it, _, _ in cases)
    tests = "".join(f"#[test] fn advised_{mutant}() {{ {test}; }}\n" for mutant, _, test in cases if test)
    (folder / "tests/advised.rs").write_text(f"extern crate {name};\nuse {name}::*;\n{tests}")
    with (folder / "Cargo.toml").open("a") as manifest:
        manifest.write('\n[[test]]\nname = "advised"\n')
    settled = []
    for mutant, advice, test in cases:
        after = run([gbt(), "explain", mutant, "--tests"], folder).stdout
        outcome = "killed by advised_" if test else "proved equivalent"
        settled.append(advice in advised and outcome in after)
        row(name, f"`{mutant}`", advice, outcome.split(" by ")[0] if settled[-1] else "not settled")
    return all(settled)


if __name__ == "__main__":
    header("Crate", "Survivor", "Advice", "Then")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not all([follow(name, Path(scratch)) for name in FOLLOWED]))
