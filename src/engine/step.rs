//! The only way in which state changes: for an [`event`], whether live or recorded, for a
//! [`command`] to a session, and for whatever concerns a [`project`] alone.

mod command;
mod pairing;
mod project;
mod surroundings;
mod unanswered;

pub use command::{Command, command};
pub use project::{ProjectInput, Whose, project};
pub use surroundings::{Origin, Recorded, Surroundings};

use super::budget::Budget;
use super::call::Call;
use super::decision::{Collision, Context, Decision};
use super::event::{Event, Kind, Sender, TurnEnd};
use super::guards::{budget, collision, gate, quota};
use super::judge;
use super::record::Starter;
use super::session::{Activity, Session, shown_id};
use super::settings::{Mode, Settings};
use super::text::{clip, relative, safe, shown};
use super::words;

const API_ERROR_WIDTH: usize = 40;
const PATH_WIDTH: usize = 4096;
/// A client writes its transcript a little late, but not this late.
const CALLS_BEFORE_A_TRANSCRIPT: u64 = 5;

/// Whether [`event`] could do anything. Most calls are about to start in a session with nothing to
/// deny, to tell or to note, which `awaits_calls` says, and for those the hook need not load its
/// state. The calls of `event` may be blank: `whole` reads them, where the answer depends on that.
pub fn is_needed<'a>(
    event: &Event,
    whole: impl FnOnce() -> Option<&'a Event>,
    settings: &Settings,
    awaits_calls: impl FnOnce() -> bool,
) -> bool {
    let counts_agents = settings.budget(Budget::Agents).is_some();
    match &event.kind {
        _ if !settings.enabled => false,
        Kind::Checkpoint => false,
        Kind::CallStarting(_) if event.if_unanswered.is_some() => true,
        Kind::CallStarting(_) if counts_agents && event.agent_id.is_some() => true,
        Kind::CallStarting(_) if settings.mode == Mode::Observe => awaits_calls(),
        Kind::CallStarting(_) => {
            let Some(Event { kind: Kind::CallStarting(call), .. }) = whole() else { return false };
            let has_scope = !settings.scope.is_empty() || !settings.protect.is_empty();
            !call.moves.is_empty() || (has_scope && !call.files.is_empty()) || awaits_calls()
        }
        _ => true,
    }
}

pub fn event(
    session: &mut Session,
    event: &Event,
    context: &Context,
    surroundings: &mut dyn Surroundings,
) -> Decision {
    let mut decision = Decision::default();
    if pairing::is_echo(session, event, || surroundings.wiring(), context.now) {
        return decision;
    }
    note_origin(session, event, context, surroundings, &mut decision);
    note_spending(session, event, context, surroundings, &mut decision);
    judge_outcomes(session, event, context, &mut decision);
    follow(session, event, context, &mut decision);
    unanswered::await_answer(session, event, context.now, &mut decision);
    check_quota(session, event, context, surroundings, &mut decision);
    judge::event(session, event, context, &mut decision);
    consult_project(session, context, surroundings, &mut decision);
    find_collision(session, event, context, surroundings, &mut decision);
    decision.reply = session.notices.route(event, surroundings.can_tell_model(), &decision);
    decision
}

/// Notes which session this is, where it runs, and what its subagent is called.
fn note_origin(
    session: &mut Session,
    event: &Event,
    context: &Context,
    surroundings: &dyn Surroundings,
    decision: &mut Decision,
) {
    if session.id.is_empty()
        && let Some(handover) = surroundings.handover()
    {
        handover.give_to(session);
    }
    if session.id.is_empty() || matches!(event.kind, Kind::ClientStarted) {
        let origin = surroundings.origin();
        session.id = shown_id(origin.session_id);
        session.project = safe(context.root);
        session.client = origin.client;
        session.job = context.job.map(str::to_owned);
    }
    session.pid = surroundings.client_pid();
    if let Some(transcript) = surroundings.transcript().filter(|path| *path != session.transcript) {
        session.transcript = clip(safe(transcript), PATH_WIDTH);
    }
    if let Some(agent) = event.agent().id
        && session.find(Some(agent)).is_none_or(|own| own.description.is_none())
        && let Some(description) = surroundings.describe_agent(agent)
    {
        session.describe(agent, &description, context.now, decision);
    }
}

/// Has the transcript read while a budget needs that, and says once if there turns out to be none.
fn note_spending(
    session: &mut Session,
    event: &Event,
    context: &Context,
    surroundings: &mut dyn Surroundings,
    decision: &mut Decision,
) {
    let is_judged_now = matches!(event.kind, Kind::CallEnded { .. }) && !session.waiting.batched;
    let is_due = event.ends_message() || is_judged_now || event.launch().is_some();
    let Some(budget) = context.settings.transcript_budget().filter(|_| is_due) else { return };
    let reported = match &event.kind {
        Kind::MessageEnded { usage, .. } => usage.as_ref(),
        _ => None,
    };
    let Some(reading) = surroundings.spent(&session.transcript, reported) else { return };
    let is_overdue = session.spending.calls.total >= CALLS_BEFORE_A_TRANSCRIPT
        || (matches!(event.kind, Kind::SessionEnded) && session.runs.current.is_some());
    let lacks_transcript =
        is_overdue && reading.total.tokens == 0 && !surroundings.is_file(&session.transcript);
    if lacks_transcript && !session.spending.lacks_transcript {
        let complaint = words::budget_not_kept(budget);
        decision.person.push(words::signed(&format!("{complaint}.")));
        decision.errors.push(complaint);
    }
    session.spending.lacks_transcript = lacks_transcript;
    session.spending.take_reading(reading, context.settings);
}

/// Judges the calls whose outcomes the event brings or completes.
fn judge_outcomes(
    session: &mut Session,
    event: &Event,
    context: &Context,
    decision: &mut Decision,
) {
    let agent = event.agent();
    unanswered::settle(session, event, context, decision);
    for mut calls in pairing::attempts(session, event, context.now, decision) {
        calls.iter_mut().for_each(|call| call.anchor(context.root));
        if agent.id.is_none() && session.runs.take_wake_up() {
            // Between a timer's turns the agent waits, as surely as with `sleep`.
            let after_a_wait = |call: &Call| Call { waits: true, doubtful: true, ..call.clone() };
            let waited: Vec<Call> = calls.iter().map(after_a_wait).collect();
            judge::calls(session, agent, &waited, context, decision);
        } else {
            judge::calls(session, agent, &calls, context, decision);
        }
        decision.judged.extend(calls);
    }
}

/// What each kind of event does to a session, besides bringing outcomes.
fn follow(session: &mut Session, event: &Event, context: &Context, decision: &mut Decision) {
    let agent = event.agent();
    let now = context.now;
    if let (Kind::CallStarting(_), Some(id)) = (&event.kind, agent.id) {
        budget::admit_agent(session, id, context, decision);
    }
    match &event.kind {
        Kind::CallStarting(call) if context.settings.mode != Mode::Observe && !event.ends_work => {
            let mut call = Call::clone(call);
            call.anchor(context.root);
            gate::admit(session, agent, &call, session.waiting.batched, context, decision);
        }
        Kind::CallEnded { launched: Some(launch), .. } | Kind::AgentLaunched(launch) => {
            session.describe(&launch.agent_id, &launch.description, now, decision);
        }
        Kind::Prompt(prompt) if prompt.sender != Sender::Machine => {
            session.note_activity(Activity::Working, now, decision);
            match session.runs.sender_of(prompt, now) {
                Sender::Person => session.person_stepped_in(decision),
                // The counts stand, but anything may have changed in the meantime.
                Sender::Repeat | Sender::Timer => session.note_unseen_changes(),
                _ => {}
            }
        }
        Kind::ClientStarted | Kind::AwaitingPerson => {
            session.note_activity(Activity::Waiting, now, decision);
        }
        Kind::TurnEnded(TurnEnd { error, .. }) => {
            session.note_activity(Activity::Waiting, now, decision);
            session.api_error = error.as_deref().map(|error| shown(error, API_ERROR_WIDTH));
        }
        Kind::SessionEnded => {
            session.note_activity(Activity::Ended, now, decision);
            session.api_error = event.last_turn_error.clone().or(session.api_error.take());
        }
        Kind::AgentStopped => session.agent_stopped(agent.id.unwrap_or_default(), decision),
        _ => {}
    }
}

/// The quota is read after each of the model's answers, and only while a budget needs it.
fn check_quota(
    session: &mut Session,
    event: &Event,
    context: &Context,
    surroundings: &mut dyn Surroundings,
    decision: &mut Decision,
) {
    let has_answered = match &event.kind {
        Kind::TurnEnded(turn) => turn.error.is_none(),
        Kind::ClientStarted | Kind::SessionEnded | Kind::Prompt(_) => false,
        _ => !decision.judged.is_empty(),
    };
    if has_answered && context.settings.budget(Budget::Quota).is_some() {
        let reading = surroundings.read_quota(&session.transcript);
        quota::note_reading(session, event, reading.is_some(), context, decision);
        // The share is the account's, so another session's reading holds here too.
        if let Some(known) = reading.or_else(|| surroundings.last_quota()) {
            quota::check(session, event, &known, context, decision);
        }
    }
}

/// Takes the start and end of a run, and the day's spending, to the project. An ordinary call has
/// neither, and so touches no file of the project's.
fn consult_project(
    session: &mut Session,
    context: &Context,
    surroundings: &mut dyn Surroundings,
    decision: &mut Decision,
) {
    let Context { settings, now, .. } = *context;
    if settings.budget(Budget::Quota).is_some() && budget::starts_unattended_run(context, decision)
    {
        decision.refusal = quota::refusal(surroundings.last_quota().as_ref(), settings, now);
    }
    let is_unattended = decision.runs.iter().any(|update| update.run.starter != Starter::Person);
    // A person's work can only end a streak of runs, and without a history there is none.
    let is_needed = is_unattended
        || session.spending.is_due(context.settings, decision)
        || (!decision.runs.is_empty() && surroundings.has_history());
    if !is_needed {
        return;
    }
    surroundings.change_project(decision, &mut |history, decision| {
        budget::check_day(session, &mut history.day, context, decision);
        for update in std::mem::take(&mut decision.runs) {
            project(history, ProjectInput::Run(&update, context.settings), decision);
        }
    });
    if decision.refusal.is_some() {
        session.runs.current = None;
    }
}

/// Records the edits that were judged, and reports the first file that another live session has
/// just edited too.
fn find_collision(
    session: &mut Session,
    event: &Event,
    context: &Context,
    surroundings: &mut dyn Surroundings,
    decision: &mut Decision,
) {
    let calls = std::mem::take(&mut decision.judged);
    for call in calls.iter().filter(|call| call.ran() && context.settings.tripwires) {
        for file in &call.files {
            // What commands write outside the project is scratch, shared by accident and harmlessly.
            if call.revision.is_none() && relative(file, context.root) == file {
                continue;
            }
            let Some((other_name, other)) = surroundings.note_edit(file) else { continue };
            let agent = event.agent();
            if decision.collision.is_none()
                && is_live(&other, session, surroundings)
                && collision::report(session, agent, call, file, &other.id, context.now, decision)
            {
                decision.collision = Some(Collision { file: file.clone(), other_name });
            }
        }
    }
    decision.judged = calls;
}

/// A session does not always say that it ended: its client may have been killed, or may have moved
/// on to `own`.
fn is_live(other: &Session, own: &Session, surroundings: &dyn Surroundings) -> bool {
    let was_left =
        other.activity == Activity::Waiting && other.pid.is_some() && other.pid == own.pid;
    other.activity != Activity::Ended
        && !was_left
        && !own.runs.earlier_attempts.contains(&other.id)
        && other.pid.is_none_or(|pid| surroundings.may_be_running(pid))
}
