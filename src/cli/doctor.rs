//! `doctor`: prints why the hook would silently do nothing, and how to fix it.

use std::io::{self, Write};

use anyhow::Result;

use super::usage;
use crate::exit::Exit;
use crate::host;
use crate::render::terminal::{DIM, GREEN, RED, json_line};
use crate::setup::doctor::{self, CheckResult};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<Exit> {
    let results =
        doctor::examine(workspace, || usage::project_report(workspace).unwrap_or_default());
    let ok = results.iter().all(|result| result.ok);
    if args.json {
        json_line(out, &serde_json::json!({"ok": ok, "checks": results}))?;
    } else {
        for result in &results {
            print(result, out)?;
        }
    }
    Ok(if ok { Exit::FINE } else { Exit::ERROR })
}

fn print(result: &CheckResult, out: &mut dyn Write) -> io::Result<()> {
    let (style, word) = if result.ok { (GREEN, "ok") } else { (RED, "FAIL") };
    let other_host = result.host.filter(|id| !host::stored(id).product().is_default);
    let whose = other_host.map(|id| format!("{id}: ")).unwrap_or_default();
    writeln!(out, "{style}{word:4}{style:#}  {:8} {whose}{}", result.check, result.detail)?;
    match &result.fix {
        Some(fix) => writeln!(out, "{:15}{DIM}fix:{DIM:#} {fix}", ""),
        None => Ok(()),
    }
}
