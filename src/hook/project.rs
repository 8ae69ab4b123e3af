//! Takes the start and end of a run, and a day's spending, to the project's history.

use crate::engine::record::Starter;
use crate::engine::{Context, Decision, Session};
use crate::store::{Project, Store};

/// An ordinary tool call has nothing for the project, and so touches no file here.
pub fn consult(
    store: &Store,
    project: &Project,
    session: &mut Session,
    context: &Context,
    decision: &mut Decision,
) {
    let settles = session.spending.is_due(context.settings, decision);
    if !settles && decision.runs.is_empty() {
        return;
    }
    let files = store.history(project);
    // A person's work can only end a streak of runs, and without a history there is none.
    let is_scheduled = decision.runs.iter().any(|report| report.run.starter != Starter::Person);
    if settles || is_scheduled || files.exists() {
        let updated = files.update(Some(project), decision, |history, decision| {
            history.apply(session, context, decision);
        });
        if let Err(error) = updated {
            store.note_error(&format!("{error:#}"));
        }
    }
}
