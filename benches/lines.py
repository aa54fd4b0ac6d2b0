#!/usr/bin/env python3
"""Checks that gbt sees all the code that cargo-llvm-cov sees, and that the two agree on what ran.

Each line that cargo-llvm-cov counts outside test code must be counted by gbt, listed as not measured, or no item by
the manual. Both run `--tests`. Every test and doctest must also end as it does under `cargo test`.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from enum import Enum
from pathlib import Path
from typing import Any

from common import CORPUS, gbt, header, row, run
from projects import DRAWN, ENV, LISTED, POOL, Project, prepare, under_cargo, under_gbt

CONSTANT = [Project(crate, "const fn") for crate in ["chrono@0.4.46", "uuid@1.18.1", "crc@3.4.0"]]
LIBRARIES = [Project(f"{crate.name}@{crate.version}", "library") for crate in CORPUS.values()]

Lines = dict[str, dict[int, int]]


class Kind(Enum):
    """What gbt makes of a line."""

    AGREES = "Counted alike"
    PARTLY = "Partly run"
    ONLY_GBT = "Run only for gbt"
    ONLY_PEER = "Run only for the peer"
    LISTED = "Listed"
    NO_ITEM = "No item"
    UNSEEN = "Unseen"


def peer_lines(project: Project, folder: Path) -> Lines:
    trace = folder.with_suffix(".lcov")
    if not trace.exists():
        command = ["cargo", "llvm-cov", "--workspace", "--tests", "--ignore-run-fail", "--lcov", *project.flags]
        trace.write_text(run(command, folder, ENV).stdout)
        shutil.rmtree(folder / "target/llvm-cov-target")
    lines: Lines = {}
    for file, record in re.findall(r"^SF:(.*)\n((?s:.*?))end_of_record", trace.read_text(), re.M):
        if Path(file).is_relative_to(folder):
            counts = re.findall(r"^DA:(\d+),(\d+)", record, re.M)
            lines[str(Path(file).resolve().relative_to(folder))] = {int(line): int(count) for line, count in counts}
    return lines


def test_lines(path: Path) -> set[int]:
    """The lines of the items that only tests have, by their attributes and their indentation."""
    literal = r"""//.*|'(?:\\.|[^'\\])'|(?s:\bb?r(#*)".*?"\1)|(?s:"(?:\\.|[^"\\])*")"""
    code = re.sub(literal, lambda text: "\n" * text[0].count("\n"), path.read_text(errors="replace"))
    lines, found = code.split("\n"), set[int]()
    is_test = re.compile(r"(\s*)#(!?)\[(cfg\(((all|any)\((.*, *)?)?test\b|(\w+::)*test\b|test_case|rstest|quickcheck)")
    for start, line in enumerate(lines):
        if marked := is_test.match(line):
            head = next((index for index in range(start, len(lines)) if re.search(r"[{;}]\s*$", lines[index])), start)
            closing = (index for index in range(head, len(lines)) if re.match(rf"{marked[1]}\}}\W*$", lines[index]))
            end = len(lines) if marked[2] else next(closing, head) if lines[head].rstrip().endswith("{") else head
            found.update(range(start + 1, end + 2))
    return found


def is_test_file(folder: Path, file: str) -> bool:
    """Whether it is, or lies in, a test target or a module that is declared under `cfg(test)`."""
    path = folder / file
    for module in [path.with_suffix(""), *path.parents[: len(Path(file).parts) - 1]]:
        declaring = [module.parent / name for name in ["lib.rs", "main.rs", "mod.rs"]] + [module.parent.with_suffix(".rs")]
        for parent in filter(Path.is_file, declaring):
            lines = parent.read_text(errors="replace").split("\n")
            if any(re.search(rf"\bmod {module.name};", lines[line - 1]) for line in test_lines(parent) if line <= len(lines)):
                return True
        if module.name in ("tests", "benches", "examples", "build") and (module.parent / "Cargo.toml").exists():
            return True
    return False


class FileReport:
    """What gbt says of one file."""

    def __init__(self, report: dict[str, Any], file: str) -> None:
        def own(key: str) -> list[dict[str, Any]]:
            return [entry for entry in report[key] if entry["file"] == file]

        self.counts = {line: count for entry in own("files") for line, count in entry["lines"]}
        self.listed = {line for entry in own("skipped") for line in entry["lines"]}
        self.constant = {line for entry in own("compile_time") for line in entry["lines"]}
        self.measured = {line for entry in own("functions") for line in range(entry["line"], entry["end_line"] + 1)}
        self.unrun, self.first_column = set[int](), dict[int, int]()
        for function in own("functions"):
            for item in [*function["items"], *function["excluded"]]:
                if item["criterion"] in ("function", "statement"):
                    self.first_column[item["line"]] = min(item["column"], self.first_column.get(item["line"], sys.maxsize))
                if not item.get("count") or item.get("abrupt"):
                    self.unrun.update(range(item["line"], item["end_line"] + 1))

    def kind(self, line: int, text: str, peer_count: int) -> Kind:
        # What stands before an arm's or a closure's body can run without it.
        if self.counts.get(line) == 0 and peer_count > 0 and text[: self.first_column[line] - 1].strip():
            return Kind.PARTLY
        if line in self.counts:
            differs = Kind.ONLY_PEER if peer_count else Kind.ONLY_GBT
            return Kind.AGREES if (self.counts[line] > 0) == (peer_count > 0) else differs
        if line in self.listed:
            return Kind.LISTED
        is_code = re.search(r"\w", text.split("//")[0]) and not text.lstrip().startswith("#[")
        # A line that continues a statement is no item. But one that ends as a statement does must be in a gap if it never ran.
        is_statement = text.rstrip().endswith(";") and not text.lstrip().startswith((".", ")", "}", "]"))
        continues = line in self.measured and (peer_count > 0 or line in self.unrun or not is_statement)
        return Kind.NO_ITEM if not is_code or continues or line in self.constant else Kind.UNSEEN


def check(project: Project, folder: Path, is_verbose: bool) -> Counter[Kind | str]:
    expected, got = under_cargo(project, folder), under_gbt(project, folder)
    differing = sorted({name for name, _ in (expected - got) + (got - expected)})
    ran = run([gbt(), "test", "--workspace", "--tests", "--json", "--full", *project.flags], folder, ENV, ok=(0, 4))
    folder.with_suffix(".json").write_text(ran.stdout)
    return compare(project, folder, differing, is_verbose)


def compare(project: Project, folder: Path, differing: list[str], is_verbose: bool) -> Counter[Kind | str]:
    report, totals = json.loads(folder.with_suffix(".json").read_text()), Counter[Kind | str]()
    notes = defaultdict(list, {"another outcome": differing})
    for file, counts in peer_lines(project, folder).items():
        if is_test_file(folder, file):
            continue
        own, tests = FileReport(report, file), test_lines(folder / file)
        # Code under `cfg(any(test, …))` is the product's if a feature has it compiled.
        texts = (folder / file).read_text(errors="replace").split("\n")
        for line in sorted(counts.keys() - (tests - own.measured)):
            kind = own.kind(line, texts[line - 1], counts[line])
            totals[kind] += 1
            if kind in (Kind.ONLY_GBT, Kind.ONLY_PEER, Kind.UNSEEN):
                notes[kind.value].append(f"{file}:{line} ({counts[line]}) {texts[line - 1].strip()[:90]}")
    left_out = [entry for entry in report["skipped"] if entry["whole"] and entry["blind_spot"]]
    notes["left out"] = [f"{entry['file']}:{entry['line']} {entry['reason']}" for entry in report["skipped"]]
    totals.update(measured=sum(entry["is_function"] for entry in report["functions"]), left_out=len(left_out))
    totals["differing"] = len(differing)
    row(project.name, totals["differing"], totals["measured"], totals["left_out"], *(totals[kind] for kind in Kind))
    if is_verbose:
        sys.stderr.writelines(f"{project.name}: {what}: {note}\n" for what in notes for note in notes[what])
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", help="names, or NAME@VERSION [default: all that the figures are of]")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the projects, their builds and their logs")
    parser.add_argument("--verbose", action="store_true", help="name each line that is left out, unseen or counted otherwise")
    arguments = parser.parse_args()
    known = {project.name: project for project in CONSTANT + LIBRARIES + LISTED + POOL}
    named = [known.get(name) or Project(name, "") for name in arguments.projects]
    header("Project", "Other outcomes", "Functions measured", "Left out", *(kind.value for kind in Kind))
    totals = Counter[Kind | str]()
    with tempfile.TemporaryDirectory() as scratch:
        for project in named or CONSTANT + LIBRARIES + DRAWN + LISTED:
            totals += check(project, prepare(project, (arguments.keep or Path(scratch)).resolve()), arguments.verbose)
    row("all", totals["differing"], totals["measured"], totals["left_out"], *(totals[kind] for kind in Kind))
    print(f"\nFunctions measured: {totals['measured'] / (totals['measured'] + totals['left_out']):.2%}")
    print(f"Lines listed: {totals[Kind.LISTED] / sum(totals[kind] for kind in Kind):.2%}")
    sys.exit(totals["differing"] > 0)


if __name__ == "__main__":
    main()
