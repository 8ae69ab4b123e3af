//! Reads a host's request and response into a [`Call`].

mod answer;
mod doubt;
mod patch;
mod pending;
mod probe;
mod shell;
mod tool;

use super::failure::names_file;
use super::{Action, Call, Hash, Outcome, Request, Response};
use crate::engine::text;

/// The most characters kept of an id.
const ID_WIDTH: usize = 120;
const MAX_NAMED_PATHS: usize = 8;
/// A script names its files near its start.
const NAMING_BYTES: usize = 1000;

impl Call {
    pub fn new(request: &Request, response: &Response) -> Self {
        let key = Hash::of(request.tool).and(request.input);
        let mut call = Self {
            id: request.id.map(|id| text::clip(text::plain(id).into_owned(), ID_WIDTH)),
            key,
            view: key,
            target: Hash::of(request.tool),
            ..Self::default()
        };
        match request.action {
            Action::Shell(command) => call.read_command(command, request, response),
            _ => call.read_tool(request, response),
        }
        if matches!(response, Response::RefusedByPerson) {
            call.outcome = Outcome::Refused;
        }
        if !call.files.is_empty() || !call.ran() || call.failure().is_some() {
            call.unseen_edits.clear();
        }
        call
    }

    /// It may have changed the files that `text` quotes. If there are none, another call may change others.
    fn note_unseen_edit(&mut self, text: &str) {
        let words = text::prefix(text, NAMING_BYTES).split(['\'', '"']);
        let is_path = |word: &&str| {
            names_file(word)
                && !word.contains([' ', '\n', '(', '*', '{'])
                && !word.starts_with("/tmp/")
        };
        self.unseen_edits = words.filter(is_path).take(MAX_NAMED_PATHS).map(Hash::of).collect();
        if self.unseen_edits.is_empty() {
            self.unseen_edits.push(self.key);
        }
    }
}
