#!/usr/bin/env python3
"""Looks for a counter-example to each proof that gbt gives in published crates.

`explain` is asked about every survivor, and `properties --branches` about every missing branch and MC/DC vector. The
crate then gets a minute of inputs: tests that `generate` finds, with their assertions, and random calls of its API. They
run on the original and with the equivalent mutants really made, one in each function at a time, and must give the same.
Under `cargo gbt test` they must leave every infeasible branch missing.
"""

import argparse
import itertools
import json
import re
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import CORPUS, REPOSITORY, Crate, fetch, gbt, header, row, run
from mutation_common import Mutant, edited, mutate, test_arguments

ENV = {"CARGO_PROFILE_DEV_DEBUG": "0", "RUST_BACKTRACE": "0"}
OPTIMISED = {**ENV, "CARGO_PROFILE_DEV_OPT_LEVEL": "1"}
GENERATED_SECONDS, RANDOM_SECONDS = {"hybrid": 30, "random": 15}, 15

SUBJECTS: dict[Crate, str] = {
    CORPUS["adler2"]: """
        let mut sum = adler2::Adler32::from_checksum(r.any() as u32 % 0xfff0_fff0);
        let repeats = [1, 1, 1, 900][r.below(4)];
        sum.write_slice(&r.bytes().repeat(repeats));
        (sum.checksum(), adler2::adler32(&r.bytes()[..]).ok())""",
    CORPUS["glob"]: """
        let (pattern, path) = (r.text("a|B|/|.|*|**|?|[|]|!|-"), r.text("a|b|B|/|.|-"));
        let options = glob::MatchOptions {
            case_sensitive: r.below(2) == 0, require_literal_separator: r.below(2) == 0, require_literal_leading_dot: r.below(2) == 0,
        };
        let short: String = pattern.chars().take(14).collect();
        (glob::Pattern::new(&short).map(|it| it.matches_with(&path, options)), glob::Pattern::escape(&pattern))""",
    CORPUS["semver"]: """
        let version = |r: &mut Random| format!("{}.{}.{}{}", r.below(3), r.below(3), r.below(3), r.text("||||-|+|a|0|1|."));
        let requirement = format!("{}{}", ["", "^", "~", ">", "<", "<=", ">=", "="][r.below(8)], &version(r)[r.below(3) * 2..]);
        let (one, other) = (semver::Version::parse(&version(r)), semver::Version::parse(&version(r)));
        let (requirement, wild) = (semver::VersionReq::parse(&requirement), semver::VersionReq::parse(&r.text("1|0|.|*|,| |^|-")));
        let both = one.as_ref().ok().zip(other.as_ref().ok()).map(|(one, other)| (one.cmp(other), format!("{:>20}", one)));
        let fits = requirement.as_ref().ok().zip(one.as_ref().ok()).map(|(it, one)| (it.matches(one), it.to_string()));
        (one, requirement, wild, both, fits)""",
    Crate("heck", "0.5.0"): """
        use heck::*;
        let text = r.text("a|B|_|-| |1|Σ");
        (text.to_snake_case(), text.to_lower_camel_case(), text.to_title_case(), text.to_shouty_kebab_case(), text.to_train_case())""",
    Crate("hex", "0.4.3"): """
        let mut room = vec![0; r.below(9)];
        (hex::decode(r.text("0|9|a|f|A|F|g")), hex::encode_upper(r.bytes()), hex::encode_to_slice(r.bytes(), &mut room),
         hex::decode_to_slice(r.text("0|a|F"), &mut room), room)""",
    Crate("percent-encoding", "2.3.2"): """
        use percent_encoding::*;
        let (text, set) = (r.text("%|2|0|f|F|a| "), CONTROLS.add(r.below(128) as u8).remove(r.below(128) as u8));
        (percent_decode_str(&text).decode_utf8_lossy().into_owned(), percent_encode(&r.bytes(), NON_ALPHANUMERIC).to_string(), set)""",
    Crate("shlex", "2.0.1"): r"""
        let text = r.text("a| |'|\"|\\|#|\n|$|^|!");
        (shlex::split(&text), shlex::try_quote(&text).map(|it| it.into_owned()), shlex::bytes::try_quote(&r.bytes()).map(|it| it.into_owned()))""",
    Crate("textwrap", "0.16.2"): r"""
        use textwrap::*;
        let (text, indent) = (r.text("a|word| | |-|\n|\r\n|\t|\x1b[1m|> "), ["", " ", "> "][r.below(3)]);
        let algorithm = if r.below(2) == 0 { WrapAlgorithm::FirstFit } else { WrapAlgorithm::new_optimal_fit() };
        let separator = if r.below(2) == 0 { WordSeparator::AsciiSpace } else { WordSeparator::UnicodeBreakProperties };
        let options = Options::new(r.below(20)).break_words(r.below(2) == 0).subsequent_indent(indent).wrap_algorithm(algorithm).word_separator(separator);
        let mut in_place = text.clone();
        fill_inplace(&mut in_place, r.below(20));
        (fill(&text, &options), refill(&text, &options), dedent(&text), textwrap::indent(&text, indent), in_place,
         wrap_columns(&text, 1 + r.below(3), options, "", indent, ""))""",
    Crate("wildmatch", "2.4.0"): """
        let (pattern, text) = (r.text("a|B|*|?"), r.text("a|b|B"));
        let (exact, loose) = (wildmatch::WildMatch::new(&pattern), wildmatch::WildMatch::new_case_insensitive(&pattern));
        (exact.matches(&text), loose.matches(&text), exact.to_string())""",
    Crate("natord", "1.0.9"): """
        let (a, b) = (r.text("a|B|b|0|1|9| |."), r.text("a|B|b|0|1|9| |."));
        (natord::compare(&a, &b), natord::compare_ignore_case(&a, &b))""",
    Crate("lexopt", "0.3.0"): """
        let mut parser = lexopt::Parser::from_args(Vec::from_iter((0..r.below(5)).map(|_| r.text("-|--|=|a|b"))));
        Vec::from_iter((0..9).map(|_| match r.below(6) {
            0 => format!("{:?}", parser.value()),
            1 => format!("{:?}", parser.optional_value()),
            2 => format!("{:?}", parser.values().map(Vec::from_iter)),
            _ => format!("{:?}", parser.next()),
        }))""",
}
"""Each crate, with the body of a function that calls it with values from `r`."""

COLUMNS = ["Survivors", "Equivalent", "None found", "Missing branches", "Infeasible", "None found"]
COLUMNS += ["Generated tests", "Random calls", "Counter-examples"]


def explained(folder: Path) -> list[Mutant]:
    ids = [mutant["id"] for mutant in mutate(folder, "--tests", env=ENV)[1]["mutants"] if mutant["status"] == "survived"]
    if ids:
        run([gbt(), "explain", "--tests", *ids, *test_arguments(folder.name)], folder, ENV)
    return [mutant for mutant in json.loads(run([gbt(), "report", "--json"], folder).stdout)["mutants"] if mutant["id"] in ids]


def missing_branches(folder: Path, timeout: str, env: dict[str, str]) -> dict[str, str]:
    """The place and the description of each, with the solver's answer."""
    flags = ["--branches", "--tests", "--full", f"--timeout={timeout}", *test_arguments(folder.name)]
    rows = re.findall(r"^(\S+:\d+:\d+) +(.+?) +(missing|infeasible|none found|undecided) ", run([gbt(), "properties", *flags], folder, env).stdout, re.M)
    return {f"{place} {what}": answer for place, what, answer in rows}


def add_inputs(folder: Path, calls: str) -> int:
    """Writes the files of tests, and returns how many tests were generated."""
    count, manifest = 0, folder / "Cargo.toml"
    (folder / "tests").mkdir(exist_ok=True)
    for fitness, seconds in GENERATED_SECONDS.items():
        flags = ["--from-scratch", f"--fitness={fitness}", f"--budget={seconds}", f"--output-path=tests/by_{fitness}.rs", "--json"]
        count += len(json.loads(run([gbt(), "generate", *flags], folder, ENV).stdout)["tests"])
    harness = (REPOSITORY / "benches/proofs/random.rs").read_text()
    (folder / "tests/by_chance.rs").write_text(f'{harness}\nfn call(r: &mut Random) -> String {{ format!("{{:?}}", {{ {calls} }}) }}\n')
    targets = [f'\n[[test]]\nname = "by_{name}"\n' for name in GENERATED_SECONDS if (folder / f"tests/by_{name}.rs").exists()]
    manifest.write_text(manifest.read_text() + "".join(targets) + '\n[[test]]\nname = "by_chance"\nedition = "2021"\n')
    return count


def outcome(folder: Path, env: dict[str, str]) -> tuple[int, list[str]]:
    """Cargo's exit code, and the number and the digest of the random calls."""
    ran = run(["timeout", "300", "cargo", "test", "--test=by_*", "--", "--nocapture"], folder, {**OPTIMISED, **env}, ok=None)
    return ran.code, [*itertools.chain(*re.findall(r"^calls (\d+) digest (\d+)", ran.stdout, re.M))]


def refuted(folder: Path, mutants: list[Mutant], expected: list[str]) -> list[str]:
    """The rounds of `mutants` with which the inputs do not give what is `expected`."""
    by_function = defaultdict(list)
    for mutant in mutants:
        by_function[mutant["function"]].append(mutant)
    wrong = []
    for turn in itertools.zip_longest(*by_function.values()):
        made = sorted(filter(None, turn), key=lambda mutant: (mutant["line"], mutant["column"]), reverse=True)
        originals = {folder / mutant["file"]: (folder / mutant["file"]).read_bytes() for mutant in made}
        for mutant in made:
            (folder / mutant["file"]).write_bytes(edited((folder / mutant["file"]).read_bytes(), mutant))
        wrong += [" ".join(mutant["id"] for mutant in made)] * (outcome(folder, {"CALLS": expected[0]}) != (0, expected))
        for file, text in originals.items():
            file.write_bytes(text)
    return wrong


def check(crate: Crate, parent: Path) -> list[int]:
    folder = fetch(crate, parent)
    survivors, branches = explained(folder), missing_branches(folder, "1", ENV)
    equivalent = [mutant for mutant in survivors if mutant["equivalent"]]
    bounded = sum("none_within" in (mutant["explanation"]["solver"] or {}) for mutant in survivors)
    infeasible, generated = [gap for gap, answer in branches.items() if answer == "infeasible"], add_inputs(folder, SUBJECTS[crate])
    code, expected = outcome(folder, {"SECONDS": str(RANDOM_SECONDS if generated else 60)})
    if code != 0:
        sys.exit(f"the inputs for {crate.name} fail on the original")
    wrong = refuted(folder, equivalent, expected)
    if infeasible:
        still_missing = missing_branches(folder, "0.001", {**OPTIMISED, "CALLS": expected[0]})
        wrong += [gap for gap in infeasible if gap not in still_missing]
    sys.stderr.writelines(f"{crate.name}: refuted: {claim}\n" for claim in wrong)
    of_branches = [len(branches), len(infeasible), list(branches.values()).count("none found")]
    return [len(survivors), len(equivalent), bounded, *of_branches, generated, int(expected[0]), len(wrong)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("crates", nargs="*", default=[crate.name for crate in SUBJECTS])
    parser.add_argument("--jobs", type=int, default=1, help="how many crates to check at once")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the crates")
    options = parser.parse_args()
    crates, rows = [crate for crate in SUBJECTS if crate.name in options.crates], []
    header("Crate", *COLUMNS)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        for crate, counts in zip(crates, pool.map(lambda crate: check(crate, options.keep or Path(scratch)), crates)):
            row(crate.name, *counts)
            rows.append(counts)
    row("All", *map(sum, zip(*rows)))
    sys.exit(any(counts[-1] for counts in rows))


if __name__ == "__main__":
    main()
