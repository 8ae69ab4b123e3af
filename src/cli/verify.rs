//! `verify`: runs a session's failed checks again, outside the agent.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anyhow::Result;

use super::output::{GREEN, RED, YELLOW, table};
use super::place::Place;
use super::{Exit, Misuse, card};
use crate::call::{Action, Call, Hash, Request, Response};
use crate::recover::finding::Finding;
use crate::recover::ledger::Ledger;
use crate::system;
use crate::text::{relative, shown};
use crate::units::{parse_count, parse_duration, show_duration};

#[derive(clap::Args)]
pub struct Args {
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

pub fn run(args: &Args, place: &Place, out: &mut dyn Write) -> Result<Exit> {
    let ledger = ledger(args, place)?;
    let mut checks: Vec<&Finding> = Vec::new();
    for finding in ledger.findings() {
        match checks.iter_mut().find(|known| known.check.id == finding.check.id) {
            Some(known) if finding.failing => *known = finding,
            Some(_) => {}
            None => checks.push(finding),
        }
    }
    if checks.is_empty() {
        writeln!(out, "No failed check is on record, so there is nothing to verify.")?;
        return Ok(Exit::FINE);
    }
    let project = place.project.name();
    let describe = |finding: &Finding| {
        let (check, folder) = (&finding.check, relative(&finding.check.folder, &project));
        format!(
            "{}{}",
            check.rerun.as_deref().unwrap_or(&check.command),
            if folder == project { String::new() } else { format!("  (in {folder})") }
        )
    };
    if !args.yes {
        for finding in &checks {
            writeln!(
                out,
                "{}  {}",
                if finding.check.rerun.is_some() { "would run" } else { "would skip" },
                describe(finding)
            )?;
        }
        if !confirmed(out)? {
            return Ok(Exit::USAGE);
        }
    }

    let (mut rows, mut styles, mut all_pass) = (Vec::new(), Vec::new(), true);
    for finding in checks {
        let Some(command) = &finding.check.rerun else {
            // One that was seen fixed does not hold the others up.
            all_pass &= !finding.failing;
            styles.push(YELLOW);
            rows.push(vec![
                "skipped".to_owned(),
                String::new(),
                describe(finding),
                "not a plain check, or it had a secret: run it yourself".to_owned(),
            ]);
            continue;
        };
        let _ = writeln!(io::stderr(), "running {}", describe(finding));
        let errors: Vec<String> = (0..args.repeat)
            .filter_map(|_| run_once(command, &finding.check.folder, args.timeout).err())
            .collect();
        let passes = args.repeat - errors.len() as u64;
        let (style, verdict) = if errors.is_empty() {
            (GREEN, "pass")
        } else if passes > 0 {
            (YELLOW, "flaky")
        } else {
            (RED, "fail")
        };
        all_pass &= errors.is_empty();
        styles.push(style);
        rows.push(vec![
            verdict.to_owned(),
            format!("{passes}/{}", args.repeat),
            describe(finding),
            errors.last().cloned().unwrap_or_default(),
        ]);
    }
    for (line, style) in table(&rows).iter().zip(styles) {
        writeln!(out, "{style}{line}{style:#}")?;
    }
    Ok(if all_pass { Exit::FINE } else { Exit::ERROR })
}

fn ledger(args: &Args, place: &Place) -> Result<Ledger> {
    let store = place.store()?;
    let of = |id: &str| Ledger::fold(store.session(id).ledger());
    let has_findings = |ledger: &Ledger| ledger.findings().next().is_some();
    Ok(
        match card::session_in_question(args.session.as_deref(), &store.incidents(), place)?
            .map(|id| of(&id))
        {
            Some(ledger) if args.session.is_some() || has_findings(&ledger) => ledger,
            // "Nothing to verify" exits 0, so it must not be said while another session has a failing check.
            _ => place
                .own_sessions()?
                .iter()
                .map(|session| of(&session.id))
                .find(has_findings)
                .unwrap_or_default(),
        },
    )
}

fn confirmed(out: &mut dyn Write) -> Result<bool> {
    if !io::stdin().is_terminal() {
        return Err(Misuse(
            "nothing was run, as there is no terminal to ask on: add --yes to run these".to_owned(),
        )
        .into());
    }
    write!(out, "Run them? [y/N] ")?;
    out.flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
}

/// Judged as the hook would judge it, so a script that prints a traceback and exits 0 has failed.
fn run_once(line: &str, folder: &str, timeout: Duration) -> Result<(), String> {
    let mut command = crate::host::DEFAULT.wiring().shell(line);
    command.current_dir(folder);
    let captured = system::capture(command, b"", timeout)
        .map_err(|error| shown(&format!("cannot start in {folder}: {error}"), 160))?;
    let status = captured
        .status
        .ok_or_else(|| format!("timed out after {}", show_duration(timeout.as_secs())))?;
    let (output, code) =
        (&captured.output, format!("Exit code {}", system::signals::exit_code(status)));
    let response = if status.success() {
        Response::Succeeded { output, original: None }
    } else {
        Response::Failed { output, status: &code }
    };
    let call = Call::new(
        &Request {
            id: None,
            tool: "",
            action: Action::Shell(line),
            input: Hash::default(),
            summary: "",
            cwd: folder,
        },
        &response,
    );
    call.failure().map_or(Ok(()), |failure| Err(failure.error.to_string()))
}
