"""What the measurement scripts share: the corpus, the gbt under test, and timing."""

import json
import math
import os
import platform
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent

Command = Sequence[str | Path]

# The exit code of `timeout` once it has ended its command.
TIMED_OUT = 124


@dataclass(frozen=True)
class Crate:
    """A published crate."""

    name: str
    version: str
    skipped_tests: tuple[str, ...] = ()
    """Tests that fail under plain `cargo test` too: they need an unpublished file, or not to run as root."""

    @property
    def test_arguments(self) -> list[str]:
        """What to put last on a `cargo test` or `cargo gbt` command line."""
        return ["--", *(f"--skip={test}" for test in self.skipped_tests)] if self.skipped_tests else []


CORPUS = {
    crate.name: crate
    for crate in [
        Crate("adler2", "2.0.1"),
        Crate("async-channel", "2.5.0"),
        Crate("const-str", "1.1.0"),
        Crate("either", "1.19.0"),
        Crate("glob", "0.3.4", ("test_iteration_errors",)),
        Crate("httparse", "1.10.1"),
        Crate("humantime", "2.4.0"),
        Crate("indexmap", "2.15.0"),
        Crate("libm", "0.2.16"),
        Crate("lru", "0.19.2"),
        Crate("num-integer", "0.1.47"),
        Crate("semver", "1.0.28"),
        Crate("smallvec", "1.16.7"),
        Crate("strsim", "0.11.1"),
        Crate("target-lexicon", "0.13.6"),
        Crate("unicode-width", "0.2.3", ("emoji_test_file",)),
    ]
}

# Libraries that gbt was not tuned on, in an order that a seed drew. A comparison takes the first few.
UNTUNED = random.Random(1).sample(
    [
        Crate("convert_case", "0.6.0"),
        Crate("fixedbitset", "0.5.7"),
        Crate("httpdate", "1.0.3"),
        Crate("json", "0.12.4"),
        Crate("lexopt", "0.3.0"),
        Crate("mime", "0.3.17"),
        Crate("natord", "1.0.9"),
        Crate("path-clean", "1.0.1"),
        Crate("pico-args", "0.5.0"),
        Crate("rustc-demangle", "0.1.24"),
        Crate("shell-words", "1.1.0"),
        Crate("version_check", "0.9.5"),
    ],
    k=12,
)
# Its tests do not compile under Cargo.
UNTUNED.remove(Crate("mime", "0.3.17"))

# A second draw, from another pool, for the comparisons that ask for subjects that no earlier figure used.
DRAWN_ANEW = random.Random(18).sample(
    [
        Crate("arrayvec", "0.7.6"),
        Crate("base32", "0.5.1"),
        Crate("bit-vec", "0.6.3"),
        Crate("bytesize", "1.3.0"),
        Crate("circular-queue", "0.2.6"),
        Crate("glob-match", "0.2.1"),
        Crate("hex", "0.4.3"),
        Crate("linked-hash-map", "0.5.6"),
        Crate("roxmltree", "0.20.0"),
        Crate("slab", "0.4.9"),
        Crate("urlencoding", "2.1.3"),
        Crate("vec_map", "0.8.2"),
    ],
    k=12,
)
# Nor do these.
DRAWN_ANEW.remove(Crate("linked-hash-map", "0.5.6"))

# The subjects of test generation: two applications with async code, six libraries from a third draw, and two more.
GENERATION_POOL = random.Random(19).sample(
    [
        Crate("csv-core", "0.1.11"),
        Crate("diff", "0.1.13"),
        Crate("dissimilar", "1.0.9"),
        Crate("heck", "0.5.0"),
        Crate("humansize", "2.1.3"),
        Crate("matchit", "0.8.4"),
        Crate("percent-encoding", "2.3.1"),
        Crate("radix_trie", "0.2.1"),
        Crate("rangemap", "1.5.1"),
        Crate("simplecss", "0.2.1"),
        Crate("tinyjson", "2.5.1"),
        Crate("topological-sort", "0.2.2"),
        Crate("version-compare", "0.2.0"),
        Crate("wildmatch", "2.4.0"),
    ],
    k=14,
)
GENERATION_SUBJECTS = [
    Crate("mini-redis", "0.4.1"),
    Crate("taskchampion-sync-server-core", "0.7.1"),
    *GENERATION_POOL[:6],
    Crate("xmlparser", "0.13.6"),
    Crate("textwrap", "0.16.2"),
]

# The subjects of `harden`: the same two applications, and eight crates from a fourth draw.
HARDENING_POOL = random.Random(20).sample(
    [
        Crate("ansi_term", "0.12.1"),
        Crate("cron", "0.12.1"),
        Crate("data-url", "0.3.1"),
        Crate("dotenvy", "0.15.7"),
        Crate("float-ord", "0.3.2"),
        Crate("fuzzy-matcher", "0.3.7"),
        Crate("html-escape", "0.2.13"),
        Crate("iso8601-duration", "0.2.0"),
        Crate("leb128", "0.2.5"),
        Crate("number_prefix", "0.4.0"),
        Crate("parse-size", "1.1.0"),
        Crate("quoted_printable", "0.5.1"),
        Crate("rust-ini", "0.21.1"),
        Crate("shellexpand", "3.1.0"),
        Crate("tabwriter", "1.4.0"),
        Crate("termtree", "0.5.1"),
    ],
    k=16,
)
HARDENING_SUBJECTS = [*GENERATION_SUBJECTS[:2], *HARDENING_POOL[:8]]

# Left to itself gbt compiles less debug information than Cargo does, which any tool could. So no side gets any.
NO_DEBUG_INFO = {"CARGO_PROFILE_DEV_DEBUG": "0", "CARGO_PROFILE_TEST_DEBUG": "0"}


def crate_named(name: str) -> Crate:
    """A crate of the lists above, or any `NAME@VERSION`."""
    listed = {**CORPUS, **{crate.name: crate for crate in UNTUNED + DRAWN_ANEW + GENERATION_POOL + GENERATION_SUBJECTS + HARDENING_POOL}}
    if name not in listed and "@" not in name:
        sys.exit(f"`{name}` is in no list of crates; give it as NAME@VERSION")
    return listed.get(name) or Crate(name.split("@")[0], name.split("@")[1])


@dataclass(frozen=True)
class Measured:
    """A finished command. Times are in seconds, and cover the processes that it waited for."""

    code: int
    stdout: str
    stderr: str
    cpu: float
    wall: float
    peak_megabytes: float


def run(command: Command, cwd: Path, env: Mapping[str, str] = {}, ok: Iterable[int] | None = (0,)) -> Measured:
    """Runs and measures `command`. An exit code outside `ok` ends the script; `None` allows any."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.monotonic()
        process = subprocess.Popen(
            command, cwd=cwd, env={**os.environ, **env}, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = code = os.waitstatus_to_exitcode(status)
        wall = time.monotonic() - start
        stdout.seek(0)
        stderr.seek(0)
        out, err = (stream.read().decode(errors="replace") for stream in (stdout, stderr))
    if ok is not None and code not in ok:
        sys.exit(f"`{' '.join(map(str, command))}` in {cwd} exited with {code}:\n{out[-2000:]}{err[-4000:]}")
    return Measured(code, out, err, usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


@cache
def gbt() -> Path:
    """The `cargo-gbt` to measure: the one that `CARGO_GBT` names, or else a release build of this checkout."""
    if chosen := os.environ.get("CARGO_GBT"):
        return Path(chosen).resolve()
    built = run(["cargo", "build", "--release", "-p", "cargo-gbt", "--message-format=json"], REPOSITORY)
    messages = map(json.loads, built.stdout.splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def fetch(crate: Crate | str, parent: Path) -> Path:
    """Unpacks a crate, or the one of that name, as a workspace in a new folder within `parent`.

    criterion and the benches that need it are taken out: they would be most of the build.
    """
    folder = unpack(crate_named(crate) if isinstance(crate, str) else crate, parent)
    manifest = folder / "Cargo.toml"
    if "\n[workspace" not in manifest.read_text():
        manifest.write_text(manifest.read_text() + "\n[workspace]\n")
    run(["cargo", "fetch"], folder)
    return folder


def unpack(crate: Crate, parent: Path) -> Path:
    """As `fetch`, but the package is left to join a workspace."""
    folder = parent / crate.name
    shutil.copytree(_published_source(crate), folder, copy_function=shutil.copy)
    # Every subject is built with the same compiler.
    (folder / "rust-toolchain.toml").unlink(missing_ok=True)
    manifest = folder / "Cargo.toml"
    tables = manifest.read_text().split("\n[")
    kept = [table for table in tables if not table.partition("\n")[0].endswith("dev-dependencies.criterion]")]
    if kept != tables:
        tables = [table for table in kept if not table.startswith("[bench]]")]
        shutil.rmtree(folder / "benches", ignore_errors=True)
    manifest.write_text("\n[".join(tables))
    return folder


def _published_source(crate: Crate) -> Path:
    with tempfile.TemporaryDirectory() as outside_any_workspace:
        run(["cargo", "info", "--registry=crates-io", f"{crate.name}@{crate.version}"], Path(outside_any_workspace))
    unpacked = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"), "registry/src")
    name = f"{crate.name}-{crate.version}"
    return next(path for path in unpacked.glob(f"*/{name}*") if path.name.split("+")[0] == name)


def geometric_mean(values: Sequence[float]) -> float:
    return math.exp(sum(map(math.log, values)) / len(values))


def row(*cells: object) -> None:
    """Prints one row of a Markdown table, at once."""
    print("| " + " | ".join(f"{it:.2f}" if isinstance(it, float) else str(it) for it in cells) + " |", flush=True)


def header(*titles: str) -> None:
    """Prints the machine and the head of a Markdown table."""
    compiler = run(["rustc", "-V"], REPOSITORY).stdout.strip()
    print(f"{os.cpu_count()} cores, {platform.machine()} {platform.system()}, {compiler}\n")
    row(*titles)
    row(*["---"] * len(titles))
