//! Shows the rules what happened, and turns the streaks that they report into incidents.

use super::call::{Call, Effect, Hash, Outcome, result_hash};
use super::decision::{Context, Decision, RunStage, RunUpdate};
use super::entry::{Cause, Ending, Entry};
use super::event::{Agent, Event, Kind, Sender};
use super::guards::{budget, park, tripwire};
use super::incident::{Incident, Subject};
use super::mark::Mark;
use super::recent::remember;
use super::record::{Movement, Obstacle, Record};
use super::rules::{
    Happening, History, Moment, ProjectRules, RETRY, RuleSet, SeenCall, SessionRules, Streak,
    Verdict,
};
use super::session::{Activity, Session, shown_id};
use super::words;

/// An incident whose loop has not gone round for this many calls is over.
const QUIET_CALLS: u32 = 30;
const MAX_KEYS: usize = 8;
const STRIP_LENGTH: usize = 24;

/// Judges the calls of one model message by the rules for an agent.
pub fn calls(
    session: &mut Session,
    agent: Agent,
    calls: &[Call],
    context: &Context,
    decision: &mut Decision,
) {
    session.note_activity(Activity::Working, context.now, decision);
    session.api_error = None;
    let index = session.enter(agent, context.now, decision);
    session.agents[index].underway = Effect::Look;
    if let Some(incident) = &mut session.agents[index].incident {
        incident.calls.denied = None;
    }
    let attempt = session.agents[index].steps + 1;
    for call in calls {
        if call.outcome == Outcome::Refused {
            session.agents[index].start_afresh(decision);
        }
        if !call.ran() {
            continue;
        }
        tripwire::report(session, index, call, context, decision);
        tripwire::note_tests(session, call);
        session.spending.calls.total += 1;
        session.strip.push(Mark::of(call).symbol());
        session.strip.drain(..session.strip.len().saturating_sub(STRIP_LENGTH));
        let before = session.changes;
        session.changes = before.after(call);
        let run = session.record.see(call);
        let may_advance = session.record.trends.see(call)
            || run.is_some_and(|run| run.movement != Movement::None);
        if !context.settings.ignores(call) {
            let agent = &mut session.agents[index];
            agent.steps += 1;
            let moment = Moment {
                step: agent.steps,
                attempt: attempt.saturating_sub(call.overlapped),
                before,
                after: session.changes,
                threshold: context.settings.threshold,
            };
            if let Some(milestone) = agent.reach(call) {
                agent.history.see_milestone(milestone);
            }
            agent.history.see_call(SeenCall {
                call,
                siblings: calls,
                run,
                progress: run.map(|run| run.progress).unwrap_or_default(),
                record: &session.record,
                at: moment,
            });
            weigh_call(session, index, call, may_advance, context, decision);
        }
        session.agents[index].note_run(call);
    }
}

/// Opens, extends or closes an agent's incident after one call.
fn weigh_call(
    session: &mut Session,
    index: usize,
    call: &Call,
    may_advance: bool,
    context: &Context,
    decision: &mut Decision,
) {
    let agent = &mut session.agents[index];
    let streaks = agent.history.crossed(context.settings.threshold).map(|(streak, _)| streak);
    let mut crossed: Vec<Streak> =
        streaks.filter(|streak| context.settings.applies(streak.shape.rule())).collect();
    if may_advance {
        // Work that reaches other files, or moves a figure, may be getting done under one failure.
        for streak in crossed.iter_mut().filter(|streak| streak.verdict != Verdict::Runaway) {
            streak.verdict = Verdict::Advisory;
        }
    }
    let step = agent.steps;
    let extended: Vec<Streak> =
        crossed.iter().copied().filter(|streak| streak.tally.last == step).collect();
    let advice =
        |streak: Streak| words::advice_for(streak.shape, call, session.record.is_flaky(call));

    if let Some(incident) = &mut agent.incident {
        // Streaks that overlap in time are one loop, whichever rules see them.
        let last_round = incident.calls.step;
        let belongs = |streak: &Streak| streak.tally.first <= last_round;
        let shape = incident.shape;
        let leads = |streak: &Streak| Some(streak.shape) == shape;
        let is_runaway = |streak: &Streak| streak.verdict == Verdict::Runaway;
        let rounds = extended.iter().copied().filter(belongs);
        let runaway = rounds.clone().find(is_runaway);
        if let Some(mut streak) = rounds.clone().find(leads).or(runaway).or(rounds.clone().next()) {
            // A runaway is stopped under the rule that has been following it.
            if runaway.is_some() {
                streak.verdict = Verdict::Runaway;
            }
            incident.calls.step = step;
            let leaders = || crossed.iter().filter(|other| leads(other) && belongs(other));
            // A streak that is less sure keeps the incident open, but makes no call deniable.
            if !leads(&streak) && leaders().any(|leader| leader.verdict < streak.verdict) {
                return;
            }
            incident.calls.time = context.now;
            incident.calls.changes = session.changes;
            if !incident.calls.keys.contains(&call.key) {
                remember(&mut incident.calls.keys, MAX_KEYS, call.key);
            }
            if !leads(&streak) {
                // Another rule takes the incident over only once it has counted further.
                let is_outcounted =
                    leaders().any(|leader| leader.tally.count >= streak.tally.count);
                if is_outcounted && !is_runaway(&streak) {
                    return;
                }
                incident.told_at = incident.told_at.max(streak.limit);
            }
            incident.extend(streak, call.into());
            let parked = park::if_due(incident, streak, context.settings, decision);
            incident.tell(
                advice(streak),
                &edited_in(streak, &agent.history, &session.record),
                parked,
                decision,
            );
            return;
        }
        let keys = &incident.calls.keys;
        // A terminal failure's retry is denied before its streak has reached the limit.
        let is_held_back = incident.calls.denials > 0
            && agent.history.failing_call().is_some_and(|retry| keys.contains(&retry.key));
        if !is_held_back && !crossed.iter().any(belongs) {
            // A retry also ends when the agent merely turns to something else.
            let abandoned =
                !keys.contains(&call.key) && (shape == Some(&RETRY) || call.failure().is_some());
            agent.close(if abandoned { Ending::Lapsed } else { Ending::Recovered }, decision);
        } else if !extended.is_empty() || step - last_round > QUIET_CALLS {
            agent.close(Ending::Lapsed, decision);
        }
    }
    if let Some(&streak) = extended.iter().min_by_key(|streak| streak.verdict != Verdict::Runaway) {
        let mut incident = session.new_loop(index, call, streak, context.now, decision);
        let parked = park::if_due(&mut incident, streak, context.settings, decision);
        let agent = &mut session.agents[index];
        let advice = words::advice_for(streak.shape, call, session.record.is_flaky(call));
        incident.tell(
            advice,
            &edited_in(streak, &agent.history, &session.record),
            parked,
            decision,
        );
        agent.incident = Some(incident);
    }
}

/// The files that the attempts of a streak of failed fixes have changed.
fn edited_in<'a>(streak: Streak, history: &History, record: &'a Record) -> Vec<&'a str> {
    let first_edit = history.first_edit(streak);
    first_edit.map(|edit| record.files.paths_since(edit).collect()).unwrap_or_default()
}

/// Judges an event, with the calls that were judged for it, by the rules for a whole session and by
/// its budgets, and notes what its project must hear.
pub fn event(session: &mut Session, event: &Event, context: &Context, decision: &mut Decision) {
    show_to_rules(session, event, context, decision);
    let mut reports = session.runs.see(&shown_id(&session.id), event, &decision.judged, context);
    let crossed: Vec<(Streak, Option<Obstacle>)> = session
        .rules
        .crossed(context.settings.threshold)
        .map(|(streak, rule)| (streak, rule.obstacle().cloned()))
        .collect();
    for &rule in SessionRules::INFO {
        match crossed.iter().find(|(streak, _)| streak.shape.rule() == rule) {
            Some((streak, obstacle)) if context.settings.applies(rule) => {
                let subject = obstacle.as_ref().map(Subject::from).unwrap_or_default();
                weigh_streak(session, *streak, subject, event, context, decision);
            }
            _ => {
                let is_own = |entry: &Entry| entry.rule == Cause::Loop(rule);
                session.close_incidents(is_own, Ending::Recovered, decision);
            }
        }
    }
    // A loop of forced turns makes no call, and spends all the same.
    let spends = matches!(event.kind, Kind::TurnEnded(_)) || event.launch().is_some();
    if (spends || !decision.judged.is_empty()) && !matches!(event.kind, Kind::SessionEnded) {
        budget::check_session(session, context, decision);
    }
    // The client may be killed before it says that a parked run is over.
    if decision.parked.is_some() && reports.is_empty() {
        reports = session.runs.report(RunStage::Underway);
    }
    for (stage, run) in reports {
        // The circuit fills in the rule and the summary, should the run open an incident.
        let cause = Cause::Loop(ProjectRules::INFO[0]);
        let mut entry = session.entry(None, cause, None, String::new(), context.now);
        entry.id = entry.id.and(run.id);
        decision.runs.push(RunUpdate { run, stage, entry });
    }
}

fn show_to_rules(session: &mut Session, event: &Event, context: &Context, decision: &mut Decision) {
    let agent = event.agent_id.as_ref().map(Hash::of);
    let now = context.now;
    let rules = &mut session.rules;
    if let Some(launch) = event.launch() {
        rules.see(Happening::Launched { parent: agent, child: Hash::of(&launch.agent_id), now });
    }
    for call in decision.judged.iter().filter(|call| call.ran()) {
        if context.settings.ignores(call) {
            rules.see(Happening::IgnoredCall);
        } else {
            rules.see(Happening::Call { agent, call, now });
        }
    }
    match &event.kind {
        Kind::AgentStopped => rules.see(Happening::AgentStopped(agent.unwrap_or_default())),
        _ if agent.is_some() => {}
        Kind::Prompt(prompt) => match session.runs.sender_of(prompt, now) {
            Sender::Agent => rules.see(Happening::Message(result_hash(&prompt.text))),
            Sender::Person => session.forget_own_loops(decision),
            _ => rules.see(Happening::Prompted),
        },
        Kind::Compacted => rules.see(Happening::Compacted),
        Kind::TurnEnded(turn) if turn.error.is_none() => rules.see(Happening::TurnEnded(turn)),
        _ => {}
    }
}

/// Opens or extends the incident of one rule for a whole session.
fn weigh_streak(
    session: &mut Session,
    streak: Streak,
    subject: Subject,
    event: &Event,
    context: &Context,
    decision: &mut Decision,
) {
    let cause = Cause::Loop(streak.shape.rule());
    let index = match session.incidents.iter().position(|open| open.entry.rule == cause) {
        Some(index) if session.incidents[index].extend(streak, subject) => index,
        Some(_) => return,
        None => {
            let summary = streak.shape.summary(
                &subject.call.map(ToString::to_string).unwrap_or_default(),
                streak.tally.count,
            );
            let mut entry = session.entry(None, cause, None, summary, context.now);
            entry.id = entry.id.then(cause.name()).then(session.runs.started.to_le_bytes());
            session.incidents.push(Incident::open(entry, streak, subject));
            session.incidents.len() - 1
        }
    };
    let incident = &mut session.incidents[index];
    let advice = streak.shape.advice;
    let parked = park::if_due(incident, streak, context.settings, decision);
    if incident.tell(advice, &[], parked, decision) && event.agent_id.is_some() && !parked {
        decision.parent.push(words::to_model(&incident.entry, advice));
    }
}
