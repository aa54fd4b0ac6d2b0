#!/usr/bin/env python3
"""Checks that data flows one way: each crate depends only on those that docs/architecture.md allows it."""

import json
import re
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent


def allowed() -> dict[str, set[str]]:
    """The table of crates: its first column names one, and its last what that may use."""
    rows = (line.split("|") for line in (REPOSITORY / "docs" / "architecture.md").read_text().splitlines())
    names = ([re.findall(r"`([\w-]+)`", cell) for cell in (row[1], row[-2])] for row in rows if len(row) == 5)
    return {crate[0]: set(uses) for crate, uses in names if crate}


def main() -> None:
    command = ["cargo", "metadata", "--no-deps", "--format-version=1"]
    packages = json.loads(subprocess.check_output(command, cwd=REPOSITORY))["packages"]
    members, table = {package["name"] for package in packages}, allowed()
    faults = [f"{name} has no row" for name in members - table.keys()] + [
        f"{package['name']} may not use {dependency['name']}"
        for package in packages
        for dependency in package["dependencies"]
        if dependency["kind"] != "dev" and dependency["name"] in members - table.get(package["name"], set())
    ]
    if faults:
        sys.exit("\n".join([*faults, "See the table in docs/architecture.md."]))
    print(f"{len(members)} crates keep to their rows")


if __name__ == "__main__":
    main()
