"""What the scripts about mutation testing share."""

import json
from pathlib import Path
from typing import Any

from common import CORPUS, Measured, gbt, run

Mutant = dict[str, Any]


def test_arguments(name: str) -> list[str]:
    """What a project of that name needs last on a command line."""
    if name == "httparse":
        # It takes most of a minute under plain `cargo test`, and each survivor of the parser would run it.
        return ["--", "--skip=test_all_utf8_char_in_paths"]
    return CORPUS[name].test_arguments if name in CORPUS else []


def mutate(folder: Path, *flags: str, env: dict[str, str] = {}) -> tuple[Measured, dict[str, Any]]:
    """Runs `cargo gbt mutate`, and returns its cost and the JSON report."""
    measured = run([gbt(), "mutate", *flags, *test_arguments(folder.name)], folder, env, ok=(0, 2))
    return measured, json.loads(run([gbt(), "report", "--json"], folder, env).stdout)


def viable(report: dict[str, Any]) -> int:
    return sum(mutant["status"] != "unviable" for mutant in report["mutants"])
