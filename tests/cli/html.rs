//! The HTML report, driven in a real browser.

use crate::report::tested;
use crate::support::Printed;
use serde_json::{Value, json};

#[test]
#[ignore = "needs chromium"]
fn a_reader_clicks_a_line_and_filters_by_test() {
    let project = tested();
    project.gbt("report --html --output-path page").success();
    project.write("page/driver.js", include_str!("html_driver.js"));
    project.edit("page/index.html", "</body>", "<script src=\"driver.js\"></script></body>");
    let page = assert_cmd::Command::from_std(project.process("chromium"))
        // Chromium refuses to run as root with its sandbox, and CI often is root.
        .args([
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
            "--window-size=1400,900",
        ])
        .args(["--virtual-time-budget=20000", "--dump-dom"])
        .arg(format!("--user-data-dir={}", project.path("profile").display()))
        .arg(format!("file://{}", project.path("page/index.html").display()))
        .assert()
        .success()
        .out();
    let seen = page.split_once("<pre id=\"seen\">").and_then(|(_, rest)| rest.split_once("</pre>"));
    let seen: Value = serde_json::from_str(seen.unwrap_or_else(|| panic!("{page}")).0).unwrap();
    let expected = json!({
        "totals": ["3/4", "9/12", "4/6", "3/4"],
        "ranLine10": ["tests::both", "tests::large"],
        "marked": ["member", "?", "?"],
        "truthTable": ["T - true ✓ seen 2×", "F T true ✗ missing, for B", "F F false ✓ seen 2×"],
        "sourceIsText": true,
        "countsOfLarge": { "9": "◐ 1", "10": "1", "12": "✗ 0" },
        "fileOfLarge": ["1/4", "3/12", "1/6", "1/4"],
        "totalsOfLarge": ["1/4", "3/12", "1/6", "1/4"],
        "pairsOfLargeAndSmall": "1 of 2",
        "mostMissedLines": "shop::unused",
        "errors": [],
    });
    assert_eq!(seen, expected);
}
