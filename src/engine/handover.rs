//! What one attempt of `run --attempts` leaves to the next. It goes to the model, so it names the
//! agent's own calls and files, and quotes no tool output.

use serde::{Deserialize, Serialize};

use super::call::Label;
use super::entry::Entry;
use super::record::Run;
use super::session::Session;
use super::spending::Spending;
use super::text::{counted, relative, shown};
use super::words::signed;

/// These keep the whole text under the 10,000 characters that a client takes from a hook.
const MAX_ACCOUNTS: usize = 3;
const MAX_NAMED: usize = 8;
const NAME_WIDTH: usize = 80;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Handover {
    /// The session that got stuck in each earlier attempt, the first first.
    pub sessions: Vec<String>,
    /// What each of them did, in a paragraph.
    accounts: Vec<String>,
    /// That of the latest, which includes those before it.
    spending: Spending,
}

impl Handover {
    /// `diff` is the command that shows the attempt's snapshot, if one was taken.
    pub fn add(&mut self, session: &Session, stuck: &Entry, diff: Option<&str>) {
        self.sessions.push(session.id.clone());
        self.spending = session.spending.clone();
        let record = &session.record;
        let files = record.files.all().map(|file| relative(file, &session.project));
        let tried = session.runs.latest().into_iter().flat_map(Run::tried).map(Label::text);
        let failing = record.failing().map(|known| known.check.command.text());
        let mut account = format!("Attempt {} got stuck: {}.", self.sessions.len(), stuck.summary);
        account += &sentence("It changed", files);
        account += &sentence("Its last edits and commands were", tried);
        account += &sentence("Still failing when it ended:", failing);
        if !record.commits.is_empty() {
            account += &format!(" It made {}.", counted(record.commits.len(), "commit"));
        }
        if let Some(diff) = diff {
            account += &format!(" `{diff}` shows the changes that it left uncommitted.");
        }
        if let Ok(id) = shlex::try_quote(&session.id) {
            account += &format!(" `retry-breaker card {id}` has its errors.");
        }
        self.accounts.push(account);
    }

    /// Makes a new session carry on from the earlier attempts.
    pub(super) fn give_to(self, session: &mut Session) {
        let latest = &self.accounts[self.accounts.len().saturating_sub(MAX_ACCOUNTS)..];
        session.notices.model.extend(&[signed(&format!(
            "this is attempt {} at this task, in a fresh session.\n{}\nThe working tree is as the \
             last attempt left it. Keep what is right in it, and take another approach to what \
             kept failing.",
            self.sessions.len() + 1,
            latest.join("\n")
        ))]);
        session.spending.carry_over(self.spending);
        session.runs.earlier_attempts = self.sessions;
    }
}

/// Names the last few, or is empty.
fn sentence(opening: &str, names: impl Iterator<Item = impl AsRef<str>>) -> String {
    let names: Vec<_> = names.collect();
    if names.is_empty() {
        return String::new();
    }
    let left_out = names.len().saturating_sub(MAX_NAMED);
    let quoted =
        names[left_out..].iter().map(|name| format!("`{}`", shown(name.as_ref(), NAME_WIDTH)));
    let more = if left_out > 0 { format!(" and {left_out} more") } else { String::new() };
    format!(" {opening} {}{more}.", quoted.collect::<Vec<_>>().join(", "))
}
