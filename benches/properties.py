#!/usr/bin/env python3
"""Measures `cargo gbt properties`.

examples  How structural coverage and PBCOV move when the failing tests are taken away.
tcas      The time to solve the five properties of TCAS, beside the CPU time to build its tests.
corpus    What becomes of properties that are added to functions of published crates.
planted   Which of twenty planted bugs it finds.
"""

import argparse
import json
import re
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import Any

from common import REPOSITORY, Command, fetch, gbt, header, row, run

EXAMPLES = REPOSITORY / "examples"

# Each example, with the feature that seeds a bug in it, if it does not have its bugs already.
SUBJECTS = [
    ("selection-sort", ""),
    ("tcas", ""),
    ("sorted-list", "inserts-too-early"),
    ("sorted-list", "removes-a-neighbour"),
    ("memory-manager", "misses-exact-fit"),
    ("memory-manager", "rounds-down"),
    ("red-black-tree", "loses-a-subtree"),
    ("red-black-tree", "flips-too-early"),
]

# The crate, the file, the function, a piece of its code, and what stands there with the property.
ADDED = [
    (
        "strsim", "src/lib.rs", "levenshtein", "    generic_levenshtein(&StringWrapper(a), &StringWrapper(b))\n",
        "let d = generic_levenshtein(&StringWrapper(a), &StringWrapper(b));"
        'gbt::property!("levenshtein", (d == 0 && a == b) || d == a.len() || d == b.len()); d\n',
    ),
    (
        "strsim", "src/lib.rs", "normalized_levenshtein",
        "    1.0 - (levenshtein(a, b) as f64) / (a.chars().count().max(b.chars().count()) as f64)\n",
        "let s = 1.0 - (levenshtein(a, b) as f64) / (a.chars().count().max(b.chars().count()) as f64);"
        'gbt::property!("normalized_levenshtein", s >= 0.0 && s <= 1.0); s\n',
    ),
    (
        "humantime", "src/date.rs", "two_digits", "    two_digits_inner(b1 as char, b2 as char).ok_or",
        "let n = two_digits_inner(b1 as char, b2 as char);"
        'gbt::property!("two_digits", (n.is_some() && n.unwrap() < 99) || !b1.is_ascii_digit() || !b2.is_ascii_digit());'
        "n.ok_or",
    ),
    (
        "glob", "src/lib.rs", "Pattern::escape", "        }\n        escaped\n",
        '}\ngbt::property!("escape", escaped.len() == s.len() || escaped.starts_with(\'[\') || escaped.ends_with(\']\')); escaped\n',
    ),
    (
        "adler2", "src/lib.rs", "Adler32::checksum", "        (u32::from(self.b) << 16) | u32::from(self.a)\n",
        "let sum = (u32::from(self.b) << 16) | u32::from(self.a);"
        'gbt::property!("checksum", sum as u16 == self.a && sum >> 16 < 65521 && sum != 0); sum\n',
    ),
    (
        "semver", "src/eval.rs", "matches_greater", "fn matches_greater(cmp: &Comparator, ver: &Version) -> bool {",
        "fn matches_greater(cmp: &Comparator, ver: &Version) -> bool {"
        'gbt::property!("matches_greater", ver.major < u64::MAX || cmp.minor.is_some() || ver.pre.is_empty());',
    ),
]  # fmt: skip


def report(folder: Path, env: dict[str, str], *flags: str) -> Any:
    return json.loads(run([gbt(), "report", "--json", *flags], folder, env).stdout)


def coverage(found: Any, criterion: str) -> str:
    return "{covered}/{total}".format(**found["totals"][criterion])


def examples(scratch: Path) -> None:
    header("Example", "Bug", "Tests", "Statements", "Branches", "MC/DC", "PBCOV", "Within the bounds", "Violations found")
    env = {"GBT_DIR": str(scratch / "store")}
    for name, bug in SUBJECTS:
        folder, emitted = EXAMPLES / name, EXAMPLES / name / "tests" / "emitted.rs"
        solve: Command = [gbt(), "properties", f"--features={bug}", "--timeout=120", "--tests"]
        try:
            # The sort's own suite misses its bug, so the test that fails is the one that the solver writes.
            if name == "selection-sort":
                run([*solve, "--emit-tests", emitted], folder, env)
            run(solve, folder, env, ok=(0, 4))
            full = report(folder, env)
            violating = {test for it in full["properties"] for state in it["violations"] for test in state["tests"]}
            passing = [it["name"] for it in full["tests"] if it["outcome"] == "passed" and it["name"] not in violating]
            run([*solve, "--", "--exact", *passing], folder, env)
            rest = report(folder, env)
        finally:
            if name == "selection-sort":
                shutil.rmtree(emitted.parent, ignore_errors=True)
        broken = [it["name"] for it in rest["properties"] for state in it["missing"] if state["input"] and not state["holds"]]

        def moved(figure: Any) -> str:
            return f"{figure(full)} → {figure(rest)}"

        def pbcov(key: str) -> str:
            scores = ([it[key] or it["pbcov"] for it in found["properties"] if it["name"] in broken] for found in (full, rest))
            return " → ".join(f"{statistics.mean(each):.2f}" for each in scores)

        structure = [moved(lambda found: coverage(found, it)) for it in ("statement", "branch", "mcdc")]
        row(name, bug or "its own", moved(lambda it: len(it["tests"])), *structure, pbcov("pbcov"), pbcov("pbcov_within_bounds"), len(broken))


def tcas(scratch: Path) -> None:
    header("Solving, on the clock (s)", "Building the tests, CPU (s)", "Ratio")
    folder, env = EXAMPLES / "tcas", {"GBT_DIR": str(scratch / "store"), "CARGO_INCREMENTAL": "0"}
    run(["cargo", "test", "--no-run"], folder, env)
    solving, building = [], []
    for _ in range(3):
        (folder / "src" / "lib.rs").touch()
        building.append(run(["cargo", "test", "--no-run"], folder, env).cpu)
        status = re.search(r"Solved .* in ([\d.]+)s", run([gbt(), "properties"], folder, env).stderr)
        assert status, "the command says how long it solved"
        solving.append(float(status[1]))
    row(min(solving), min(building), min(solving) / min(building))


def corpus(scratch: Path) -> None:
    header("Crate", "Function", "Feasibility", "Covered", "Missing, with an input", "Undecided, or none found", "Infeasible", "An input, or a note")
    dependency = f'path = {json.dumps(str(REPOSITORY))}\n'
    # One target folder, so that gbt's macros are built once.
    env = {"CARGO_TARGET_DIR": str(EXAMPLES / "target"), "GBT_DIR": str(scratch / "store")}
    for crate in dict.fromkeys(it[0] for it in ADDED):
        folder, added = fetch(crate, scratch), [it[1:] for it in ADDED if it[0] == crate]
        with (folder / "Cargo.toml").open("a") as manifest:
            manifest.write(f'\n[dependencies.gbt]\n{dependency}\n[dev-dependencies.gbt]\n{dependency}features = ["enable"]\n')
        for file, _, old, new in added:
            text = (folder / file).read_text()
            assert text.count(old) == 1, f"{crate} has changed"
            (folder / file).write_text(text.replace(old, new))
        run([gbt(), "properties", "--tests", "--timeout=30", "--", "--skip=test_iteration_errors"], folder, env)
        for found, (_, function, _, _) in zip(report(folder, env)["properties"], added):
            inputs = [state["input"] for state in found["missing"] if state["input"]]
            undecided = len(found["missing"]) - len(inputs)
            example = f"`{inputs[0]}`" if found["feasibility"] != "over_approximate" else next((it for it in found["notes"] if "within" not in it), "")
            row(crate, f"`{function}`", found["feasibility"], len(found["covered"]), len(inputs), undecided, found["infeasible_count"], example)


def planted(scratch: Path) -> None:
    folder = REPOSITORY / "tests/fixtures/planted-bugs"
    env = {"CARGO_TARGET_DIR": str(EXAMPLES / "target"), "GBT_DIR": str(scratch / "store")}
    done = run([gbt(), "properties", "--lib"], folder, env)
    header("Property", "An input that violates it")
    found = 0
    for one in (properties := report(folder, env)["properties"]):
        inputs = [state["input"] for state in one["missing"] if state["input"] and not state["holds"]]
        found += bool(inputs)
        row(one["name"], f"`{inputs[0]}`" if inputs else "none")
    print(f"\n{found} of {len(properties)} in {done.wall:.0f} s")


def main() -> None:
    commands = {it.__name__: it for it in (examples, tcas, corpus, planted)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=commands)
    with tempfile.TemporaryDirectory() as scratch:
        commands[parser.parse_args().what](Path(scratch))


if __name__ == "__main__":
    main()
