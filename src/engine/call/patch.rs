//! An edit of several files, as one call.

use super::{Action, Call, Hash, Label, Request, Response, Revision};

/// The files beyond these are left out, and only the key tells such patches apart.
const MAX_FILES: usize = 64;

/// What a patch does to one file.
pub struct FileEdit<'a> {
    pub path: &'a str,
    pub change: FileChange,
}

pub enum FileChange {
    /// Each hunk's text before and after.
    Hunks(Vec<(String, String)>),
    Content(String),
    Removal,
}

impl FileEdit<'_> {
    fn action(&self) -> Action<'_> {
        let path = self.path;
        match &self.change {
            FileChange::Content(content) => Action::Write { path, content },
            FileChange::Removal => Action::Write { path, content: "" },
            FileChange::Hunks(hunks) => {
                let changes = hunks.iter().map(|(old, new)| super::Replacement {
                    old,
                    new,
                    everywhere: false,
                });
                Action::Edit { path, changes: changes.collect() }
            }
        }
    }
}

impl Call {
    /// Reads each file's edit as a call of its own, and joins them. `request` gives the rest.
    pub fn of_patch(edits: &[FileEdit], request: &Request, response: &Response) -> Self {
        let mut calls = (edits.iter().take(MAX_FILES))
            .map(|edit| Self::new(&Request { action: edit.action(), ..*request }, response));
        let Some(mut whole) = calls.next() else { return Self::new(request, response) };
        for call in calls {
            whole.target = whole.target.and(call.target);
            whole.probes &= call.probes;
            whole.files.extend(call.files);
            whole.moves.extend(call.moves);
            whole.revision = whole.revision.zip(call.revision).map(|(a, b)| joined(a, b));
        }
        if edits.len() > 1 {
            whole.label = Label::of(&format!("{} and {} more", &*whole.label, edits.len() - 1));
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
