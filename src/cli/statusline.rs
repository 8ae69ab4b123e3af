//! `statusline`: this session's loops, for Claude Code's status line.

use std::io::{self, Write};
use std::process::Stdio;

use crate::effects;
use crate::host::{self, intake};
use crate::render::band::Band;
use crate::render::terminal::{asked_columns, json_line};
use crate::views::overview::Overview;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// Show this shell command's output below
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    then: Option<String>,
    /// Show the status line of the user's or project's settings below
    #[arg(long)]
    inherit: bool,
    /// Print the rows and their buttons as one JSON object, for the band
    #[arg(long, conflicts_with_all = ["then", "inherit"])]
    json: bool,
}

pub fn run(args: &Args) {
    effects::exit_on_panic();
    let input = intake::read(io::stdin().lock()).map(|input| input.bytes).unwrap_or_default();
    let json = intake::repair(&input);
    let host = host::WITH_STATUS_LINE;
    let status = host.decode(&json, host::Calls::Skip).unwrap_or_default();
    let workspace = Workspace::of_event(host, &status);
    let session_id = &status.session_id;
    let stored = workspace
        .store()
        .map(|store| Overview::of_session(store, &workspace.project, session_id, workspace.now));
    let mut overview = stored.unwrap_or_default();
    overview.pauses.splice(..0, workspace.pause());
    let band = Band::of(&overview);
    let _ = if args.json {
        json_line(&mut io::stdout(), &band)
    } else {
        // The client reads the line from a pipe, and shows its colours.
        let coloured = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let line = band.status_line(asked_columns().unwrap_or(usize::MAX), coloured);
        io::stdout().write_all(line.as_bytes())
    };

    let wiring = host.wiring();
    let below =
        if args.inherit { wiring.inherited_status_line(&workspace.project.start) } else { None };
    if let Some(line) = args.then.as_ref().or(below.as_ref())
        && let Ok(mut child) = wiring.shell(line).stdin(Stdio::piped()).spawn()
    {
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(&input));
        let _ = child.wait();
    }
}
