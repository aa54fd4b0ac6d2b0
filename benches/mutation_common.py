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
    if name == "wildmatch":
        # The same holds for this one.
        return ["--", "--skip=is_match_random"]
    return CORPUS[name].test_arguments if name in CORPUS else []


def mutate(folder: Path, *flags: str, env: dict[str, str] = {}) -> tuple[Measured, dict[str, Any]]:
    """Runs `cargo gbt mutate`, and returns its cost and the JSON report."""
    measured = run([gbt(), "mutate", *flags, *test_arguments(folder.name)], folder, env, ok=(0, 2))
    return measured, json.loads(run([gbt(), "report", "--json"], folder, env).stdout)


def viable(report: dict[str, Any]) -> int:
    return sum(mutant["status"] != "unviable" for mutant in report["mutants"])


def edited(source: bytes, mutant: Mutant) -> bytes:
    """The file with `replacement` in place of the span."""
    lines = source.decode().removeprefix("\ufeff").split("\n")

    def offset(line: int, column: int) -> int:
        return sum(len(it) + 1 for it in lines[: line - 1]) + column - 1

    text = "\n".join(lines)
    start, end = offset(mutant["line"], mutant["column"]), offset(mutant["end_line"], mutant["end_column"])
    return (text[:start] + str(mutant["replacement"]) + text[end:]).encode()
