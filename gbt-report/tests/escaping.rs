//! Source text, names and paths stay text in every format.

use gbt_analysis::{CoverageScope, Run};
use gbt_model::*;
use gbt_report::export::{self, CoberturaOptions, LcovOptions};
use gbt_report::{Annotation, Report, Sources, gaps, html, terminal};
use quick_xml::events::Event;
use std::collections::BTreeMap;

const ALL_GAPS: gaps::GapChoice = gaps::GapChoice { criteria: &gaps::DEFAULT_CRITERIA, top: None };

const NASTY: &str = "</script>]]>|::,%`*\"&\u{1b}[2J\u{202e}\nx";

/// A run in which the path, the function, the test, the property and the uncovered condition are all nasty.
fn run() -> (Run, Sources) {
    let code = NASTY.replace('\n', "");
    let end = Position { line: 1, column: code.chars().count() as u32 + 1 };
    let span = Span { start: Position { line: 1, column: 1 }, end };
    let branch = |slot| Branch { span, taken: Slot(slot).into(), exemption: None };
    let function = FunctionMap {
        key: FunctionKey(1),
        name: NASTY.into(),
        file: NASTY.into(),
        file_hash: None,
        span,
        tokens: ContentHash(0),
        public: false,
        slots: 2,
        entered: Slot(0).into(),
        statements: vec![],
        blocks: vec![],
        forks: vec![Fork { kind: ForkKind::If, span, decision: None, branches: vec![branch(0), branch(1)] }],
        loops: vec![],
        decisions: vec![],
        calls: vec![],
        def_uses: None,
        points: None,
        cfg_regions: vec![],
        excluded: vec![],
    };
    let (name, file) = (NASTY.to_owned(), NASTY.to_owned());
    let skipped = vec![Skipped {
        file: file.clone(),
        span,
        name: name.clone(),
        reason: SkipReason::Other(NASTY.into()),
    }];
    let (key, atoms) = (PropertyKey(2), vec![name.clone()]);
    let property = PropertyMap {
        key,
        name,
        file,
        file_hash: None,
        span,
        atoms,
        formula: Formula::Leaf(0),
        asserts: false,
    };
    let violation = PropertyState { atoms: Vector::default().with(0, false), holds: false };
    let recording = Recording {
        functions: [(function.key, FunctionRecording { counters: vec![1], ..Default::default() })].into(),
        properties: [(key, [(violation, 1)].into())].into(),
        ..Recording::default()
    };
    let mut run = Run::new(SiteMap {
        functions: vec![function],
        skipped,
        properties: vec![property],
        ..SiteMap::default()
    });
    let test = Test {
        name: NASTY.into(),
        target: NASTY.into(),
        outcome: Outcome::Failed,
        duration: None,
        shared: false,
    };
    run.add(test, recording);
    (run, Sources::from_iter([(NASTY.to_owned(), code)]))
}

fn written(write: impl Fn(&Report, &mut Vec<u8>) -> std::io::Result<()>) -> String {
    let ((run, sources), scope) = (run(), CoverageScope::default());
    let mut out = Vec::new();
    write(&Report::new(&run, run.select_all(), &scope, &sources, &BTreeMap::new()), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[track_caller]
fn assert_inert(text: &str) {
    assert!(!text.contains("\u{1b}[2J") && !text.contains('\u{202e}') && !text.contains("\nx"), "{text}");
}

#[test]
fn the_terminal_gets_no_escape_code_from_the_data() {
    let options = terminal::Options {
        gaps: gaps::DEFAULT_CRITERIA.to_vec(),
        top: None,
        missing_lines: true,
        full: true,
    };
    let text = written(|report, out| terminal::write(report, &options, out));
    assert_inert(&text);
    assert!(text.contains("was never false") && text.contains(r"\u{1b}[2J"));
}

#[test]
fn json_gives_the_names_back_as_they_were() {
    let json: serde_json::Value = written(|report, out| export::json(report, true, out)).parse().unwrap();
    assert_eq!(
        [&json["tests"][0]["name"], &json["functions"][0]["file"], &json["properties"][0]["name"]],
        [NASTY; 3]
    );
}

#[test]
fn xml_stays_well_formed() {
    let options = CoberturaOptions { root: NASTY.into(), timestamp: 0, branches: true };
    let text = written(|report, out| export::cobertura(report, &options, out));
    assert_inert(&text);
    assert!(!text.contains("]]>"));
    let mut reader = quick_xml::Reader::from_str(&text);
    let mut elements = 0;
    while let event @ (Event::Start(_)
    | Event::Empty(_)
    | Event::End(_)
    | Event::Text(_)
    | Event::Decl(_)
    | Event::Comment(_)
    | Event::GeneralRef(_)) = reader.read_event().unwrap()
    {
        if let Event::Start(element) | Event::Empty(element) = event {
            assert!(element.attributes().all(|attribute| attribute.is_ok()));
            elements += 1;
        }
    }
    // The root, 2 for the source, 4 down to the class, 2 for the method, and 2 for the line in each of those.
    assert_eq!(elements, 13);
}

#[test]
fn each_line_of_lcov_is_a_record() {
    let options = LcovOptions { per_test: true, mcdc: true, prefix: String::new() };
    let text = written(|report, out| export::lcov(report, &options, out));
    assert_inert(&text);
    assert_eq!(text.lines().find(|line| line.starts_with("FN:")).unwrap().matches(',').count(), 1);
    assert!(
        text.lines().next().unwrap()[3..]
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || character == '_')
    );
}

#[test]
fn markdown_keeps_its_columns_and_gains_no_tags() {
    let text = written(|report, out| export::markdown(report, ALL_GAPS, &[], out));
    assert_inert(&text);
    assert!(!text.contains("</script>"));
    let mut rows = text.lines().filter(|line| line.starts_with('|'));
    assert!(rows.all(|row| row.replace("\\|", "").matches('|').count() == 6), "{text}");
}

#[test]
fn an_annotation_is_one_command_with_its_own_properties() {
    let text = written(|report, out| {
        export::github(&Annotation::of_report(report, ALL_GAPS), &report.caveats, "", out)
    });
    assert_inert(&text);
    let keys = |line: &str| -> Vec<String> {
        let properties = line.split("::").nth(1).unwrap().split_once(' ').unwrap().1;
        properties.split(',').map(|property| property.split_once('=').unwrap().0.to_owned()).collect()
    };
    assert_eq!(
        text.lines().map(keys).collect::<Vec<_>>(),
        [["file", "line", "endLine", "col", "endColumn", "title"]; 3]
    );
}

#[test]
fn no_file_of_the_html_report_gains_a_tag() {
    let text = written(|report, out| {
        html::write(report, NASTY, &mut |_, bytes| std::io::Write::write_all(out, bytes))
    });
    assert!(!text.contains("</script>]]>"));
    assert!(text.contains(r"\u003c/script>]]>"));
}

#[test]
fn the_page_shows_the_title_and_each_path_as_text() {
    let page = written(|report, out| {
        html::write(report, "<b>'{data}'</b>", &mut |name, bytes| {
            out.extend(bytes.iter().filter(|_| name == html::INDEX));
            Ok(())
        })
    });
    assert_inert(&page);
    assert!(page.contains("<title>&lt;b&gt;&apos;{data}&apos;&lt;/b&gt; · gbt</title>"), "{page}");
    assert!(page.contains(r"<th>&lt;/script&gt;]]&gt;|::,%`*&quot;&amp;\u{1b}[2J\u{202e}\nx</th>"), "{page}");
}
