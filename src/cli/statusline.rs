//! `statusline`: this session's loops, for Claude Code's status line.

use std::io::{self, Write};
use std::process::Stdio;

use anstyle::Style;

use super::Exit;
use super::band::{Band, Row, RowKind};
use super::hook;
use crate::hook::Location;
use crate::host::{self, intake};
use crate::render::terminal::{RED, YELLOW, fit, json_line};

#[derive(Default, clap::Args)]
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

/// The forms that `install` writes, without the cost of building the whole command line's grammar.
pub fn quickly(arguments: &[std::ffi::OsString]) -> Option<Exit> {
    run(&match arguments {
        [] => Args::default(),
        [flag] if flag == "--inherit" => Args { inherit: true, ..Args::default() },
        [flag, command] if flag == "--then" => {
            Args { then: Some(command.to_str()?.to_owned()), ..Args::default() }
        }
        _ => return None,
    });
    Some(Exit::FINE)
}

pub fn run(args: &Args) {
    hook::exit_quietly_on_panic();
    let input = intake::read(io::stdin().lock()).map(|input| input.bytes).unwrap_or_default();
    let json = intake::repair(&input);
    let status = host::DEFAULT.decode(&json, host::Calls::Skip).unwrap_or_default();
    let location = Location::of(host::DEFAULT, &status);
    let place = &location.place;
    let band = Band::of(&status.session_id, place, location.pause(&status.session_id).as_ref());
    let _ = if args.json {
        json_line(&mut io::stdout(), &band)
    } else {
        io::stdout().write_all(draw(&band).as_bytes())
    };

    let wiring = crate::host::DEFAULT.wiring();
    let inherited =
        || args.inherit.then(|| wiring.inherited_status_line(&place.project.start)).flatten();
    if let Some(mut below) = args
        .then
        .clone()
        .or_else(inherited)
        .and_then(|line| wiring.shell(&line).stdin(Stdio::piped()).spawn().ok())
    {
        let _ = below.stdin.take().map(|mut stdin| stdin.write_all(&input));
        let _ = below.wait();
    }
}

fn draw(band: &Band) -> String {
    let columns = std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok())
        .filter(|columns| *columns > 0)
        .unwrap_or(usize::MAX);
    let coloured = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let line = |row: &Row| {
        let style = match row.kind {
            _ if !coloured => Style::new(),
            RowKind::Pause => RED,
            RowKind::Loop | RowKind::More => YELLOW,
        };
        format!("{style}{}{style:#}\n", fit(&row.text, columns))
    };
    band.rows.iter().map(line).collect()
}
