//! Tells from an answer that what was looked at has not finished.

use crate::engine::call::Call;
use crate::engine::call::shell::{CommandLine, Part, Role};
use crate::engine::text::{Lexicon, file_name, listed, prefix, suffix};

/// A status is found within this many bytes of either end of an answer.
pub const STATUS_BYTES: usize = 400;
/// Words with which a status says that its subject has not finished.
const PENDING_WORDS: &Lexicon = &Lexicon::new(&[
    "pending", "queued", "running", "in_progress", "in progress", "inprogress", "waiting",
    "building", "deploying", "provisioning", "starting", "containercreating", "processing",
    "terminating", "creating", "crashloopbackoff", "imagepullbackoff",
]);

/// The endings of logs, and of other files that a running job may write.
const LOG_ENDINGS: &[&str] = &["log", "out", "output", "status", "state"];
const DATA_ENDINGS: &[&str] = &["json", "jsonl", "txt"];
/// An answer of so few words is no prose: "job 42 running on node3".
const BARE_STATUS_WORDS: usize = 5;

/// What an answer comes from, which decides whether a word such as "running" in it is a status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Speaker {
    /// A log, or a few words in answer to a look.
    Job,
    /// A command may tell of its own work, and an answer may be prose.
    Unknown,
    Source,
}

impl Speaker {
    pub fn of_file(path: &str) -> Self {
        match file_name(path).rsplit_once('.') {
            Some((_, ending)) if listed(LOG_ENDINGS, ending) => Self::Job,
            Some((_, ending)) if !listed(DATA_ENDINGS, ending) => Self::Source,
            _ => Self::Unknown,
        }
    }

    pub fn of_answer(output: &str) -> Self {
        if prefix(output, STATUS_BYTES).split_whitespace().nth(BARE_STATUS_WORDS).is_none() {
            Self::Job
        } else {
            Self::Unknown
        }
    }

    pub fn of_command(line: &CommandLine, output: &str) -> Self {
        let of_part = |part: &Part| {
            let file = part.run.operands().map(Self::of_file).min();
            match (part.run.program, part.run.role) {
                ("cat", _) => file,
                // The end of a file of any kind may be where it grows.
                ("tail", _) => file.min(Some(Self::Unknown)),
                (_, Role::Look) => Some(Self::of_answer(output)),
                _ => None,
            }
        };
        line.work()
            .map(|part| of_part(part).unwrap_or(Self::Unknown))
            .min()
            .unwrap_or(Self::Unknown)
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
