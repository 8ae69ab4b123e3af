//! Tells from an answer that what was looked at has not finished.

use crate::engine::text::{Lexicon, file_name, listed, prefix, suffix};

/// A status is found within this many bytes of either end of an answer.
pub const STATUS_BYTES: usize = 400;
/// Words with which a status says that its subject has not finished.
const PENDING_WORDS: &Lexicon = &Lexicon::new(&[
    "pending", "queued", "running", "in_progress", "in progress", "inprogress", "waiting",
    "building", "deploying", "provisioning", "starting", "containercreating", "processing",
    "terminating", "crashloopbackoff", "imagepullbackoff",
]);

/// The endings of files that a running job writes. In source or prose, "running" is only a word.
const STATUS_ENDINGS: &[&str] = &["log", "out", "output", "status", "state", "json", "txt"];

pub fn may_hold_status(path: &str) -> bool {
    file_name(path).rsplit_once('.').is_none_or(|(_, ending)| listed(STATUS_ENDINGS, ending))
}

pub fn is_pending(output: &str) -> bool {
    let start = prefix(output, STATUS_BYTES);
    [start, suffix(&output[start.len()..], STATUS_BYTES)].into_iter().any(|end| {
        let end = end.to_ascii_lowercase();
        let in_name = |c: char| c.is_ascii_alphabetic() || c == '_' || c == '/';
        PENDING_WORDS.positions_in(&end).any(|at| !end[..at].ends_with(in_name))
    })
}

/// Some status commands, such as `gh pr checks`, exit non-zero while they wait. Theirs must be a
/// plain status with no failure beside it, since error messages say "running" and "waiting" too.
pub fn fails_only_by_pending(output: &str) -> bool {
    let lower = prefix(output, 10 * STATUS_BYTES)
        .to_ascii_lowercase()
        .replace("in progress", "in_progress")
        .replace(" 0 failing", "");
    let has =
        |list: &[&str]| lower.split([' ', '\t', '\n', ',', '"']).any(|field| listed(list, field));
    has(&["pending", "queued", "in_progress"])
        && !has(&[
            "fail", "failed", "failing", "failure", "error", "error:", "fatal:", "denied",
            "refused",
        ])
}
