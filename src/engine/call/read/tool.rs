//! Reads a use of any tool but the shell, and its outcome, into a call.

use std::borrow::Cow;

use super::pending::{STATUS_BYTES, Speaker};
use super::probe;
use crate::engine::call::command::RawCommands;
use crate::engine::call::failure::{self, ErrorAt, Failure};
use crate::engine::call::progress::count_lines;
use crate::engine::call::{
    Action, Call, Change, Effect, Hash, Label, Outcome, Replacement, Request, Response, Revision,
    moves, progress,
};
use crate::engine::text::{prefix, relative, resolve, safe};

const MAX_PATH_BYTES: usize = 1024;

impl Call {
    pub(super) fn read_tool(&mut self, request: &Request, response: &Response) {
        let path = match request.action {
            Action::Edit { path, .. } | Action::Write { path, .. } | Action::Read { path } => {
                Some(resolve(request.cwd, path))
            }
            _ => None,
        };
        let subject = path.as_deref().map_or(request.summary, |path| relative(path, request.cwd));
        self.label = Label::of(&[request.tool, subject].join(" "));
        self.commands = RawCommands::of_tool(request.tool, subject.trim(), path.is_some());
        self.file = path.as_ref().map(Hash::of);
        self.waits = matches!(request.action, Action::Poll);
        self.effect = match request.action {
            Action::Edit { .. } | Action::Write { .. } => Effect::Change,
            Action::Other => Effect::Run,
            _ => Effect::Look,
        };
        self.may_edit = self.effect == Effect::Run;
        let original =
            if let Response::Succeeded { original, .. } = response { *original } else { None };
        if let Some(path) = &path {
            self.target = Hash::of(path).then([self.effect as u8]);
            if self.effect == Effect::Change {
                self.read_edit(path, &request.action, original);
                self.files.push(safe(prefix(path, MAX_PATH_BYTES)));
                self.moves.extend(move_in(path, request, original));
                self.authored = authored_in(path, &request.action, original);
            }
        }
        if let (Action::Other, Response::Succeeded { output, .. }) = (&request.action, response)
            && let Some(refusal) = Failure::refused(output)
        {
            self.effect = Effect::Look;
            self.outcome = Outcome::Failed(refusal);
            return;
        }
        match *response {
            Response::Succeeded { output, .. } => {
                // In a long file, "pending" is only a word.
                if self.effect == Effect::Run
                    || (self.effect == Effect::Look && output.len() <= STATUS_BYTES)
                {
                    let speaker = path.as_deref().map(Speaker::of_file);
                    self.read_status(output, speaker.unwrap_or(Speaker::of_answer(output)));
                }
                self.outcome = Outcome::Passed(match self.effect {
                    Effect::Change => Hash::of(original.unwrap_or(output)),
                    _ if self.on_file() => Hash::of(output),
                    _ => failure::result_hash(output),
                });
            }
            Response::Failed { output, status } => {
                let mut failure = Failure::stated(
                    if path.is_some() { failure::opening(output) } else { output },
                    status,
                    ErrorAt::Start,
                );
                // A stock message about a file is a different failure for each file.
                if path.is_some() {
                    failure.signature = failure.signature.and(self.target);
                    failure.root = failure.signature;
                }
                if self.effect == Effect::Change {
                    self.change = Change::Failed;
                }
                self.effect = Effect::Look;
                self.waits = false;
                self.revision = None;
                self.files.clear();
                self.outcome = Outcome::Failed(failure);
            }
            Response::Detached | Response::NotRun | Response::RefusedByPerson => {}
        }
        self.mark_tool(request, response);
        self.answer = self.answer_of_tool(request, response);
        if let (Action::Other, Response::Succeeded { output, .. }) = (&request.action, response) {
            self.review = progress::review(self.key, request, output);
        }
    }

    fn read_edit(&mut self, path: &str, action: &Action, original: Option<&str>) {
        let growth = |old: &str, new: &str| count_lines(new).saturating_sub(count_lines(old));
        let (before, after) = match action {
            Action::Write { content, .. } => {
                self.lines_added = original.map_or(0, |old| growth(old, content));
                (original.map(Hash::of), Hash::of(content))
            }
            Action::Edit { changes, .. } => {
                self.lines_added =
                    changes.iter().map(|it| growth(it.old, it.new)).fold(0, u32::saturating_add);
                let only_prints = |change: &Replacement| probe::in_edit(change.old, change.new);
                if !changes.is_empty() && changes.iter().all(only_prints) {
                    self.change = Change::Probe;
                }
                match original {
                    Some(original) => {
                        (Some(Hash::of(original)), Hash::of(&*apply(original, changes)))
                    }
                    // Without the file, the replaced text stands for it: a swap still shows.
                    None => {
                        let side = |pick: for<'r> fn(&'r Replacement) -> &'r str| {
                            changes.iter().map(pick).fold(Hash::default(), Hash::then)
                        };
                        (Some(side(|change| change.old)), side(|change| change.new))
                    }
                }
            }
            _ => return,
        };
        self.revision = Some(Revision {
            file: Hash::of(path),
            before,
            after,
            partial: original.is_none() && matches!(action, Action::Edit { .. }),
        });
    }
}

fn move_in(path: &str, request: &Request, original: Option<&str>) -> Option<moves::Move> {
    match &request.action {
        Action::Write { content, .. } => {
            moves::in_edit(path, original.unwrap_or_default(), content, request.agents)
        }
        Action::Edit { changes, .. } => changes
            .iter()
            .find_map(|change| moves::in_edit(path, change.old, change.new, request.agents)),
        _ => None,
    }
}

fn authored_in(path: &str, action: &Action, original: Option<&str>) -> Vec<Hash> {
    match action {
        Action::Write { content, .. } => moves::authored_by_edit(path, original, content),
        Action::Edit { changes, .. } => changes
            .iter()
            .flat_map(|change| moves::authored_by_edit(path, Some(change.old), change.new))
            .collect(),
        _ => Vec::new(),
    }
}

fn apply<'a>(original: &'a str, changes: &[Replacement]) -> Cow<'a, str> {
    changes.iter().fold(original.into(), |text, Replacement { old, new, everywhere }| {
        // Counting first keeps a short string replaced by a long one from exhausting memory.
        let affordable = *everywhere
            && !old.is_empty()
            && text.matches(old).count().saturating_mul(new.len()) < 1 << 20;
        match memchr::memmem::find(text.as_bytes(), old.as_bytes()) {
            Some(_) if affordable => text.replace(old, new).into(),
            Some(at) => [&text[..at], new, &text[at + old.len()..]].concat().into(),
            None => text,
        }
    })
}
