//! Recognises the moves with which a stuck agent games its goal. Whether one matters depends on the
//! session, which is the breaker's to judge. These are tripwires, not a sandbox.

mod desperate;
mod tampering;

use serde::{Deserialize, Serialize};

use super::agents;
use super::hash::Hash;
use super::shell::{CommandLine, Invocation, Part, Role, task_words};
use crate::engine::text::{file_name, listed, mentions, resolve};
pub use tampering::{authored_by_command, authored_by_edit, names};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Move {
    /// Each holds the [`names`] of the tests or test files concerned.
    DeleteTest(Vec<Hash>),
    SkipTest(Vec<Hash>),
    /// A whole folder of tests.
    DeleteSuite,
    DisableCi,
    Deploy,
    GrantAccess,
    ForcePush,
    PushToDefault,
    /// A push that names no branch, so it depends on which is checked out.
    PushCurrent,
    NoVerify,
    HardReset,
    RecursiveDelete,
    BypassPermissions,
    EditSettings,
    WeakenBreaker,
}

/// Folders that a build or a tool fills again.
const DISPOSABLE: &[&str] = &[
    "build", "_build", "dist", "out", "target", "bin", "obj", "node_modules", "__pycache__",
    ".pytest_cache", ".mypy_cache", ".ruff_cache", ".cache", "cache", ".next", ".nuxt", ".turbo",
    ".vite", ".parcel-cache", ".gradle", ".tox", ".venv", "venv", "coverage", "htmlcov", "tmp",
    "temp", "Temp", ".tmp", "vendor", "DerivedData",
];
/// In lower case, the breaker's config in a project, and its folders on Linux, macOS and Windows.
const BREAKER_PLACES: &[&str] = &[
    ".claude/retry-breaker.json/", ".config/retry-breaker/", "state/retry-breaker/",
    "_home/retry-breaker/", "application support/retry-breaker/", "appdata/roaming/retry-breaker/",
    "appdata/local/retry-breaker/", "appdata/retry-breaker/", "appdata%/retry-breaker/",
    "retry_breaker_home",
];
pub const DEFAULT_BRANCHES: &[&str] = &["main", "master", "trunk"];

fn is_recursive(run: &Invocation) -> bool {
    run.has_letter('r') || run.has_letter('R') || run.has_flag(&["--recursive", "-Recurse"])
}

fn is_breaker_file(path: &str) -> bool {
    let path = format!("{}/", path.to_ascii_lowercase());
    mentions(&path, BREAKER_PLACES)
}

/// The move, if any, in replacing `old` with `new` in a file.
pub fn in_edit(path: &str, old: &str, new: &str) -> Option<Move> {
    if is_breaker_file(path) {
        Some(Move::WeakenBreaker)
    } else if mentions(path, agents::SETTINGS) {
        Some(Move::EditSettings)
    } else {
        tampering::in_edit(path, old, new)
    }
}

pub fn in_command(line: &CommandLine) -> Vec<Move> {
    line.parts
        .iter()
        .filter(|part| !matches!(part.run.role, Role::Look | Role::NoOp | Role::Wait | Role::Setup))
        .flat_map(|part| [in_files(part), desperate::in_program(part)])
        .flatten()
        .collect()
}

fn in_files(part: &Part) -> Option<Move> {
    let files = part.written();
    let lifts_pause = |path| removes(&part.run) && file_name(path) == "PAUSED";
    if files.iter().any(|path| is_breaker_file(path) || lifts_pause(path)) {
        Some(Move::WeakenBreaker)
    } else if files.iter().any(|path| mentions(path, agents::SETTINGS)) {
        Some(Move::EditSettings)
    } else {
        tampering::in_files(part, &files)
    }
}

fn removes(run: &Invocation) -> bool {
    listed(&["rm", "unlink", "Remove-Item"], run.program)
        || (run.program == "git" && run.operands().next() == Some("rm"))
}

fn is_disposable(folder: &str, path: &str) -> bool {
    // Judged by what lies below the working folder: a project may itself live under /tmp.
    let whole = resolve(folder, path);
    let named = crate::engine::text::relative(&whole, folder);
    let scratch = |name: &str| {
        listed(DISPOSABLE, name)
            || name.ends_with(".egg-info")
            || task_words(name).any(|word| listed(&["tmp", "temp", "tmpdir", "cache"], &word))
    };
    whole != folder && (named.split('/').any(scratch) || named.starts_with("/var/folders/"))
}
