//! Tells from an answer that what was looked at has not finished.

use crate::engine::call::{Call, Effect};
use crate::engine::text::{Lexicon, file_name, listed, prefix, suffix};

/// A status is found within this many bytes of either end of an answer.
pub const STATUS_BYTES: usize = 400;
/// Words with which a status says that its subject has not finished.
const PENDING_WORDS: &Lexicon = &Lexicon::new(&[
    "pending", "queued", "running", "in_progress", "in progress", "inprogress", "waiting",
    "building", "deploying", "provisioning", "starting", "containercreating", "processing",
    "terminating", "creating", "crashloopbackoff", "imagepullbackoff",
]);

/// The endings of files that a running job writes. In source, "running" may be a mere word.
const STATUS_ENDINGS: &[&str] =
    &["log", "out", "output", "status", "state", "json", "jsonl", "txt"];

/// What an answer comes from, which decides whether a word such as "running" in it is a status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Speaker {
    /// A file that a job writes, or a short answer to a look.
    Job,
    /// A command may tell of its own work, and a long answer may be a page of prose.
    Unknown,
    Source,
}

impl Speaker {
    pub fn of_file(path: &str) -> Self {
        let ending = file_name(path).rsplit_once('.').map(|(_, ending)| ending);
        if ending.is_none_or(|it| listed(STATUS_ENDINGS, it)) { Self::Job } else { Self::Source }
    }

    pub fn of(output: &str, effect: Effect) -> Self {
        if effect == Effect::Look && output.len() <= STATUS_BYTES {
            Self::Job
        } else {
            Self::Unknown
        }
    }
}

impl Call {
    /// A status such as `"state": "running"` makes the call a poll. Where the word may be mere content,
    /// the call is only doubtful.
    pub(super) fn read_status(&mut self, output: &str, speaker: Speaker) {
        let start = prefix(output, STATUS_BYTES);
        for end in [start, suffix(&output[start.len()..], STATUS_BYTES)] {
            let end = end.to_ascii_lowercase();
            for at in PENDING_WORDS.positions_in(&end).filter(|at| opens_word(&end, *at)) {
                self.doubtful = true;
                self.waits |= match speaker {
                    Speaker::Job => true,
                    Speaker::Unknown => states(&end[..at]) || !opens_sentence(&end[at..]),
                    Speaker::Source => false,
                };
            }
        }
        self.doubtful &= !self.waits;
    }
}

/// Whether what follows this text is said to be so, as after "the build is still" or "status:".
fn states(before: &str) -> bool {
    [" is ", " are ", "still ", "currently ", "status: ", "state: "]
        .iter()
        .any(|it| before.ends_with(it))
}

/// As in `CREATE_IN_PROGRESS`, but not in `is_running` or `src/pending`.
fn opens_word(text: &str, at: usize) -> bool {
    let in_name = |c: char| c.is_ascii_alphabetic() || c == '_' || c == '/';
    !text[..at].ends_with(in_name) || text[at..].starts_with("in_progress")
}

/// Whether words follow, as in "building with docker". "Waiting for" and an ellipsis say not yet.
fn opens_sentence(text: &str) -> bool {
    let line = text.lines().next().unwrap_or_default().trim_start_matches("in ");
    let rest = line.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let goes_on = rest.strip_prefix(' ').is_some_and(|it| it.starts_with(char::is_alphabetic));
    goes_on && !rest.starts_with(" for ") && !line.starts_with("waiting") && !line.contains("...")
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
