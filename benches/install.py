#!/usr/bin/env python3
"""Installs gbt as users do, from `cargo package` output and from a git URL, and uses each installation.

Both start from a clone of the last commit. The sources are gone by the time that the program runs.

With `--against REV` it measures instead, for that revision and for the last commit, the CPU seconds of `cargo install`
and of the first `cargo test` of a crate with the attribute. Each starts from an empty target directory.
"""

import argparse
import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from common import REPOSITORY, fetch, header, row, run

# The workspace's own dev profile, which a package does not carry.
QUICK_BUILD = [
    "--debug",
    "--config=profile.dev.debug=false",
    "--config=profile.dev.package.batsat.opt-level=3",
    "--config=profile.dev.package.proc-macro2.opt-level=1",
    "--config=profile.dev.package.syn.opt-level=1",
]


def install_from_packages(clone: Path, work: Path, options: list[str]) -> Path:
    """Unpacks every `.crate`, and stands them in for the registry's."""
    run(["cargo", "package", "--workspace", "--no-verify", "--exclude-lockfile"], clone)
    unpacked = work / "packages"
    for archive in (clone / "target/package").glob("*.crate"):
        with tarfile.open(archive) as files:
            files.extractall(unpacked)
    folders = {folder.name.rsplit("-", 1)[0]: folder for folder in unpacked.iterdir()}
    program = folders.pop("cargo-gbt")
    patches = [f"--config=patch.crates-io.{name}.path={json.dumps(str(path))}" for name, path in folders.items()]
    shutil.copy(clone / "Cargo.lock", program)
    run(["cargo", "install", "--path", program, "--root", work / "from-packages", *patches, *options], work)
    shutil.rmtree(unpacked)
    return work / "from-packages/bin"


def install_from_git(clone: Path, work: Path, options: list[str]) -> Path:
    root = work / "from-git"
    run(["cargo", "install", "--locked", "--git", clone.as_uri(), "cargo-gbt", "--root", root, *options], work)
    return root / "bin"


def dependent_crate(clone: Path, work: Path) -> Path:
    """A crate that depends on `gbt` by git URL."""
    folder = work / "dependent"
    (folder / "src").mkdir(parents=True)
    (folder / "Cargo.toml").write_text(
        '[package]\nname = "dependent"\nedition = "2024"\n[workspace]\n'
        f'[dependencies]\ngbt = {{ git = "{clone.as_uri()}" }}\n'
        f'[dev-dependencies]\ngbt = {{ git = "{clone.as_uri()}", features = ["enable"] }}\n'
    )
    (folder / "src/lib.rs").write_text(
        "#[gbt::instrument]\npub fn sign(x: i32) -> i32 { if x < 0 { -1 } else { 1 } }\n"
        "#[test]\nfn positive() { assert_eq!(sign(2), 1); }\n"
    )
    return folder


def use(programs: Path, dependent: Path) -> None:
    """Runs the installed program through Cargo, with nothing cached."""
    place = programs.parent
    env = {"PATH": f"{programs}:{Path(shutil.which('cargo') or '').parent}:/usr/bin:/bin"}
    env["GBT_CACHE_DIR"] = str(place / "cache")
    crate = fetch("adler2", place)
    tested = json.loads(run(["cargo", "gbt", "test", "--json"], crate, env).stdout)
    run(["cargo", "gbt", "mutate", "--tests", "--shard=0/4"], crate, env, ok=(0, 2))
    mutants = json.loads(run(["cargo", "gbt", "report", "--json"], crate, env).stdout)["mutants"]
    killed = sum(mutant["status"] == "killed" for mutant in mutants)
    branches = json.loads(run(["cargo", "gbt", "report", "--json"], dependent, env).stdout)["totals"]["branch"]
    if not tested["totals"]["line"]["covered"] or not killed or branches != {"covered": 1, "total": 2}:
        sys.exit(f"{place.name}: lines {tested['totals']['line']}, {killed} killed, branches {branches}")
    print(f"{place.name}: {len(tested['tests'])} tests ran, {killed} mutants were killed, the attribute reports")


def costs(revision: str, work: Path) -> tuple[float, float]:
    """The CPU seconds to install `revision`, and to test a crate with its attribute for the first time."""
    clone = work / "clone"
    run(["git", "clone", "--no-checkout", REPOSITORY, clone], work)
    run(["git", "checkout", "-B", "measured", run(["git", "rev-parse", revision], REPOSITORY).stdout.strip()], clone)
    dependent = dependent_crate(clone, work)
    # Downloads are left out, and so is a compiler cache.
    run(["cargo", "fetch", "--locked"], clone)
    run(["cargo", "fetch"], dependent)
    env = {"RUSTC_WRAPPER": "", "CARGO_TARGET_DIR": str(work / "target")}
    installed = run(["cargo", "install", "--locked", "--path", "cargo-gbt", "--root", work / "root"], clone, env)
    return installed.cpu, run(["cargo", "test"], dependent, env).cpu


def compare(revision: str) -> None:
    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as new:
        before, now = costs(revision, Path(old)), costs("HEAD", Path(new))
    header("CPU seconds", revision, "HEAD", "Share")
    for what, then, today in zip(("cargo install", "first cargo test with the attribute"), before, now):
        row(what, then, today, f"{today / then:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--debug", action="store_true", help="install unoptimised builds, which is quicker")
    parser.add_argument("--target-dir", type=Path, help="a target directory whose dependencies to reuse")
    parser.add_argument("--against", metavar="REV", help="measure the cost beside that of this git revision")
    chosen = parser.parse_args()
    if chosen.against:
        compare(chosen.against)
        return
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        clone = work / "clone"
        run(["git", "clone", REPOSITORY, clone], work)
        target = (chosen.target_dir or work / "target").resolve()
        options = [*QUICK_BUILD * chosen.debug, f"--target-dir={target}"]
        installed = [install_from_packages(clone, work, options), install_from_git(clone, work, options)]
        dependent = dependent_crate(clone, work)
        run(["cargo", "test"], dependent)
        shutil.rmtree(clone)
        shutil.rmtree(work / "target", ignore_errors=True)
        for programs in installed:
            use(programs, dependent)


if __name__ == "__main__":
    main()
