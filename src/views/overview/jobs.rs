//! What `check` reports, which with `--since` is the health of each job that ran in that time.

use serde::Serialize;

use super::health::{Assessment, Health};
use crate::engine::call::Hash;
use crate::engine::record::Run;
use crate::engine::{ProjectHistory, Session, Settings};
use crate::store::Store;

/// All that `check` prints.
#[derive(Serialize)]
pub struct CheckReport {
    #[serde(flatten)]
    pub assessment: Assessment,
    /// Those of the session that was judged, unless jobs were.
    pub host: Option<String>,
    pub session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs: Option<Vec<JobAssessment>>,
}

#[derive(Default, Serialize)]
pub struct JobAssessment {
    #[serde(skip)]
    key: Option<Hash>,
    pub name: Option<String>,
    /// False for the sessions in which a person typed, which are listed as if they were one job.
    pub unattended: bool,
    /// Those that were started, and those that were not.
    pub runs: usize,
    pub refused: usize,
    #[serde(flatten)]
    pub assessment: Assessment,
    /// The latest of its sessions with that exit code.
    pub session_id: Option<String>,
}

/// `sessions` come with the most recently active first, and `start` is in seconds since 1970.
pub fn since(
    start: u64,
    sessions: &[Session],
    history: &ProjectHistory,
    store: &Store,
    settings: &Settings,
) -> Vec<JobAssessment> {
    let mut jobs = Vec::new();
    let refusals: Vec<_> = history.refusals.iter().filter(|it| it.at >= start).collect();
    for refusal in &refusals {
        let job = job_of(&mut jobs, Some(refusal.job), &refusal.name);
        job.refused += 1;
        job.assessment.add(Health::Refused, refusal.reason.clone());
    }
    for session in sessions.iter().rev().filter(|session| session.active_at >= start) {
        let was_refused = refusals.iter().any(|refusal| refusal.session_id == session.id);
        // A run of several attempts is judged by its last one, unless that left this one parked.
        let was_tried_again =
            sessions.iter().any(|later| later.runs.earlier_attempts.contains(&session.id));
        let is_superseded = was_tried_again && store.parked(&session.id).is_none();
        if is_superseded || (was_refused && session.spending.calls.total == 0) {
            continue;
        }
        let key = session.job.as_deref().map(Run::job_named).or(session.runs.last_job);
        let job = job_of(&mut jobs, key, &session.job);
        let own = of_session(session, store, settings);
        job.runs += usize::from(!was_tried_again);
        if job.assessment.add(own.health, own.reason) || job.session_id.is_none() {
            job.session_id = Some(session.id.clone());
        }
    }
    for stored in history.jobs.iter().filter(|job| job.active_at >= start) {
        if let Some(stuck) = stored.circuit.incident() {
            let job = job_of(&mut jobs, Some(stored.key), &stored.name);
            job.assessment.add_stuck_runs(stuck.as_streak(), settings);
        }
    }
    jobs
}

/// Judges a session as of its last activity. By the morning, a loop in which it ended would have
/// gone idle.
fn of_session(session: &Session, store: &Store, settings: &Settings) -> Assessment {
    let mut assessment = Assessment::default();
    assessment.add_session(session, settings, session.active_at);
    if let Some(error) = session.api_error.as_ref().filter(|_| session.runs.last_job.is_some()) {
        assessment.add(Health::ApiError, format!("the model's API ended a run with {error}"));
    }
    if let Some(parked) = store.parked(&session.id) {
        assessment.add_pause(&parked);
    }
    assessment
}

fn job_of<'a>(
    jobs: &'a mut Vec<JobAssessment>,
    key: Option<Hash>,
    name: &Option<String>,
) -> &'a mut JobAssessment {
    let index = jobs.iter().position(|job| job.key == key).unwrap_or_else(|| {
        let unattended = key.is_some();
        jobs.push(JobAssessment {
            key,
            name: name.clone(),
            unattended,
            ..JobAssessment::default()
        });
        jobs.len() - 1
    });
    &mut jobs[index]
}
