//! What becomes of an event while its session is paused or parked.

use crate::engine::event::{Event, Kind, Sender};
use crate::engine::session::Session;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// Let it pass in silence.
    Pass,
    /// Let it pass, and remind the person of the pause.
    Remind,
    /// Answer the person's prompt in place of the model.
    Answer,
    Stop,
}

/// The person's prompt ends the streaks if it reaches the model, as it does under a kill switch.
pub fn is_tracked(event: &Event, is_parked: bool) -> bool {
    event.is_persons_prompt() && !is_parked
}

/// `session` is asked for only where it matters, and is a fresh one if the state cannot be read.
pub fn decide(event: &Event, session: impl Fn() -> Session, is_parked: bool, now: u64) -> Hold {
    match &event.kind {
        _ if event.ends_work => Hold::Pass,
        // If the hook stops the run at a call's end, the client does not show the person why. The
        // end of the model's message follows at once, and is stopped instead.
        Kind::CallEnded { .. } if session().waiting.batched => Hold::Pass,
        Kind::Prompt(prompt) => match session().runs.sender_of(prompt, now) {
            // A request would be wasted, since whatever the model tried would be denied.
            Sender::Person | Sender::Repeat if is_parked => Hold::Answer,
            // Under a kill switch the person may still talk to the model. Nothing else may wake it.
            Sender::Person | Sender::Repeat => Hold::Remind,
            Sender::Machine => Hold::Pass,
            Sender::Timer | Sender::Agent | Sender::FinishedTask => Hold::Stop,
        },
        _ => Hold::Stop,
    }
}
