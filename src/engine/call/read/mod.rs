//! Reads a host's request and response into a [`Call`].

mod answer;
mod doubt;
mod patch;
mod pending;
mod probe;
mod shell;
mod tool;

use super::failure::names_file;
use super::{Action, Call, Change, Effect, Hash, Outcome, Request, Response};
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
        let may_edit = match call.effect {
            Effect::Change => call.change == Change::Ordinary,
            effect => effect == Effect::Run && call.check.is_none(),
        };
        if may_edit && call.files.is_empty() {
            call.named_paths = match request.action {
                Action::Shell(command) => paths_in(command),
                _ => paths_in(request.summary),
            };
        }
        call
    }
}

/// The words of a command, a script or a tool's input that have the form of a path.
fn paths_in(text: &str) -> Vec<Hash> {
    let words = text::prefix(text, NAMING_BYTES).split([' ', '\n', '\'', '"']);
    let paths = words.filter(|word| {
        (word.contains('/') || names_file(word))
            && !word.contains(['(', '=', ':', '>'])
            && !word.starts_with("/tmp/")
    });
    paths.take(MAX_NAMED_PATHS).map(Hash::of).collect()
}
