//! Writing a report where the flags say.

use super::arguments::{OutputArgs, ReportArgs};
use crate::context::Context;
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::gate::Miss;
use gbt_engine::{IoContext, Result};
use gbt_model::mutation::MutationRun;
use gbt_report::export::{self, CoberturaOptions, LcovOptions};
use gbt_report::gaps::{self, GapChoice};
use gbt_report::{Annotation, Report, html, terminal};
use std::fs;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::{SystemTime, UNIX_EPOCH};

impl OutputArgs {
    fn is_export(&self) -> bool {
        self.json
            || self.codecov
            || self.sarif
            || self.lcov
            || self.cobertura
            || self.markdown
            || self.github
            || self.mutation_json
    }

    fn is_html(&self) -> bool {
        self.html || self.open || self.output_dir.is_some()
    }

    /// Whether `--output-path` names the folder of the HTML report, and not a file.
    fn path_is_for_html(&self) -> bool {
        self.is_html() && !self.is_export() && self.output_dir.is_none()
    }

    fn html_folder(&self, context: &Context) -> Utf8PathBuf {
        let named = self.output_path.clone().filter(|_| self.path_is_for_html());
        named.unwrap_or_else(|| {
            self.output_dir.as_deref().unwrap_or(context.engine.store.folder()).join("html")
        })
    }
}

pub(super) fn write(
    context: &Context,
    args: &ReportArgs,
    report: &Report,
    misses: &[Miss],
    mutants: Option<&MutationRun>,
) -> Result<()> {
    let output = &args.output;
    let render = |out: &mut dyn Write| match mutants.filter(|_| output.mutation_json) {
        Some(mutants) => gbt_report::mutation::write_schema(mutants, &report.caveats, out),
        None => render(context, args, report, misses, out),
    };
    let file = output.output_path.as_deref().filter(|_| !output.path_is_for_html());
    context.ui.deliver(file, !output.is_export(), render)?;
    if output.is_html() {
        let page = write_html(context, report, &output.html_folder(context))?;
        context.ui.status("Wrote", page.as_str());
        if output.open {
            open(context, &page);
        }
    }
    Ok(())
}

fn render(
    context: &Context,
    args: &ReportArgs,
    report: &Report,
    misses: &[Miss],
    out: &mut dyn Write,
) -> io::Result<()> {
    let (output, view, root) = (&args.output, &args.view, &context.engine.workspace.root);
    let criteria = view.gaps.as_deref().filter(|named| !named.is_empty()).unwrap_or(&gaps::DEFAULT_CRITERIA);
    let (choice, prefix) =
        (GapChoice { criteria, top: view.top }, || gbt_engine::repository_prefix(&context.engine.workspace));
    if output.json {
        export::json(report, view.full, out)
    } else if output.lcov {
        let prefix = if output.lcov_absolute_paths { format!("{root}/") } else { String::new() };
        export::lcov(
            report,
            &LcovOptions { per_test: output.lcov_per_test, mcdc: output.lcov_mcdc, prefix },
            out,
        )
    } else if output.cobertura {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let options = CoberturaOptions {
            root: root.to_string(),
            timestamp: now.as_secs(),
            branches: output.cobertura_branches,
        };
        export::cobertura(report, &options, out)
    } else if output.markdown {
        export::markdown(report, choice, misses, out)
    } else if output.github {
        export::github(&Annotation::of_report(report, choice), &report.caveats, &prefix(), out)
    } else if output.sarif {
        export::sarif(&Annotation::of_report(report, choice), &report.caveats, &prefix(), out)
    } else if output.codecov {
        export::codecov(report, &prefix(), out)
    } else {
        let gaps = if view.gaps.is_some() || view.top.is_some_and(|top| top > 0) {
            criteria.to_vec()
        } else {
            Vec::new()
        };
        terminal::write(
            report,
            &terminal::Options {
                gaps,
                top: view.top,
                missing_lines: view.show_missing_lines,
                full: view.full,
            },
            out,
        )
    }
}

/// Writes the report into `folder`, in place of an earlier one, and returns its page.
fn write_html(context: &Context, report: &Report, folder: &Utf8Path) -> Result<Utf8PathBuf> {
    let data = folder.join(html::DATA_FOLDER);
    // An earlier report may hold source that this one leaves out.
    _ = fs::remove_dir_all(&data);
    fs::create_dir_all(&data).context("create", &data)?;
    let workspace = &context.engine.workspace;
    let root_package = workspace.packages.iter().find(|package| package.folder() == workspace.root);
    let title =
        root_package.map(|package| package.name.as_str()).or(workspace.root.file_name()).unwrap_or_default();
    html::write(report, title, &mut |file, bytes| fs::write(folder.join(file), bytes))
        .context("write to", folder)?;
    Ok(folder.join(html::INDEX))
}

fn open(context: &Context, page: &Utf8Path) {
    let usual = match std::env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ => "xdg-open",
    };
    let browser =
        std::env::var("BROWSER").ok().filter(|name| !name.is_empty()).unwrap_or_else(|| usual.to_owned());
    let started = Command::new(&browser)
        .arg(page)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    if let Err(error) = started {
        context.ui.warn(&format!("cannot start {browser}: {error}; open {page} yourself, or set BROWSER"));
    }
}
