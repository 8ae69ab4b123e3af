//! `/retry-breaker …` typed into a session, answered by the commands of the same names.

use clap::Parser;

use super::args::Cli;
use super::dispatch;
use crate::engine::text::{plain, safe};
use crate::host::launcher::{PROGRAM, SLASH_VERBS};
use crate::workspace::Workspace;

pub fn answer(typed: &str, workspace: &Workspace) -> String {
    let mut words: Vec<&str> = typed.split_whitespace().collect();
    if words.is_empty() {
        words.push("status");
    }
    if !SLASH_VERBS.split(" | ").any(|form| form.split(' ').next() == Some(words[0])) {
        return format!("Usage: /{PROGRAM} [{SLASH_VERBS}]");
    }
    let cli = match Cli::try_parse_from([PROGRAM].into_iter().chain(words)) {
        Ok(cli) => cli,
        Err(error) => return safe(error.to_string().trim_end()),
    };
    let mut out = Vec::new();
    if let Err(error) = dispatch::run(cli.command, workspace, &mut out) {
        out.extend(format!("{error:#}").bytes());
    }
    plain(String::from_utf8_lossy(&out).trim_end()).into_owned()
}
