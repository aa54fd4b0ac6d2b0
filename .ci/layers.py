#!/usr/bin/env python3
"""Checks that data flows one way.

Each crate depends only on those that docs/architecture.md allows it, and no source files import each other in a
circle. A module and its own descendants may, and so may modules of tests. It needs no build.
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from imports import imports

REPOSITORY = Path(__file__).resolve().parent.parent


def allowed() -> dict[str, set[str]]:
    """The table of crates: its first column names one, and its last what that may use."""
    rows = (line.split("|") for line in (REPOSITORY / "docs" / "architecture.md").read_text().splitlines())
    names = ([re.findall(r"`([\w-]+)`", cell) for cell in (row[1], row[-2])] for row in rows if len(row) == 5)
    return {crate[0]: set(uses) for crate, uses in names if crate}


def circles(edges: dict[Path, dict[Path, str]]) -> list[list[Path]]:
    """The largest groups of files in which each leads to every other."""

    def reached(start: Path) -> set[Path]:
        found, waiting = {start}, [start]
        while waiting:
            new = edges.get(waiting.pop(), {}).keys() - found
            found |= new
            waiting += new
        return found

    reach = {file: reached(file) for file in edges}
    groups = {frozenset(other for other in reach[file] if file in reach.get(other, ())) for file in edges}
    return sorted(sorted(group) for group in groups if len(group) > 1)


def describe_circles(crate: Path) -> Iterator[str]:
    source = crate / "src"
    # The runtime has further roots, which gbt compiles without Cargo.
    edges = imports([file for root in ("lib.rs", "main.rs", "*_root.rs") for file in sorted(source.glob(root))])
    for circle in circles(edges):
        yield f"These files of {source.relative_to(REPOSITORY)} import each other in a circle:"
        for file in circle:
            for other in filter(circle.__contains__, edges[file]):
                yield f"  {file.relative_to(source)}:{edges[file][other]} -> {other.relative_to(source)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", help="default: all")
    command = ["cargo", "metadata", "--no-deps", "--format-version=1"]
    packages = json.loads(subprocess.check_output(command, cwd=REPOSITORY))["packages"]
    members, table = {package["name"] for package in packages}, allowed()
    chosen = set(parser.parse_args().crates) or members
    if chosen - members:
        parser.error(f"no such crate: {', '.join(sorted(chosen - members))}")
    packages = [package for package in packages if package["name"] in chosen]

    faults = [f"{name} has no row" for name in chosen - table.keys()] + [
        f"{package['name']} may not use {dependency['name']}"
        for package in packages
        for dependency in package["dependencies"]
        if dependency["kind"] != "dev" and dependency["name"] in members - table.get(package["name"], set())
    ]
    faults += ["See the table in docs/architecture.md."] * bool(faults)
    faults += [line for package in packages for line in describe_circles(Path(package["manifest_path"]).parent)]
    if faults:
        sys.exit("\n".join(faults))
    print(f"{len(chosen)} crates keep to their rows, and their files import in no circle")


if __name__ == "__main__":
    main()
