"""Putting `#[gbt::instrument]` on the items of a crate, without moving a line."""

import json
import re
from pathlib import Path

from common import REPOSITORY

VISIBILITY = r"(?:pub(?:\([\w :]+\))? )?"
CODE = re.compile(rf'^(\s*)({VISIBILITY}(?:const |async |unsafe |extern "C" )*(?:fn |impl\b).*)$')
TYPE = re.compile(rf"^(\s*)({VISIBILITY}(?:struct|enum) [\w$].*)$")
INNERMOST_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


def annotate(crate: Path, types: bool = False) -> int:
    """Adds the dependency, and the attribute to every function and impl, and with `types` to every struct and enum.

    Returns the number of attributes.
    """
    added = 0
    sources = (crate / "src").rglob("*.rs") if (crate / "src").is_dir() else crate.glob("*.rs")
    for file in set(sources) - {crate / "build.rs"}:
        lines = file.read_text().split("\n")
        for index, line in enumerate(lines):
            code, data = CODE.match(line), TYPE.match(line) if types else None
            if item := code if code and _has_body(lines[index:]) else data:
                lines[index] = f"{item[1]}#[gbt::instrument] {item[2]}"
                added += 1
        file.write_text("\n".join(lines))
    with (crate / "Cargo.toml").open("a") as manifest:
        path = json.dumps(str(REPOSITORY))
        manifest.write(f'\n[dependencies.gbt]\npath = {path}\n[dev-dependencies.gbt]\npath = {path}\nfeatures = ["enable"]\n')
    return added


def _has_body(lines: list[str]) -> bool:
    """Whether the item that starts `lines` comes to a brace before a semicolon, such as ends a trait's method."""
    head = "\n".join(lines).partition("{")[0]
    while (shorter := INNERMOST_BRACKETS.sub("", head)) != head:
        head = shorter
    return ";" not in head


def environment(crate: Path) -> dict[str, str]:
    """A store for `crate` alone, and a target folder that all crates share, so that gbt's macros are built once."""
    return {"CARGO_TARGET_DIR": str(REPOSITORY / "target" / "tmp" / "annotated"), "GBT_DIR": str(crate / "store")}
