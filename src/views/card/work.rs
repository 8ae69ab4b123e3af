//! The piece of work that a session was on: what the person asked for since the last one was
//! finished, the plan that they agreed to, and the tests that failed before it began.

use serde::Serialize;

use crate::engine::call::{Call, Change, Effect, Hash};
use crate::engine::event::{Event, Kind, Sender};
use crate::engine::text::{clip, listed, safe};

const REQUEST_WIDTH: usize = 4000;
const PLAN_WIDTH: usize = 8000;
/// With the plan and the findings, the requests must fit into one argument of a command.
const MAX_REQUEST_BYTES: usize = 12_000;
const MAX_REQUESTS: usize = 12;
/// A request with fewer words and bytes than these, such as "try harder", states no task.
const LEAST_TASK_WORDS: usize = 4;
const LEAST_TASK_BYTES: usize = 24;
/// These only lead up to a request.
const COURTESIES: &[&str] = &["please", "thanks", "great", "good", "nice", "hmm", "well"];
/// A request that opens with one of these answers a question: "ok, go with B".
const ASSENTS: &[&str] = &["ok", "okay", "yes", "sure", "sounds"];
/// Unless it goes on with one of these: "ok, now add tax".
const TURNS: &[&str] = &["now", "next"];
/// A request that opens with one of these is about what went before.
const REPLIES: &[&str] =
    &["no", "go", "continue", "carry", "proceed", "that", "this", "it", "they", "you", "but"];
/// A request with one of these leans on the work before it, or says that it was not finished.
const BACK_REFERENCES: &[&str] = &["still", "again", "instead", "revert", "undo", "same"];
/// A test's name may share these with a request that has nothing to do with it.
const COMMON_WORDS: &[&str] = &[
    "with", "without", "when", "from", "into", "that", "this", "then", "does", "should", "must",
    "have", "only", "after", "before", "returns", "works", "handles",
];
/// As in "add a unit" before "test".
const PHRASE_WORDS: usize = 3;

#[derive(Debug, Default, Serialize)]
pub struct Work {
    /// In the order in which they were made.
    pub requests: Vec<String>,
    /// How many more there were.
    pub requests_left_out: usize,
    /// The requests before those, whose work passed its checks but was never committed.
    pub earlier_requests: Vec<String>,
    pub plan: Option<String>,
    #[serde(skip)]
    state: WorkState,
    /// The tests that each check named when it last failed.
    #[serde(skip)]
    failing: Vec<(Hash, Vec<String>)>,
    /// Those that failed at the work's first edit, once it has made one.
    #[serde(skip)]
    failing_at_start: Option<Vec<String>>,
    /// The agent is in the middle of a turn, so a request adds to its work.
    #[serde(skip)]
    is_busy: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum WorkState {
    #[default]
    Unfinished,
    /// Its checks have passed since its last edit.
    Passing,
    Committed,
}

impl Work {
    pub fn see(&mut self, event: &Event) {
        match &event.kind {
            Kind::Prompt(prompt) if prompt.sender == Sender::Person => self.ask(&prompt.text),
            Kind::PlanAgreed(plan) => self.plan = Some(clip(safe(plan), PLAN_WIDTH)),
            Kind::TurnEnded(_) => self.is_busy = false,
            Kind::CallEnded { call, .. } => self.see_call(call),
            Kind::MessageEnded { calls, .. } => {
                self.is_busy = false;
                calls.iter().for_each(|call| self.see_call(call));
            }
            _ => {}
        }
    }

    pub fn failed_at_start(&self, test: &str) -> bool {
        self.failing_at_start.iter().flatten().any(|known| known == test)
    }

    /// Whether the requests or the plan ask for this test to pass: they ask that of the tests as a
    /// whole, or share a word with its name, and do not say to leave it alone.
    pub fn asks_for(&self, test: &str) -> bool {
        const CHECKS: &[&str] = &["test", "tests", "suite", "specs", "ci", "build", "checks"];
        const MENDING: &[&str] =
            &["fix", "failing", "fails", "failures", "broken", "red", "pass", "passing", "green"];
        const WRITING: &[&str] = &["add", "write"];
        const EXCUSES: &[&str] = &["ignore", "unrelated", "leave", "known", "already", "except"];
        let name = words(test.rsplit("::").next().unwrap_or(test));
        let is_telling = |word: &&String| !listed(CHECKS, word) && !listed(COMMON_WORDS, word);
        // In "fix the total and add a test", that test is yet to be written.
        let names_all = |sentence: &[String]| {
            let is_new =
                |at: usize| has_any(&sentence[at.saturating_sub(PHRASE_WORDS)..at], WRITING);
            (0..sentence.len()).any(|at| listed(CHECKS, &sentence[at]) && !is_new(at))
        };
        let mut is_asked = false;
        for text in self.requests.iter().chain(&self.plan) {
            for sentence in text.split(". ").flat_map(str::lines).map(words) {
                let mut own = name.iter().filter(is_telling);
                let names_it = own.any(|word| sentence.iter().any(|it| share_a_stem(word, it)));
                if has_any(&sentence, EXCUSES) {
                    is_asked &= !names_it;
                } else if names_it || (names_all(&sentence) && has_any(&sentence, MENDING)) {
                    is_asked = true;
                }
            }
        }
        is_asked
    }

    fn ask(&mut self, text: &str) {
        let request = clip(safe(text), REQUEST_WIDTH);
        if request.is_empty() {
            return;
        }
        if self.state != WorkState::Unfinished && !self.is_busy && states_a_task(&request) {
            let mut earlier_requests = Vec::new();
            if self.state == WorkState::Passing {
                earlier_requests = std::mem::take(&mut self.earlier_requests);
                earlier_requests.append(&mut self.requests);
            }
            let failing = std::mem::take(&mut self.failing);
            *self = Self { earlier_requests, failing, ..Self::default() };
        }
        if !self.requests.contains(&request) {
            self.requests.push(request);
        }
        self.keep_within_limits();
    }

    /// The first and the latest request always stay. Of the others, the shortest go first.
    fn keep_within_limits(&mut self) {
        loop {
            let all = self.earlier_requests.iter().chain(&self.requests);
            let bytes: usize = all.clone().map(String::len).sum();
            if all.count() <= MAX_REQUESTS && bytes <= MAX_REQUEST_BYTES {
                return;
            }
            if !self.earlier_requests.is_empty() {
                self.earlier_requests.remove(0);
                continue;
            }
            let mut between = 1..self.requests.len() - 1;
            let dropped = if bytes > MAX_REQUEST_BYTES {
                between.next()
            } else {
                between.min_by_key(|&index| self.requests[index].len())
            };
            let Some(index) = dropped else { return };
            self.requests.remove(index);
            self.requests_left_out += 1;
        }
    }

    fn see_call(&mut self, call: &Call) {
        self.is_busy = true;
        if !call.ran() {
            return;
        }
        if call.effect == Effect::Change
            && call.change != Change::Housekeeping
            && call.failure().is_none()
        {
            let tests = self.failing.iter().flat_map(|(_, tests)| tests.clone());
            self.failing_at_start.get_or_insert_with(|| tests.collect());
            self.state = WorkState::Unfinished;
        }
        if let Some(check) = &call.check {
            self.failing.retain(|(id, _)| *id != check.id);
            if let Some(failure) = call.failure() {
                self.failing
                    .push((check.id, failure.tests.iter().map(|it| it.to_string()).collect()));
                self.state = WorkState::Unfinished;
            } else if self.state == WorkState::Unfinished
                && self.failing_at_start.is_some()
                && self.failing.is_empty()
            {
                self.state = WorkState::Passing;
            }
        }
        if call.commit.is_some() {
            self.state = WorkState::Committed;
        }
    }
}

/// Whether a request can be understood without those before it.
fn states_a_task(request: &str) -> bool {
    let words = words(request);
    let leads_up = |word: &&String| listed(COURTESIES, word) || listed(ASSENTS, word);
    let (lead, rest) = words.split_at(words.iter().take_while(leads_up).count());
    let opening = &rest[..rest.len().min(1)];
    let (is_turn, rest) = if has_any(opening, TURNS) { (true, &rest[1..]) } else { (false, rest) };
    (words.len() >= LEAST_TASK_WORDS || request.len() >= LEAST_TASK_BYTES)
        && (is_turn || !has_any(lead, ASSENTS))
        && rest.first().is_some_and(|first| !listed(REPLIES, first))
        && !has_any(&words, BACK_REFERENCES)
}

/// In lower case. `roundsHalfUp` and `rounds_half_up` are three words each.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in text.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

/// As "round" and "rounding" do. Words of three letters or fewer are too common to mean anything.
fn share_a_stem(one: &str, other: &str) -> bool {
    one.len().min(other.len()) > 3 && (one.starts_with(other) || other.starts_with(one))
}
