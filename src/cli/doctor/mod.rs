//! `doctor`: finds why the hook would silently do nothing, and says how to fix it.

mod budget;
mod wiring;

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::Exit;
use crate::engine::text::{counted, safe};
use crate::host::{self, Host};
use crate::place::Place;
use crate::render::terminal::{DIM, GREEN, RED, json_line, path};
use crate::restart::git::Git;
use crate::store::config::Config;
use crate::store::pause::Scope;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Verdict {
    check: &'static str,
    /// The client that it is about, if it is about one.
    host: Option<&'static str>,
    ok: bool,
    detail: String,
    fix: Option<String>,
}

#[derive(Default)]
struct Report {
    verdicts: Vec<Verdict>,
    /// The client that is being examined.
    host: Option<&'static dyn Host>,
}

impl Report {
    fn fault(&mut self, check: &'static str, detail: impl AsRef<str>, fix: impl AsRef<str>) {
        self.add(check, detail.as_ref(), Some(fix.as_ref()));
    }

    /// Closes a check that has found no fault.
    fn otherwise(&mut self, check: &'static str, detail: impl AsRef<str>) {
        let host = self.host.map(Host::id);
        if self.verdicts.iter().all(|verdict| (verdict.check, verdict.host) != (check, host)) {
            self.add(check, detail.as_ref(), None);
        }
    }

    fn add(&mut self, check: &'static str, detail: &str, fix: Option<&str>) {
        self.verdicts.push(Verdict {
            check,
            host: self.host.map(Host::id),
            ok: fix.is_none(),
            detail: safe(detail),
            fix: fix.map(safe),
        });
    }
}

impl Verdict {
    fn print(&self, out: &mut dyn Write) -> std::io::Result<()> {
        let (style, word) = if self.ok { (GREEN, "ok") } else { (RED, "FAIL") };
        let other_host = self.host.filter(|id| *id != host::DEFAULT.id());
        let whose = other_host.map(|id| format!("{id}: ")).unwrap_or_default();
        writeln!(out, "{style}{word:4}{style:#}  {:8} {whose}{}", self.check, self.detail)?;
        match &self.fix {
            Some(fix) => writeln!(out, "{:15}{DIM}fix:{DIM:#} {fix}", ""),
            None => Ok(()),
        }
    }
}

pub fn run(args: &Args, place: &Place, out: &mut dyn Write) -> Result<Exit> {
    let mut report = Report::default();
    wiring::examine(place, &mut report);
    examine_store(place, &mut report);
    examine_config(&place.config(), place, &mut report);
    examine_pauses(place, &mut report);
    let ok = report.verdicts.iter().all(|verdict| verdict.ok);
    if args.json {
        json_line(out, &serde_json::json!({"ok": ok, "checks": report.verdicts}))?;
    } else {
        report.verdicts.iter().try_for_each(|verdict| verdict.print(out))?;
    }
    Ok(if ok { Exit::FINE } else { Exit::ERROR })
}

fn examine_store(place: &Place, report: &mut Report) {
    let store = match &place.store {
        Ok(store) => store,
        Err(cause) => return report.fault("store", cause, "set HOME or RETRY_BREAKER_HOME"),
    };
    if let Err(error) = store.probe() {
        report.fault(
            "store",
            format!("{}: {error:#}", path(&store.state_dir)),
            "make that folder writable, or point RETRY_BREAKER_HOME at one on a local disk",
        );
    }
    report.otherwise("store", format!("{} is writable", path(&store.state_dir)));
    let errors = store.recent_errors(place.now);
    if let Some(last) = errors.last() {
        report.fault(
            "errors",
            format!(
                "the hook met {} in the last day, the latest: {}",
                counted(errors.len(), "error"),
                last.message
            ),
            "remove the cause, then clear them with `retry-breaker reset`",
        );
    }
    report.otherwise("errors", "the hook met none in the last day");
}

fn examine_config(config: &Config, place: &Place, report: &mut Report) {
    for fault in &config.faults {
        report.fault("config", fault, "correct it; until then the hook goes on without it");
    }
    for ignored in &config.ignored_keys {
        report.fault("config", ignored, "correct or remove that key");
    }
    let settings = &config.settings;
    if !settings.enabled {
        report.fault("config", "tracking is off", "run `retry-breaker on`");
    }
    if let Some(program) = settings.notify.first().filter(|program| which::which(program).is_err())
    {
        report.fault(
            "config",
            format!("the notify command `{program}` is not found"),
            "give its full path with `retry-breaker config notify`",
        );
    }
    let loosened = place.store().ok().and_then(|store| config.loosened_by_project(store));
    let loosened = loosened.map(|notice| format!("; {notice}")).unwrap_or_default();
    report.otherwise(
        "config",
        format!("mode {}, threshold {}{loosened}", settings.mode.name(), settings.threshold),
    );

    budget::examine(settings, place, report);
}

fn examine_pauses(place: &Place, report: &mut Report) {
    for pause in place.switches() {
        if pause.scope == Scope::Project && Git::tracks(&pause.path) {
            report.fault(
                "pause",
                format!("{} is committed to git, so it pauses every clone", pause.shown_path()),
                format!("run `git rm {}` and commit", pause.shown_path()),
            );
        } else {
            report.fault(
                "pause",
                pause.describe(),
                format!("if that is no longer wanted, run `{}`", pause.resume_command()),
            );
        }
    }
    report.otherwise("pause", "no PAUSED file applies here");
}
