//! A recovery card's contents, as data. `report` renders them.

mod narrow;
pub mod resolution;
pub mod runs;
pub mod story;

use std::path::Path;

use serde::Serialize;

use self::resolution::{Resolution, draft};
use self::runs::RunRow;
use self::story::Story;
use crate::engine::Entry;
use crate::engine::event::Task;
use crate::engine::record::phrase::Phrase;
use crate::engine::record::{Attempt, FileNumber, Finding, Record, State, Title};
use crate::engine::text::{relative, shown};
use crate::restart::git::{Git, GitState};

/// Room for a path and a few words from git.
const REASON_WIDTH: usize = 200;

#[derive(Debug, Serialize)]
pub struct Card {
    pub incident: Entry,
    /// The session's other incidents, the newest first.
    pub other_incidents: Vec<Entry>,
    pub transcript_found: bool,
    pub goal: Option<String>,
    pub latest_request: Option<String>,
    pub files_changed: Vec<String>,
    pub commits: Vec<String>,
    pub passing_checks: Vec<PassingCheck>,
    pub findings: Vec<FindingRow>,
    pub pairs: Vec<[Phrase; 2]>,
    pub attempts: Vec<AttemptRow>,
    /// For `stuck-runs`, the first first.
    pub runs: Vec<RunRow>,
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

impl Card {
    /// `story` is `None` when the transcript is gone.
    pub fn new(
        incident: Entry,
        other_incidents: Vec<Entry>,
        record: &Record,
        story: Option<Story>,
        folder: &Path,
    ) -> Self {
        let project = incident.project.as_str();
        let git = Git::open(folder).and_then(|git| git.state());
        let transcript_found = story.is_some();
        let story = story.unwrap_or_default();
        let passing = record.passing().map(|(check, since_last_edit)| PassingCheck {
            command: check.command.to_string(),
            since_last_edit,
        });
        let findings =
            record.findings().filter_map(|finding| FindingRow::of(finding, record, project));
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
            runs: Vec::new(),
            git_unknown: git.as_ref().err().map(|error| shown(&error.to_string(), REASON_WIDTH)),
            git: git.ok(),
            waiting_agents: story.waiting_on(
                incident.agent_id.as_deref(),
                crate::host::stored(&incident.host).agent_name(),
            ),
            resolution: draft(&incident, record, project),
            transcript_found,
            goal: story.goal,
            latest_request: story.latest_request,
            open_tasks: story.tasks,
            incident,
            other_incidents,
        }
    }
}

impl FindingRow {
    fn of(finding: &Finding, record: &Record, project: &str) -> Option<Self> {
        let check = record.check_of(finding)?;
        Some(Self {
            command: check.command.to_string(),
            folder: check.folder.clone(),
            test: finding.test.clone(),
            error: finding.error.clone(),
            state: record.state(finding),
            last_run_failed: finding.failing,
            failed_fixes: finding.failed_fixes,
            regressions: finding.regressions,
            edited: paths(record, project, &finding.edited),
            broken_by: paths(record, project, &finding.broken_by),
        })
    }
}

impl AttemptRow {
    fn of(attempt: &Attempt, record: &Record, project: &str) -> Self {
        let phrases = |titles: &[Title]| titles.iter().map(Title::phrase).collect();
        Self {
            edited: paths(record, project, &attempt.edited),
            fixed: phrases(&attempt.fixed),
            broke: phrases(&attempt.broke),
            still_failing: phrases(&attempt.still_failing),
            changed: phrases(&attempt.changed),
            found: phrases(&attempt.found),
            at: attempt.at,
        }
    }
}

fn paths(record: &Record, project: &str, files: &[FileNumber]) -> Vec<String> {
    record.files.paths(files).map(|file| relative(file, project).to_owned()).collect()
}
