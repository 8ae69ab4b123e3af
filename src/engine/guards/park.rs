//! Decides when a session is parked.

use crate::engine::call::Hash;
use crate::engine::decision::Decision;
use crate::engine::entry::{Alert, Cause, Ending, Entry};
use crate::engine::incident::Incident;
use crate::engine::recent::remember;
use crate::engine::rules::{PATIENCE, Scope, Streak, Verdict};
use crate::engine::session::Session;
use crate::engine::settings::{Mode, Settings};

/// Room for every budget, a stall and a loop of each rule for a whole session.
const MAX_INCIDENTS: usize = 16;

/// Parks the session if its incident's streak has gone too far for the mode, and says whether it
/// did.
pub fn if_due(
    incident: &mut Incident,
    streak: Streak,
    settings: &Settings,
    decision: &mut Decision,
) -> bool {
    let count = streak.tally.count;
    // Sixteen times the threshold, or more for a streak that warns late.
    let is_endless = count >= PATIENCE * streak.limit.max(PATIENCE * settings.threshold);
    let ignores_warnings = count >= incident.warned_at.saturating_mul(growth_allowed(streak));
    let is_due = match (settings.mode, streak.verdict) {
        _ if incident.dismissed => false,
        (Mode::Observe, _) | (_, Verdict::Advisory) => false,
        (_, Verdict::Doubtful) => is_endless,
        (Mode::Block, Verdict::Certain) => is_endless || ignores_warnings,
        (Mode::Pause, Verdict::Certain) | (_, Verdict::Runaway) => true,
    };
    if is_due {
        now(&mut incident.entry, decision);
    }
    is_due
}

/// How many times the count at which it warned a certain streak may reach in `block` mode. Denials
/// alone would not end it, since an invalid call or a new subagent never reaches the gate.
fn growth_allowed(streak: Streak) -> u32 {
    match streak.shape.rule().scope() {
        Scope::Agent => 3,
        // One round costs many requests here.
        Scope::Session | Scope::Project => 2,
    }
}

pub(super) fn now(entry: &mut Entry, decision: &mut Decision) {
    entry.end(Ending::Parked);
    decision.parked = Some(entry.clone());
}

/// Opens a stall or a spent budget, parks the session for it if `parks`, and returns its id.
pub fn raise(
    session: &mut Session,
    alert: Alert,
    summary: String,
    parks: bool,
    time: u64,
    decision: &mut Decision,
) -> Hash {
    let mut entry = session.entry(None, Cause::Session(alert), None, summary, time);
    if parks {
        now(&mut entry, decision);
    }
    let id = entry.id;
    decision.opened.push(entry.clone());
    remember(&mut session.incidents, MAX_INCIDENTS, Incident::new(entry));
    id
}
