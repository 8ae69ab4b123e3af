//! `report`: the failures that keep coming back, the loops, and what they cost.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::playback::play_all;
use super::recordings::{Extent, Sources};
use super::since::Since;
use crate::engine::text::safe;
use crate::engine::{Entry, Settings};
use crate::render::report::{json::ReportJson, page, screen};
use crate::render::terminal::{columns, json_line, path, rows};
use crate::replay::Recording;
use crate::store::project_of_removed;
use crate::system::real_path;
use crate::views::overview::log;
use crate::views::report::{Report, ReportBuilder, ReportOptions, join_attempts};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    since: Since,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also write the report to FILE, as one page with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    if let Some(file) = &args.html {
        refuse_to_overwrite(file)?;
    }
    let settings = workspace.config().sound()?.settings;
    let recordings = args.sources.find(workspace)?;
    args.since.warn_of_undated(&recordings);
    let extent = args.sources.extent();
    let report = gather(&recordings, extent, args.since.seconds(), &settings, workspace)?;
    let by_file = extent == Extent::Paths;
    if let Some(file) = &args.html {
        let page = page::render(&report, by_file, workspace.now)?;
        write_private(file, &page).with_context(|| format!("cannot write {}", path(file)))?;
    }
    let is_of_the_night = report.since.is_some() && !by_file;
    let store = workspace.store().ok().filter(|_| is_of_the_night);
    let quota = store.map(|store| store.quotas(workspace.now)).unwrap_or_default();
    if args.json {
        return Ok(json_line(out, &ReportJson::of(&report, &quota, by_file))?);
    }
    crate::render::status::quotas(out, &quota, workspace.now)?;
    // Those and the page's place take rows of the screen too.
    let rows = rows().saturating_sub(quota.len() + 2 * usize::from(args.html.is_some()));
    write!(out, "{}", screen::render(&report, by_file, columns(), rows)?)?;
    if let Some(file) = &args.html {
        writeln!(out, "\nThe page is in {}.", path(file))?;
    }
    Ok(())
}

pub fn gather(
    recordings: &[Recording],
    extent: Extent,
    since: Option<u64>,
    settings: &Settings,
    workspace: &Workspace,
) -> Result<Report> {
    let repository_of = workspace.repositories();
    let project_of = |folder: &str, recording: Option<&Path>| {
        if extent == Extent::ThisProject {
            return workspace.project.name();
        }
        let named = recording.filter(|_| extent == Extent::Paths);
        let named = named.and_then(|file| std::path::absolute(file).ok());
        let mut repository = repository_of(folder);
        // One session may know it by a link. On Windows a resolved path has a prefix of its own.
        if cfg!(unix) && Path::new(&repository).is_absolute() {
            repository = safe(&real_path(Path::new(&repository)).to_string_lossy());
        }
        project_of_removed(&repository, named.as_deref().and_then(Path::parent))
            .unwrap_or(repository)
    };
    let stores = workspace.store.iter().flat_map(|store| store.histories());
    let histories: Vec<_> = stores.filter_map(|files| files.read()).collect();
    let standing = histories.iter().flat_map(|history| history.incidents());
    let options = ReportOptions {
        now: workspace.now,
        since,
        zone: jiff::tz::TimeZone::system(),
        prices: &settings.prices,
        standing: standing.map(|incident| incident.entry.id).collect(),
        project_of: &project_of,
    };
    // Transcripts can be read where there is no store, as in a job without a home folder.
    let logged = workspace.store().map(|store| log::incidents(store, workspace.now));
    let mut builder = ReportBuilder::new(options, logged.unwrap_or_default());
    play_all(recordings, settings, workspace, &mut builder)?;
    match extent {
        Extent::ThisProject => builder.add_refusals(&workspace.history()),
        Extent::AllProjects => histories.iter().for_each(|history| builder.add_refusals(history)),
        Extent::Paths => {}
    }
    let covers = workspace.coverage();
    let mut report = builder.finish(|entry: &Entry| match extent {
        Extent::ThisProject => covers(&entry.project),
        Extent::AllProjects => true,
        Extent::Paths => false,
    });
    // Only the hook's state knows which sessions were attempts of one run.
    if let (Ok(store), false) = (workspace.store(), report.runs.is_empty()) {
        for session in store.sessions_that(|session| !session.runs.earlier_attempts.is_empty()) {
            join_attempts(&mut report.runs, &session);
        }
    }
    Ok(report)
}

/// `report --html run.jsonl`, with the page's name forgotten, must not destroy the transcript.
fn refuse_to_overwrite(file: &Path) -> Result<()> {
    ensure!(!file.is_dir(), "{} is a folder: name a file, such as report.html", path(file));
    let is_page = file.extension().is_some_and(|ending| {
        ending.eq_ignore_ascii_case("html") || ending.eq_ignore_ascii_case("htm")
    });
    let has_contents = file.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
    ensure!(
        is_page || !has_contents,
        "{} exists and is no .html file, so it was left as it is: give --html another name",
        path(file)
    );
    Ok(())
}

/// The page quotes prompts and commands, so a new one is for its owner alone.
fn write_private(file: &Path, page: &str) -> std::io::Result<()> {
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(file)?.write_all(page.as_bytes())
}
