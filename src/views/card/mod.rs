//! A recovery card's contents, as data.

mod narrow;
pub mod resolution;
mod transcript_facts;
mod work;

use std::path::PathBuf;

use serde::Serialize;

use self::resolution::{Resolution, draft, predates};
pub use self::transcript_facts::TranscriptFacts;
pub use self::work::Work;
use crate::engine::event::Task;
use crate::engine::phrase::Phrase;
use crate::engine::record::{Attempt, FileNumber, Finding, Impact, Record, Run, State, Title};
use crate::engine::text::{relative, shown};
use crate::engine::{Cause, Entry};
use crate::restart::git::{Git, GitState};

/// Room for a path and a few words from git.
const REASON_WIDTH: usize = 200;

/// What a card is made from. The store and a replayed transcript both give this.
pub struct CardInput {
    pub incident: Entry,
    /// The session's other incidents, the newest first.
    pub other_incidents: Vec<Entry>,
    pub record: Record,
    pub runs: Vec<Run>,
    pub facts: TranscriptFacts,
    pub folder: PathBuf,
}

#[derive(Debug, Serialize)]
pub struct Card {
    pub incident: Entry,
    /// The session's other incidents, the newest first.
    pub other_incidents: Vec<Entry>,
    pub transcript_found: bool,
    pub goal: Option<String>,
    /// The last of the work's requests, unless that is the goal.
    pub latest_request: Option<String>,
    #[serde(flatten)]
    pub work: Work,
    pub files_changed: Vec<String>,
    pub commits: Vec<String>,
    pub passing_checks: Vec<PassingCheck>,
    pub findings: Vec<FindingRow>,
    pub pairs: Vec<[Phrase; 2]>,
    pub attempts: Vec<AttemptRow>,
    /// The runs of a stuck schedule, or else the earlier attempts of this run, the earliest first.
    pub runs: Vec<EarlierRun>,
    pub git: Option<GitState>,
    /// Why there is no git state.
    pub git_unknown: Option<String>,
    pub open_tasks: Vec<Task>,
    pub waiting_agents: Vec<String>,
    pub resolution: Resolution,
}

#[derive(Debug, Serialize)]
pub struct PassingCheck {
    pub command: String,
    pub since_last_edit: bool,
}

#[derive(Debug, Serialize)]
pub struct FindingRow {
    pub command: String,
    pub folder: String,
    pub test: Option<String>,
    pub error: String,
    pub state: State,
    /// It failed before the work began, and is no part of the task.
    pub predates_work: bool,
    pub last_run_failed: bool,
    pub failed_fixes: u32,
    pub regressions: u32,
    pub edited: Vec<String>,
    pub broken_by: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct AttemptRow {
    pub edited: Vec<String>,
    pub fixed: Vec<Phrase>,
    pub broke: Vec<Phrase>,
    pub still_failing: Vec<Phrase>,
    pub changed: Vec<Phrase>,
    pub found: Vec<Phrase>,
    pub at: u32,
}

#[derive(Debug, Serialize)]
pub struct EarlierRun {
    pub session_id: String,
    /// When it started, in seconds since 1970.
    pub at: u64,
    pub calls: u32,
    /// Its latest edits and commands, other than checks.
    pub tried: Vec<String>,
    pub last_error: Option<String>,
}

impl CardInput {
    /// Takes out the latest incident, and prefers a loop to a tripwire, which a loop may have set
    /// off.
    pub fn take_main(incidents: &mut Vec<Entry>, wanted: Option<u64>) -> Option<Entry> {
        if let Some(id) = wanted {
            let index = incidents.iter().position(|entry| entry.id.number() == id)?;
            return Some(incidents.remove(index));
        }
        if incidents.is_empty() {
            return None;
        }
        let index = incidents.iter().position(|entry| !matches!(entry.rule, Cause::Tripwire(_)));
        Some(incidents.remove(index.unwrap_or(0)))
    }
}

impl Card {
    pub fn of(input: CardInput) -> Self {
        let CardInput { incident, other_incidents, ref record, runs, facts, folder } = input;
        let project = incident.project.as_str();
        let git = Git::open(&folder).and_then(|git| git.state());
        let passing = record.passing().map(|(check, since_last_edit)| PassingCheck {
            command: check.command.to_string(),
            since_last_edit,
        });
        let work = &facts.work;
        let findings =
            record.findings().filter_map(|finding| FindingRow::of(finding, record, work, project));
        let attempts =
            record.attempts.iter().map(|attempt| AttemptRow::of(attempt, record, project));
        let title = |finding| record.title(finding).phrase();
        Self {
            files_changed: record
                .files
                .all()
                .map(|file| relative(file, project).to_owned())
                .collect(),
            commits: record.commits.clone(),
            passing_checks: passing.collect(),
            findings: findings.collect(),
            pairs: record.pairs().into_iter().map(|(a, b)| [title(a), title(b)]).collect(),
            attempts: attempts.collect(),
            runs: runs.iter().map(EarlierRun::of).collect(),
            git_unknown: git.as_ref().err().map(|error| shown(&error.to_string(), REASON_WIDTH)),
            git: git.ok(),
            waiting_agents: facts.waiting_agents(),
            resolution: draft(&incident, record, work, project),
            transcript_found: facts.was_read,
            goal: work.requests.first().cloned(),
            latest_request: work.requests.iter().skip(1).next_back().cloned(),
            work: facts.work,
            open_tasks: facts.tasks,
            incident,
            other_incidents,
        }
    }
}

impl FindingRow {
    fn of(finding: &Finding, record: &Record, work: &Work, project: &str) -> Option<Self> {
        let check = record.check_of(finding)?;
        Some(Self {
            command: check.command.to_string(),
            folder: check.folder.clone(),
            test: finding.test.clone(),
            error: finding.error.clone(),
            state: record.state(finding),
            predates_work: predates(finding, record, work),
            last_run_failed: finding.failing,
            failed_fixes: finding.failed_fixes,
            regressions: finding.regressions,
            edited: paths(record, project, &finding.edited),
            broken_by: paths(record, project, &finding.broken_by),
        })
    }
}

impl EarlierRun {
    fn of(run: &Run) -> Self {
        Self {
            session_id: run.session_id.clone(),
            at: run.at,
            calls: run.calls,
            tried: run.tried().map(ToString::to_string).collect(),
            last_error: run.ended_on().map(|obstacle| obstacle.error.to_string()),
        }
    }
}

impl AttemptRow {
    fn of(attempt: &Attempt, record: &Record, project: &str) -> Self {
        let phrases = |impact| attempt.titles(impact).map(Title::phrase).collect();
        Self {
            edited: paths(record, project, &attempt.edited),
            fixed: phrases(Impact::Fixed),
            broke: phrases(Impact::Broke),
            still_failing: phrases(Impact::StillFailing),
            changed: phrases(Impact::Changed),
            found: phrases(Impact::Found),
            at: attempt.at,
        }
    }
}

fn paths(record: &Record, project: &str, files: &[FileNumber]) -> Vec<String> {
    record.files.paths(files).map(|file| relative(file, project).to_owned()).collect()
}
