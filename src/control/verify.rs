//! `verify`: runs a session's failed checks again, outside the agent.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::card;
use crate::engine::Session;
use crate::engine::call::Check;
use crate::engine::text::{plain, relative};
use crate::engine::units::{parse_count, parse_duration};
use crate::exit::{Exit, Misuse};
use crate::host;
use crate::render::terminal::{GREEN, RED, YELLOW, path, session_name, table};
use crate::restart::backup::{Backup, Damage};
use crate::restart::rerun;
use crate::restart::verify::Plan;
use crate::store::Project;
use crate::system::signals;
use crate::workspace::Workspace;

/// A formatter can change thousands of files.
const MAX_NAMED: usize = 20;

#[derive(clap::Args)]
pub struct Options {
    /// A session's id, or its start [default: that of this project's latest incident]
    session: Option<String>,
    /// Run the checks without asking
    #[arg(long, short)]
    yes: bool,
    /// Run each check this many times, to tell flaky from broken
    #[arg(long, value_name = "N", default_value = "1", value_parser = parse_count)]
    repeat: u64,
    /// Stop a check that takes longer
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = parse_duration)]
    timeout: Duration,
}

pub fn run(options: &Options, workspace: &Workspace, out: &mut dyn Write) -> Result<Exit> {
    let session = session_to_verify(options, workspace)?;
    let checks = session.record.checks_with_findings();
    if checks.is_empty() {
        writeln!(out, "No failed check is on record, so there is nothing to verify.")?;
        return Ok(Exit::FINE);
    }
    let project = workspace.project.name();
    let checkouts = Project::around(Path::new(&session.project), None).checkouts();
    let _ =
        writeln!(io::stderr(), "the checks of {}", session_name(&session.client.host, &session.id));
    if !options.yes {
        for (check, _) in &checks {
            let described = describe(check, &project);
            match Plan::of(check, &checkouts) {
                Ok(_) => writeln!(out, "would run  {described}")?,
                Err(skip) => writeln!(out, "would skip  {described}  ({})", skip.reason())?,
            }
        }
        if !confirmed(out)? {
            return Ok(Exit::USAGE);
        }
    }

    // Dying in the middle would leave a copy of the tree behind, secrets and all.
    signals::defer_interruptions()?;
    let host = host::stored(&session.client.host);
    let mut rows = Vec::new();
    let mut all_pass = true;
    let mut damage = None;
    for (check, is_failing) in checks {
        let described = describe(check, &project);
        let plan = match Plan::of(check, &checkouts) {
            Ok(plan) => plan,
            Err(skip) => {
                // A skipped check counts as a failure, unless it was last seen passing.
                all_pass &= !is_failing;
                let reason = format!("{}: run it yourself", skip.reason());
                rows.push((YELLOW, vec!["skipped".to_owned(), String::new(), described, reason]));
                continue;
            }
        };
        let _ = writeln!(io::stderr(), "running {described}");
        let backup = Backup::take(&plan.checkout, &workspace.store()?.backups()?)
            .context("the check was not run, as the working tree could not be saved first")?;
        let mut errors = Vec::new();
        for _ in (0..options.repeat).take_while(|_| signals::interruption().is_none()) {
            errors.extend(plan.run(host, options.timeout).err());
            if backup.has_lost_work() {
                break;
            }
        }
        for file in backup.new_files().iter().take(MAX_NAMED) {
            let _ = writeln!(io::stderr(), "it left a new file, {}", path(file));
        }
        if backup.has_lost_work() {
            damage = backup.into_damage()?;
        } else if let Some(changed) = backup.into_damage()? {
            let heading = "it changed or deleted files that may be generated:";
            let _ = print_damage(heading, &changed, &mut io::stderr());
        }
        if damage.is_some() || signals::interruption().is_some() {
            let reason = if damage.is_some() { "it changed files" } else { "interrupted" };
            let reason = reason.to_owned();
            rows.push((RED, vec!["stopped".to_owned(), String::new(), described, reason]));
            break;
        }
        let passes = options.repeat - errors.len() as u64;
        let (style, verdict) = if errors.is_empty() {
            (GREEN, "pass")
        } else if passes > 0 {
            (YELLOW, "flaky")
        } else {
            (RED, "fail")
        };
        all_pass &= errors.is_empty();
        let tally = format!("{passes}/{}", options.repeat);
        let last_error = errors.pop().unwrap_or_default();
        rows.push((style, vec![verdict.to_owned(), tally, described, last_error]));
    }
    let (styles, rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    for (line, style) in table(&rows).iter().zip(styles) {
        writeln!(out, "{style}{line}{style:#}")?;
    }
    if let Some(damage) = &damage {
        print_damage("No further check was run. That one changed or deleted:", damage, out)?;
    }
    let verdict = if all_pass && damage.is_none() { Exit::FINE } else { Exit::ERROR };
    Ok(signals::interruption().map_or(verdict, Exit))
}

fn print_damage(heading: &str, damage: &Damage, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{heading}")?;
    for file in damage.files.iter().take(MAX_NAMED) {
        writeln!(out, "  {}", path(file))?;
    }
    if damage.files.len() > MAX_NAMED {
        writeln!(out, "  and {} more", damage.files.len() - MAX_NAMED)?;
    }
    for file in damage.not_copied.iter().take(MAX_NAMED) {
        writeln!(out, "{} was too large to save, or could not be read.", path(file))?;
    }
    if damage.not_copied.len() == damage.files.len() {
        return Ok(());
    }
    writeln!(out, "To get them back as they were, within a week:\n  {}", plain(&damage.restore))
}

fn describe(check: &Check, project: &str) -> String {
    let command = rerun::approved(check).map_or_else(|_| check.command.to_string(), str::to_owned);
    if Path::new(&check.folder) == Path::new(project) {
        return command;
    }
    format!("{command}  (in {})", relative(&check.folder, project))
}

fn session_to_verify(options: &Options, workspace: &Workspace) -> Result<Session> {
    let store = workspace.store()?;
    let has_findings = |session: &Session| session.record.findings().next().is_some();
    let id = card::session_in_question(options.session.as_deref(), &store.incidents(), workspace)?;
    let chosen = id.map(|id| store.session(&id).read().unwrap_or_default());
    if let Some(session) = chosen.filter(|it| options.session.is_some() || has_findings(it)) {
        return Ok(session);
    }
    // "Nothing to verify" exits 0, so it must not be said while another session has a failing
    // check.
    Ok(workspace.own_sessions()?.into_iter().find(has_findings).unwrap_or_default())
}

fn confirmed(out: &mut dyn Write) -> Result<bool> {
    if !io::stdin().is_terminal() {
        let cause = "nothing was run, as there is no terminal to ask on: add --yes to run these";
        bail!(Misuse(cause.to_owned()));
    }
    write!(out, "Run them? [y/N] ")?;
    out.flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
}
