//! `status`: the settings, what is paused, and the live streaks of all sessions.

use std::io::Write;

use anyhow::Result;

use crate::place::Place;
use crate::render;
use crate::render::terminal::{complain, json_line};
use crate::views::overview::status::Status;

#[derive(Default, clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, place: &Place, out: &mut dyn Write) -> Result<()> {
    let config = place.config();
    let status = Status::gather(place.store()?, &place.project, &config.settings, place.now);
    if args.json {
        json_line(out, &status)?;
    } else {
        render::status::status(out, &status, place.now)?;
    }
    config.ignored_keys.iter().for_each(|ignored| complain(ignored));
    // The hook uses the defaults in place of a broken config file, so the status above did too.
    config.sound().map(drop)
}
