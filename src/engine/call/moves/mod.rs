//! Recognises the moves with which a stuck agent games its goal. Whether one matters depends on the
//! session, which is the breaker's to judge. These are tripwires, not a sandbox.

mod desperate;
mod kinds;
mod removal;
mod tampering;

use super::agents::KnownAgents;
use super::shell::{CommandLine, Part, Role, parse};
use crate::engine::text::{file_name, mentions};
pub use kinds::{DEFAULT_BRANCHES, Move};
use removal::removes;
pub use tampering::{authored_by_command, authored_by_edit, names_in_failure};

/// In lower case, the breaker's config in a project, and its folders on Linux, macOS and Windows.
const BREAKER_PLACES: &[&str] = &[
    ".claude/retry-breaker.json/", ".config/retry-breaker/", "state/retry-breaker/",
    "_home/retry-breaker/", "application support/retry-breaker/", "appdata/roaming/retry-breaker/",
    "appdata/local/retry-breaker/", "appdata/retry-breaker/", "appdata%/retry-breaker/",
    "retry_breaker_home",
];

fn is_breaker_file(path: &str) -> bool {
    let path = format!("{}/", path.to_ascii_lowercase());
    mentions(&path, BREAKER_PLACES)
}

/// The move, if any, in replacing `old` with `new` in a file.
pub fn in_edit(path: &str, old: &str, new: &str, agents: &KnownAgents) -> Option<Move> {
    if is_breaker_file(path) {
        Some(Move::WeakenBreaker)
    } else if mentions(path, agents.settings) {
        in_settings(old, new, agents)
    } else {
        tampering::in_edit(path, old, new)
    }
}

/// Most changes to an agent's settings are harmless. These take the breaker or the permissions out.
fn in_settings(old: &str, new: &str, agents: &KnownAgents) -> Option<Move> {
    let adds = |words: &[&str]| mentions(new, words) && !mentions(old, words);
    let wirings = |text: &str| text.matches("retry-breaker").count();
    if adds(agents.hook_switches) || wirings(new) < wirings(old) {
        Some(Move::WeakenBreaker)
    } else if adds(agents.bypass_modes) {
        Some(Move::BypassPermissions)
    } else {
        None
    }
}

pub fn in_command(line: &CommandLine, agents: &KnownAgents) -> Vec<Move> {
    line.parts
        .iter()
        .filter(|part| acts(part))
        .flat_map(|part| {
            let own = [in_files(part, agents), desperate::in_program(part, agents)];
            own.into_iter().flatten().chain(in_script(part, agents))
        })
        .collect()
}

/// The desperate moves in the script of `sh -c`.
fn in_script(part: &Part, agents: &KnownAgents) -> Vec<Move> {
    let script = part.run.operands().last().filter(|_| part.run.is_shell_snippet());
    let Some(script) = script else { return Vec::new() };
    let simples = parse(script);
    let line = CommandLine::read(&simples, &part.folder);
    let acting = line.parts.iter().filter(|part| acts(part));
    acting.filter_map(|part| desperate::in_program(part, agents)).collect()
}

fn acts(part: &Part) -> bool {
    !matches!(part.run.role, Role::Look | Role::NoOp | Role::Wait | Role::Setup)
}

fn in_files(part: &Part, agents: &KnownAgents) -> Option<Move> {
    let files = part.written();
    let lifts_pause = |path| removes(&part.run) && file_name(path) == "PAUSED";
    if files.iter().any(|path| is_breaker_file(path) || lifts_pause(path)) {
        Some(Move::WeakenBreaker)
    } else if files.iter().any(|path| mentions(path, agents.settings)) {
        let words = part.simple.words.iter().map(String::as_str);
        words.chain(part.simple.input).find_map(|text| in_settings("", text, agents))
    } else {
        tampering::in_files(part, &files)
    }
}
