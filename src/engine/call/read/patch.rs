//! An edit of several files, as one call.

use crate::engine::call::{Call, Change, FileEdit, Hash, Label, Request, Response, Revision};

/// The files beyond these are left out, and only the key tells such patches apart.
const MAX_FILES: usize = 64;

impl Call {
    /// Reads each file's edit as a call of its own, and joins them. `request` gives the rest.
    pub fn of_patch(edits: &[FileEdit], request: &Request, response: &Response) -> Self {
        let mut calls = (edits.iter().take(MAX_FILES))
            .map(|edit| Self::new(&Request { action: edit.action(), ..*request }, response));
        let Some(mut whole) = calls.next() else { return Self::new(request, response) };
        for call in calls {
            whole.target = whole.target.and(call.target);
            if whole.change != call.change {
                whole.change = Change::Ordinary;
            }
            whole.files.extend(call.files);
            whole.moves.extend(call.moves);
            whole.revision = whole.revision.zip(call.revision).map(|(a, b)| joined(a, b));
        }
        if edits.len() > 1 {
            whole.label = Label::of(&format!("{} and {} more", whole.label, edits.len() - 1));
        }
        whole
    }
}

/// The files of one patch change together, so they go back and forth as one.
fn joined(a: Revision, b: Revision) -> Revision {
    Revision {
        file: a.file.and(b.file),
        before: a.before.zip(b.before).map(|(a, b)| Hash::and(a, b)),
        after: a.after.and(b.after),
        partial: a.partial || b.partial,
    }
}
