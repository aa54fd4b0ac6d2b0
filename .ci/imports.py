"""Which source files of a crate import which, read from the text alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|[bc]?r(\#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'|(?:r\#)?\w+|::|\S""", re.S
)
ITEMS = {"const", "enum", "fn", "static", "struct", "trait", "type", "union"}

Segments = tuple[str, ...]


@dataclass(eq=False)
class Module:
    """A file's module, or one that is written within it."""

    file: Path
    folder: Path
    """Where the files of its children are."""
    parent: "Module | None" = None
    children: dict[str, "Module"] = field(default_factory=dict)
    items: set[str] = field(default_factory=set)
    in_macros: set[str] = field(default_factory=set)
    """The words in its calls of macros. One that it has in no other way is taken to be defined there."""
    imports: dict[str, list[Segments]] = field(default_factory=dict)
    """By the name that they bind, or `*`. A name can have one for each platform."""
    paths: list[tuple[Segments, int]] = field(default_factory=list)
    """Every path that it writes, with the line."""

    def ancestry(self) -> list["Module"]:
        return [self, *(self.parent.ancestry() if self.parent else [])]

    def is_within(self, file: Path) -> bool:
        return any(module.file == file for module in self.ancestry())

    def all(self) -> Iterator["Module"]:
        yield self
        for child in self.children.values():
            yield from child.all()

    def resolve(self, path: Segments, asked: frozenset[tuple["Module", str]] = frozenset()) -> Iterator["Target"]:
        """What `path` names here, through any re-exports. Nothing, if it leads out of the crate."""
        if not path:
            yield Target(self, is_item=False)
            return
        name, rest = path[0], path[1:]
        named = {"crate": self.ancestry()[-1], "self": self, "super": self.parent, **self.children}
        if module := named.get(name):
            yield from module.resolve(rest, asked)
            # A function can have the name of the module that it is re-exported from.
            if rest or name not in self.children:
                return
        if name in self.items or (name in self.in_macros and not {name, "*"} & self.imports.keys()):
            yield Target(self, is_item=True)
        elif (self, name) not in asked:
            globbed = [(*glob, name) for glob in self.imports.get("*", []) if glob[0] != name]
            for origin in self.imports.get(name, globbed):
                for target in self.resolve(origin, asked | {(self, name)}):
                    yield from [target] if target.is_item else target.module.resolve(rest, asked)


@dataclass(frozen=True)
class Target:
    """A module, or an item that it defines."""

    module: Module
    is_item: bool


class Reader:
    """Fills a module from its file, and its children from theirs. Modules of tests are left out."""

    def __init__(self, module: Module) -> None:
        text, line, counted = module.file.read_text(), 1, 0
        self.tokens: list[str] = []
        self.lines: list[int] = []
        for token in TOKEN.finditer(text):
            line, counted = line + text.count("\n", counted, token.start()), token.start()
            if not token[0].startswith(("//", "/*")):
                self.tokens.append(token[0])
                self.lines.append(line)
        self.at = 0
        self.body(module)

    def peek(self) -> str:
        return self.tokens[self.at] if self.at < len(self.tokens) else ""

    def take(self) -> str:
        token = self.peek()
        self.at += 1
        return token

    def body(self, module: Module) -> None:
        # For each open bracket, whether it holds a macro's arguments, which can define items of the module.
        brackets: list[bool] = []
        item_start = self.at
        while token := self.take():
            before = self.tokens[self.at - 2] if self.at > 1 else ""
            if token == "}" and not brackets:
                return
            if brackets and all(brackets):
                module.in_macros.add(token)
            if token in ("{", "("):
                brackets.append(before == "!")
            elif token in ("}", ")"):
                brackets.pop()
            elif token == "mod" and self.peek().isidentifier():
                self.child(module, "".join(self.tokens[item_start : self.at]))
            elif token == "use" and self.peek() != "<":
                self.use(module, ())
            elif token == "!" and before == "macro_rules":
                module.items.add(self.take())
            elif token in ITEMS and all(brackets) and before != "'":
                module.items.add(self.peek())
            elif token.isidentifier() and before != "." and (self.peek() == "::" or token[0].isupper()):
                path = [token]
                while self.peek() == "::" and self.tokens[self.at + 1].isidentifier():
                    path.append(self.tokens[self.at + 1])
                    self.at += 2
                # A lone name can be a variant or a parameter, so it counts only where a glob may have brought it.
                if len(path) > 1 or "*" in module.imports:
                    module.paths.append((tuple(path), self.lines[self.at - 1]))
            if token in ("{", "}", ";", "mod"):
                item_start = self.at

    def child(self, parent: Module, attributes: str) -> None:
        name, is_inline = self.take(), self.take() == "{"
        child = Module(parent.file, parent.folder / name, parent)
        moved = re.search(r'#\[path="(.*?)"\]', attributes)
        files = [parent.file.parent / moved[1]] if moved else [parent.folder / f"{name}.rs", child.folder / "mod.rs"]
        if is_inline:
            self.body(child)
        elif file := next(filter(Path.exists, files), None):
            child.file = file
            Reader(child)
        if not (re.search(r"#\[cfg\((all\()?test\b", attributes) and (is_inline or "test" in name)):
            parent.children.setdefault(name, child)

    def use(self, module: Module, path: Segments) -> None:
        while self.peek() not in ("{", "}", ",", ";", "as", ""):
            path += (token,) if (token := self.take()) != "::" else ()
        if self.peek() == "{":
            while self.take() not in ("}", "") and self.peek() != "}":
                self.use(module, path)
            self.at += self.tokens[self.at - 1] != "}"
        elif path:
            path = path[:-1] if path[1:] and path[-1] == "self" else path
            name = path[-1]
            if self.peek() == "as":
                _, name = self.take(), self.take()
            module.imports.setdefault(name, []).append(path[:-1] if name == "*" else path)
            module.paths.append((module.imports[name][-1], self.lines[self.at - 1]))


def imports(roots: list[Path]) -> dict[Path, dict[Path, str]]:
    """For each file under `roots`, the files whose items it names, each with one example.

    What a module and its own descendants take from each other is left out.
    """
    edges: dict[Path, dict[Path, str]] = {}
    for file in roots:
        root = Module(file, file.parent)
        Reader(root)
        for module in root.all():
            for path, line in module.paths:
                for other in (target.module for target in module.resolve(path) if target.is_item):
                    if not module.is_within(other.file) and not other.is_within(module.file):
                        edges.setdefault(module.file, {}).setdefault(other.file, f"{line}: {'::'.join(path)}")
    return edges
