//! Reads what a session has spent from its transcripts, while a budget needs that.

use std::io;
use std::path::Path;

use crate::engine::event::{Event, Kind};
use crate::engine::{Context, words};
use crate::host::Host;
use crate::host::transcript::TokenMeter;
use crate::store::LockedSession;

/// A client writes its transcript a little late, but not this late.
const CALLS_BEFORE_A_TRANSCRIPT: u64 = 5;

/// Returns a complaint, once, if there turns out to be no transcript.
pub fn count(
    locked: &mut LockedSession,
    host: &dyn Host,
    event: &Event,
    context: &Context,
) -> io::Result<Option<String>> {
    let settings = context.settings;
    let Some(budget) = settings.transcript_budget().filter(|_| event.ends_calls()) else {
        return Ok(None);
    };
    let mut meter: TokenMeter = locked.files.token_meter();
    let before = meter.clone();
    let session = &mut locked.session;
    let transcript = Path::new(&session.transcript);
    let reported = match &event.kind {
        Kind::MessageEnded { usage, .. } => usage.as_ref(),
        _ => None,
    };
    let reading =
        meter.advance(host.transcripts(), transcript, reported, &settings.prices, context.now);
    let is_overdue = session.spending.calls.total >= CALLS_BEFORE_A_TRANSCRIPT
        || (matches!(event.kind, Kind::SessionEnded) && session.runs.current.is_some());
    let lacks = is_overdue && reading.total.tokens == 0 && !transcript.is_file();
    let lacked = std::mem::replace(&mut session.spending.lacks_transcript, lacks);
    session.spending.take_reading(reading, settings);
    if meter != before {
        locked.save_token_meter(&meter)?;
    }
    Ok(if lacks && !lacked { Some(words::budget_not_kept(budget)) } else { None })
}
