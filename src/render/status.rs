//! What `status`, `check` and `log` print.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use super::terminal::{BOLD, DIM, GREEN, RED, YELLOW, local_time, session_name, short_id};
use crate::engine::quota::Quota;
use crate::engine::text::counted;
use crate::engine::units::show_duration;
use crate::engine::{Entry, LiveStreak};
use crate::host;
use crate::views::overview::health::{Assessment, Health};
use crate::views::overview::jobs::CheckReport;
use crate::views::overview::status::{Paused, Status};

pub fn status(out: &mut dyn Write, status: &Status, now: u64) -> Result<()> {
    if status.enabled {
        let mode = status.mode.name();
        let threshold = status.threshold;
        writeln!(out, "retry-breaker is {GREEN}on{GREEN:#}: mode {mode}, threshold {threshold}")?;
    } else {
        writeln!(
            out,
            "retry-breaker is {YELLOW}off{YELLOW:#}: only PAUSED files work. `retry-breaker on` \
             starts it again."
        )?;
    }
    for Paused { pause, .. } in &status.paused {
        writeln!(out, "{RED}[PAUSED]{RED:#} {}", pause.describe())?;
        writeln!(out, "         {DIM}to go on: {}{DIM:#}", pause.resume_command())?;
    }
    quotas(out, &status.quota, now)?;
    let projects = rows_by_project(status, now);
    for (project, rows) in &projects {
        writeln!(out, "\n{BOLD}{project}{BOLD:#}\n  {}", rows.join("\n  "))?;
    }
    let dismissed = status.streaks.iter().filter(|streak| streak.dismissed).count();
    if dismissed > 0 {
        writeln!(out, "{DIM}{} dismissed.{DIM:#}", counted(dismissed, "streak"))?;
    } else if !status.streaks.iter().any(is_shown) {
        writeln!(out, "{}No loops.", if projects.is_empty() { "" } else { "\n" })?;
    }
    if let Some(last) = status.hook_errors.last() {
        writeln!(
            out,
            "\n{YELLOW}The hook met {} in the last day{YELLOW:#}; see `retry-breaker doctor`. \
             The latest: {}",
            counted(status.hook_errors.len(), "error"),
            last.message
        )?;
    }
    Ok(())
}

pub fn quotas(out: &mut dyn Write, quotas: &[Quota], now: u64) -> Result<()> {
    for quota in quotas {
        let windows: Vec<String> = quota.windows.iter().map(ToString::to_string).collect();
        writeln!(
            out,
            "{} has used {} {DIM}({} ago){DIM:#}",
            host::stored(&quota.host).name(),
            windows.join(" and "),
            show_duration(now.saturating_sub(quota.at)),
        )?;
    }
    Ok(())
}

/// One failure is not yet worth a person's attention.
fn is_shown(streak: &LiveStreak) -> bool {
    !streak.dismissed && (streak.open || streak.entry.count > 1)
}

fn rows_by_project(status: &Status, now: u64) -> BTreeMap<&str, Vec<String>> {
    let origin = |at: u64, host: &str, session_id: &str| {
        let ago = show_duration(now.saturating_sub(at));
        format!("{DIM}({ago} ago, {}){DIM:#}", session_name(host, session_id))
    };
    let mut projects = BTreeMap::<&str, Vec<String>>::new();
    for LiveStreak { entry, open, .. } in status.streaks.iter().filter(|streak| is_shown(streak)) {
        let (style, tag) = if *open { (YELLOW, "LOOP") } else { (DIM, "streak") };
        let rows = projects.entry(&entry.project).or_default();
        rows.push(format!("{style}[{tag}]{style:#} {}: {}", entry.label, entry.summary));
        if !entry.last_error.is_empty() {
            rows.push(format!("  last error: {}", entry.last_error));
        }
        let session = session_name(&entry.host, &entry.session_id);
        rows.push(format!("  {DIM}{}, {session}{DIM:#}", entry.kind()));
    }
    for entry in &status.alerts {
        projects.entry(&entry.project).or_default().push(format!(
            "{RED}[{}]{RED:#} {}: {} {}",
            entry.rule.name().to_uppercase(),
            entry.label,
            entry.summary,
            origin(entry.at, &entry.host, &entry.session_id)
        ));
    }
    for error in &status.api_errors {
        projects.entry(&error.project).or_default().push(format!(
            "{YELLOW}[SERVICE]{YELLOW:#} the model's API failed with {}, which is not the agent's \
             doing {}",
            error.error,
            origin(error.at, &error.host, &error.session_id)
        ));
    }
    projects
}

pub fn log_entry(out: &mut dyn Write, entry: &Entry) -> Result<()> {
    writeln!(
        out,
        "{BOLD}{}  {}{BOLD:#}  {}  {}  {DIM}{}{DIM:#}",
        local_time(entry.at),
        entry.ended.name(),
        entry.kind(),
        entry.project,
        session_name(&entry.host, &entry.session_id)
    )?;
    writeln!(out, "  {}: {}", entry.label, entry.summary)?;
    if !entry.last_error.is_empty() {
        writeln!(out, "  last error: {}", entry.last_error)?;
    }
    Ok(())
}

/// The session that was judged is named only if it is not the default host's.
pub fn check(out: &mut dyn Write, report: &CheckReport) -> Result<()> {
    write!(out, "{}: {}", report.assessment.health.name(), report.assessment.reason)?;
    if let (Some(host), Some(id)) = (&report.host, &report.session_id)
        && !host::stored(host).product().is_default
    {
        write!(out, " ({})", session_name(host, id))?;
    }
    writeln!(out)?;
    let Some(jobs) = &report.jobs else { return Ok(()) };
    if jobs.is_empty() {
        writeln!(out, "  Nothing ran in that time.")?;
    }
    for job in jobs {
        let Assessment { health, reason, .. } = &job.assessment;
        let (unnamed, unit) =
            if job.unattended { ("(no name)", "run") } else { ("(yours)", "session") };
        let name = job.name.as_deref().unwrap_or(unnamed);
        write!(out, "  {}  {name}  {}", health.name(), counted(job.runs, unit))?;
        if job.refused > 0 {
            write!(out, ", {} refused", job.refused)?;
        }
        if let Some(id) = &job.session_id {
            write!(out, " {DIM}(session {}){DIM:#}", short_id(id))?;
        }
        if *health != Health::Fine {
            write!(out, ": {reason}")?;
        }
        writeln!(out)?;
    }
    Ok(())
}
