//! Reads a host's request and response into a [`Call`].

mod answer;
mod doubt;
mod patch;
mod pending;
mod probe;
mod shell;
mod tool;

use super::{Action, Call, Hash, Outcome, Request, Response};
use crate::engine::text;

/// The most characters kept of an id.
const ID_WIDTH: usize = 120;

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
        call.may_edit &= call.files.is_empty() && call.ran() && call.failure().is_none();
        call
    }
}
