//! A verdict for each job that ran in some time, as `check --since` reports it.

use super::verdict::{Health, Verdict};
use crate::engine::call::Hash;
use crate::engine::record::Run;
use crate::engine::{ProjectHistory, Session, Settings};
use crate::store::Store;

/// The sessions in which a person typed stand together, as if they were a job.
#[derive(Default)]
pub struct JobVerdict {
    key: Option<Hash>,
    pub name: Option<String>,
    /// Those that were started, and those that were not.
    pub runs: usize,
    pub refused: usize,
    pub verdict: Verdict,
    /// The latest of its sessions with the verdict's code.
    pub session_id: Option<String>,
}

impl JobVerdict {
    pub fn is_a_job(&self) -> bool {
        self.key.is_some()
    }
}

/// `sessions` come with the most recently active first, and `start` is in seconds since 1970.
pub fn since(
    start: u64,
    sessions: &[Session],
    history: &ProjectHistory,
    store: &Store,
    settings: &Settings,
) -> Vec<JobVerdict> {
    let mut jobs = Vec::new();
    let refusals: Vec<_> = history.refusals.iter().filter(|it| it.at >= start).collect();
    for refusal in &refusals {
        let job = job_of(&mut jobs, Some(refusal.job), &refusal.name);
        job.refused += 1;
        job.verdict.add(Health::Refused, refusal.reason.clone());
    }
    for session in sessions.iter().rev().filter(|session| session.active_at >= start) {
        let was_refused = refusals.iter().any(|refusal| refusal.session_id == session.id);
        // A run of several attempts is as its last one left it.
        let was_tried_again =
            sessions.iter().any(|later| later.runs.earlier_attempts.contains(&session.id));
        if was_tried_again || (was_refused && session.spending.calls.total == 0) {
            continue;
        }
        let key = session.job.as_deref().map(Run::job_named).or(session.runs.last_job);
        let job = job_of(&mut jobs, key, &session.job);
        let own = of_session(session, store, settings);
        job.runs += 1;
        if job.verdict.add(own.health, own.reason) || job.session_id.is_none() {
            job.session_id = Some(session.id.clone());
        }
    }
    for stored in history.jobs.iter().filter(|job| job.active_at >= start) {
        if let Some(stuck) = stored.circuit.incident() {
            let job = job_of(&mut jobs, Some(stored.key), &stored.name);
            job.verdict.add_stuck_runs(stuck.as_streak(), settings);
        }
    }
    jobs
}

/// As it was left: by the morning, a loop in which it ended would no longer count as live.
fn of_session(session: &Session, store: &Store, settings: &Settings) -> Verdict {
    let mut verdict = Verdict::default();
    verdict.add_session(session, settings, session.active_at);
    if let Some(error) = session.api_error.as_ref().filter(|_| session.runs.last_job.is_some()) {
        verdict.add(Health::ApiError, format!("the model's API ended a run with {error}"));
    }
    if let Some(parked) = store.parked(&session.id) {
        verdict.add_pause(&parked);
    }
    verdict
}

fn job_of<'a>(
    jobs: &'a mut Vec<JobVerdict>,
    key: Option<Hash>,
    name: &Option<String>,
) -> &'a mut JobVerdict {
    let index = jobs.iter().position(|job| job.key == key).unwrap_or_else(|| {
        jobs.push(JobVerdict { key, name: name.clone(), ..JobVerdict::default() });
        jobs.len() - 1
    });
    &mut jobs[index]
}
