"""The kinds of edit that `edits.py` makes. Each finds its places in any crate by their text."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Edit:
    """The new content of some files. `None` removes one."""

    place: str
    files: dict[Path, str | None]


Kind = Callable[[Path], Iterator[Edit]]

CODE, TESTS, DATA = "**/src/**/*.rs", "**/tests/*.rs", "**/*.txt"
NUMBER = r"(?<![\w.'\"\\#])(\d{1,2})(?![\w.'\"])"
FAILING_EXAMPLE = "/// ```\n/// assert_eq!(1, 2);\n/// ```\n"
FAILING_TEST = "#[test]\nfn is_new() {\n    assert_eq!(1, 2);\n}\n"


def found(folder: Path, patterns: str) -> list[Path]:
    """The files of `patterns`. `target` is not entered, since a build may be changing it."""
    tops = [top for top in folder.iterdir() if top.is_dir() and top.name != "target"]
    paths = set[Path]()
    for pattern in patterns.split():
        paths.update(folder.glob(pattern.removeprefix("**/")))
        paths.update(path for top in tops if pattern.startswith("**/") for path in top.glob(pattern))
    return sorted(path for path in paths if path.is_file())


def replacing(patterns: str, old: str, new: str, lines: str = r"(?!\s*//)") -> Kind:
    """Each match of `old`, in the files of `patterns`, on a line whose start matches `lines`."""

    def edits(folder: Path) -> Iterator[Edit]:
        for file in found(folder, patterns):
            text = file.read_text()
            for match in re.finditer(old, text, re.M):
                start = text.rfind("\n", 0, match.start()) + 1
                if re.compile(lines).match(text, start):
                    place = f"{file.relative_to(folder)}:{text.count(chr(10), 0, start) + 1}"
                    yield Edit(place, {file: text[: match.start()] + match.expand(new) + text[match.end() :]})

    return edits


def removing(patterns: str) -> Kind:
    return lambda folder: (Edit(str(file.relative_to(folder)), {file: None}) for file in found(folder, patterns))


def adding(beside: str, name: str, text: str, mention: str = "") -> Kind:
    """A file at `name` from the folder of each file of `beside`, to which `mention` is appended."""

    def edits(folder: Path) -> Iterator[Edit]:
        for file in found(folder, beside):
            new = Path(os.path.normpath(file.parent / name))
            if not new.exists():
                yield Edit(str(new.relative_to(folder)), {new: text, file: file.read_text() + mention})

    return edits


def both(first: Kind, second: Kind) -> Kind:
    return lambda folder: (edit for kind in (first, second) for edit in kind(folder))


IN_BODY = r" {4,}(?!//|#|assert|pub |const |static )\S"
MANIFESTS, LIBRARIES = "**/Cargo.toml", "**/src/lib.rs"

KINDS: dict[str, Kind] = {
    "comparison": replacing(CODE, r" (?:==|<|>|<=|>=) ", " != ", IN_BODY),
    "arithmetic": replacing(CODE, r" [+*/] ", " - ", IN_BODY),
    "number": replacing(CODE, NUMBER, r"1\1", IN_BODY),
    "truth value": replacing(CODE, r"\b(true|false)\b", r"!\1", IN_BODY),
    "text": replacing(CODE, r'(?<=[( ])"([\w{][\w {}]*)"', r'"\1!"'),
    "statement": replacing(CODE, r"^ +[\w.]+(?: [+-]?= |\.\w+\().*;\n", ""),
    "parameter type": replacing(CODE, r"(fn \w+\([^)\n]*: )(?:u8|u32|u64|usize|&str)\b", r"\1u16"),
    "new parameter": replacing(CODE, r"(fn \w+\((?!&|self|mut self))", r"\1_: (), "),
    "function name": replacing(CODE, r"\bfn (\w+)\(", r"fn \1_renamed("),
    "unsafe function": replacing(CODE, r"\bpub fn ", "pub unsafe fn "),
    "function visibility": replacing(CODE, r"\bpub ((?:const )?fn )", r"pub(crate) \1"),
    "module visibility": replacing(CODE, r"\bpub ((?:mod|use) )", r"\1"),
    "type visibility": replacing(CODE, r"\bpub (struct |enum |trait |\w+: )", r"pub(crate) \1"),
    "constant": replacing(CODE, NUMBER, r"1\1", r" *(?:pub\S* )?(?:const|static) (?!fn)"),
    "field type": replacing(CODE, r"^( +(?:pub )?\w+: )(?:u8|u32|usize),$", r"\1u64,"),
    "order of variants": replacing(CODE, r"^((?: +///.*\n)* +[A-Z]\w*,\n)((?: +///.*\n)* +[A-Z]\w*,\n)", r"\2\1", ""),
    "derive": replacing(CODE, r"(#\[derive\((?:\w+, )*?)(?:Default|PartialEq|PartialOrd|Clone), ", r"\1"),
    "new method": replacing(
        CODE, r"^impl (?:\w+::)*Display for (\w+) \{", r"impl \1 {\n/// None.\npub fn to_string(&self) -> () {}\n}\n\g<0>"
    ),
    "import": replacing(CODE, r"^ *use .*;\n", ""),
    "cfg": replacing(CODE, r"#\[cfg\((.*)\)\]", r"#[cfg(not(\1))]"),
    "macro": replacing(CODE, r"(\$\w+)( [+*] | ?[,)]\s)", r"(\1 + 1)\2"),
    "macro call": replacing(f"{CODE} {TESTS}", r'^( *(?!assert)\w+!\(.*)(\d|\w(?="))("?\);)$', r"\1\g<2>1\3"),
    "prose": replacing(CODE, r"^( *//[/!] [A-Za-z][a-z ]+)", r"\1 edited", ""),
    "no documentation": replacing(CODE, r"^(?<!\S\n) *///.*\n(?= *(?:pub |#))", "", ""),
    "comment": replacing(f"{CODE} {TESTS}", r"^(?= *(?:pub )?fn )", "// Moved.\n"),
    "doctest": replacing(CODE, r"assert(_eq)?!\(", r"assert\1!(!", r" *//[/!]"),
    "new doctest": replacing(CODE, r"^(?=pub fn )", FAILING_EXAMPLE),
    "readme": replacing("**/README.md", r"assert_eq!", "assert_ne!", ""),
    "assertion": replacing(f"{CODE} {TESTS}", r"\bassert_eq!", "assert_ne!"),
    "new test": replacing(f"{CODE} {TESTS}", r"^(?= *#\[test\])", FAILING_TEST),
    "no test": replacing(f"{CODE} {TESTS}", r"#\[test\]", "#[allow(dead_code)]"),
    "ignored test": replacing(f"{CODE} {TESTS}", r"#\[ignore.*\]", ""),
    "test case": replacing(CODE, r"(#\[\S*cases\(.*)\)\]", r"\1, 9)]"),
    "data": replacing(f"{DATA} **/tests/inputs/*", r"\d+", r"1\g<0>", ""),
    "new data": adding(DATA, "added.txt", "2 5\n"),
    "no data": removing(f"{DATA} **/tests/inputs/*"),
    "version": replacing(MANIFESTS, r'(?s)(\[package\].*?^version = ")\d+', r"\g<1>99"),
    "edition": replacing(MANIFESTS, r'^edition = "\d+"', 'edition = "2015"'),
    "default features": replacing(MANIFESTS, r"^default = \[[^]]+\]", "default = []"),
    "Cargo's settings": adding("Cargo.toml", ".cargo/config.toml", '[env]\nEDITED = "1"\n'),
    "build script": both(replacing("**/build.rs", NUMBER, r"1\1"), replacing("**/build.rs", r"^fn main\(\) \{", r"\g<0> return;")),
    "new build script": adding(LIBRARIES, "../build.rs", 'fn main() {\n    panic!("new");\n}\n'),
    "new module": adding(LIBRARIES, "added.rs", f"{FAILING_EXAMPLE}pub fn added() {{}}\n", "mod added;\n"),
    "untested module": adding(LIBRARIES, "added.rs", "#[allow(dead_code)]\nfn added() {}\n", "mod added;\n"),
    "new file of tests": adding(LIBRARIES, "../tests/added.rs", FAILING_TEST),
    "new example": adding(LIBRARIES, "../examples/added.rs", "fn main() {\n    missing();\n}\n"),
    "no source file": removing(CODE),
    "no file of tests": removing(TESTS),
}
