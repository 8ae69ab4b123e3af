//! What the hook says while a session is paused or parked. The client shows the person both
//! messages, one below the other.

use super::terminal::short_id;
use crate::engine::words::signed;
use crate::store::pause::{Pause, Scope};

pub const PROMPT_NOT_SENT: &str = "Your prompt was not sent. Send it again after that.";

pub fn to_person(pause: &Pause, session_id: &str, has_slash_command: bool) -> String {
    let way_on = match &pause.scope {
        Scope::Session(_) => format!(
            "`retry-breaker card` says what happened. To go on, {}run `retry-breaker resume {}`.",
            if has_slash_command { "type /retry-breaker resume, or " } else { "" },
            short_id(session_id)
        ),
        _ => format!("To go on, delete that file or run `{}`.", pause.resume_command()),
    };
    signed(&format!("{}\n{way_on}", pause.describe()))
}

/// It leaves out the reason, since a `PAUSED` file is no more to be trusted than tool output.
pub fn to_model(pause: &Pause) -> String {
    match &pause.scope {
        Scope::Session(_) => {
            signed("this session is parked. No tool can run until the user resumes it.")
        }
        _ => signed(&format!("no tool can run until the user removes {}.", pause.shown_path())),
    }
}
