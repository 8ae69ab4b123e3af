//! Reads the signs that work is moving on: a commit, a step through history, a review's findings.

use serde::{Deserialize, Serialize};

use super::hash::Hash;
use super::request::Request;
use super::shell::{CommandLine, Invocation};
use crate::engine::text::{listed, mentions, opens_with, prefix, suffix, words};

/// A verdict stands within this many bytes of either end of a review.
const VERDICT_BYTES: usize = 600;
const FINDING_NOUNS: &[&str] =
    &["finding", "findings", "issue", "issues", "problem", "problems", "blockers", "concerns"];
/// A count may stand this many words before its noun: `3 new blocking issues`.
const COUNT_REACH: usize = 3;
const OBJECTIONS: &[&str] =
    &["changes requested", "request changes", "requesting changes", "needs changes", "needs work"];
const APPROVALS: &[&str] = &["lgtm", "no findings", "no issues", "ready to merge", "looks good"];
const ROUND_WORDS: &[&str] = &["round", "pass", "iteration", "cycle", "attempt"];

/// The commands with which git walks from one commit to the next, and how it says where it is.
const WALKS: &[&str] = &["bisect", "rebase", "cherry-pick", "revert", "am"];
const POSITIONS: &[&str] = &[
    "Bisecting: ", "error: could not apply ", "error: could not revert ", "Stopped at ",
    "Patch failed at ", "Successfully rebased",
];

/// A point that the work has reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Milestone {
    Commit(Hash),
    /// A bisection or a rebase has come to another commit, so all runs are of other code.
    Position(Hash),
}

/// A reviewer's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    /// The same for each round of one review.
    pub subject: Hash,
    pub findings: u32,
}

pub fn reads_ci_log(run: &Invocation) -> bool {
    match run.program {
        "gh" => run.has_flag(&["--log", "--log-failed"]),
        "glab" => run.has_flag(&["trace"]),
        _ => false,
    }
}

/// Where a bisection or a rebase says that it stands, whether or not it stopped on a conflict.
pub fn position(line: &CommandLine, request: &Request, output: &str) -> Option<Milestone> {
    line.work().filter_map(|part| part.run.git_verb()).find(|verb| listed(WALKS, verb))?;
    let lines = || output.split(['\n', '\r']);
    let names_commit = |said: &&str| words(said).any(is_commit_hash);
    let said = lines()
        .rfind(|said| opens_with(said, POSITIONS))
        .or_else(|| lines().rfind(names_commit))?;
    // A rebase that had nothing to do says so in other words.
    let is_done = said.starts_with("Successfully");
    Some(Milestone::Position(Hash::of(request.id.filter(|_| is_done).unwrap_or(said))))
}

/// `git checkout HEAD~1` comes to another commit each time, unless the agent returns in between.
/// Where git does not say to which, the id of a call that got as far stands for it.
pub fn step_back(line: &CommandLine, id: Option<&str>, output: &str) -> Option<Milestone> {
    let moves_head = |run: &&Invocation| {
        matches!(run.git_verb(), Some("checkout" | "switch")) && !run.has_flag(&["--", "."])
    };
    let mut moves = line.work().map(|part| &part.run).filter(moves_head);
    let goes_back = opens_with(moves.next()?.operands().last()?, &["HEAD~", "HEAD^"]);
    if !goes_back || moves.next().is_some() {
        return None;
    }
    let said = output.lines().find(|said| said.starts_with("HEAD is now at "));
    Some(Milestone::Position(Hash::of(said.or(id)?)))
}

pub fn is_commit_hash(word: &str) -> bool {
    word.len() >= 7 && word.bytes().all(|b| b.is_ascii_hexdigit())
}

pub fn count_lines(output: &str) -> u32 {
    let breaks = memchr::memchr_iter(b'\n', output.as_bytes()).count();
    u32::try_from(breaks + usize::from(!output.is_empty())).unwrap_or(u32::MAX)
}

/// How far a script got before it failed: the lines that it printed, and the line that it was on.
pub fn reach(output: &str) -> u32 {
    let frame = output.split_once("\", line ").and_then(|(_, rest)| words(rest).next());
    let line: u32 = frame.and_then(|number| number.parse().ok()).unwrap_or(0);
    count_lines(output).saturating_add(line)
}

/// The review that a subagent or a tool gave, if its answer has the form of one.
pub fn review(key: Hash, request: &Request, output: &str) -> Option<Review> {
    let opening = prefix(output, VERDICT_BYTES);
    let ends = format!("{opening}\n{}", suffix(&output[opening.len()..], VERDICT_BYTES));
    let ends = ends.to_ascii_lowercase();
    let findings = match counted_findings(&ends) {
        Some(count) => count,
        None if mentions(&ends, OBJECTIONS) => 1,
        None if mentions(&ends, APPROVALS) => 0,
        None => return None,
    };
    // Rounds that are numbered are asked for in other words each time.
    let asked = prefix(request.summary, VERDICT_BYTES).to_ascii_lowercase();
    let subject = if !asked.is_empty() && (numbers_a_round(&asked) || numbers_a_round(&ends)) {
        Hash::of(request.tool).then(asked.replace(|c: char| c.is_ascii_digit(), ""))
    } else {
        key
    };
    Some(Review { subject, findings })
}

fn counted_findings(text: &str) -> Option<u32> {
    if !mentions(text, FINDING_NOUNS) {
        return None;
    }
    let said: Vec<&str> = words(text).collect();
    (0..said.len())
        .filter(|&at| listed(FINDING_NOUNS, said[at]))
        .find_map(|at| said[..at].iter().rev().take(COUNT_REACH).find_map(|word| word.parse().ok()))
}

fn numbers_a_round(text: &str) -> bool {
    words(text)
        .zip(words(text).skip(1))
        .any(|(word, next)| listed(ROUND_WORDS, word) && next.parse::<u32>().is_ok())
}
