//! `/retry-breaker …` inside Claude Code, answered by the commands of the same names.

use clap::Parser;

use crate::call::text::{listed, plain};
use crate::cli::args::Cli;
use crate::cli::place::Place;

const VERBS: &str = "status threshold mode off on dismiss pause resume";
const USAGE: &str = "Usage: /retry-breaker [status | threshold N | mode M | off | on | dismiss | pause | resume]";

pub fn answer(typed: &str, place: &Place) -> String {
    let mut words: Vec<&str> = typed.split_whitespace().collect();
    if words.is_empty() {
        words.push("status");
    }
    if !listed(VERBS, words[0]) {
        return USAGE.to_owned();
    }
    let Ok(cli) = Cli::try_parse_from(["retry-breaker"].into_iter().chain(words)) else { return USAGE.to_owned() };
    let mut out = Vec::new();
    if let Err(error) = crate::cli::run(cli.command, place, &mut out) {
        out.extend(format!("{error:#}").bytes());
    }
    plain(String::from_utf8_lossy(&out).trim_end()).into_owned()
}
