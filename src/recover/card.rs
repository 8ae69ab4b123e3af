//! A recovery card's contents.

use std::path::Path;

use serde::Serialize;

use super::git::{Git, GitState};
use super::ledger::{Attempt, Ledger, State};
use super::resolution::{Resolution, draft};
use super::story::Story;
use crate::breaker::Entry;
use crate::host::claude::tasks::Task;
use crate::text::{relative, shown};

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
    pub pairs: Vec<[String; 2]>,
    pub attempts: Vec<Attempt>,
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

impl Card {
    /// `story` is `None` when the transcript is gone.
    pub fn new(
        incident: Entry,
        other_incidents: Vec<Entry>,
        ledger: &Ledger,
        story: Option<Story>,
        folder: &Path,
    ) -> Self {
        let project = incident.project.clone();
        let short = |files: &[String]| {
            files.iter().map(|file| relative(file, &project).to_owned()).collect()
        };
        let git = Git::open(folder).and_then(|git| git.state());
        let (transcript_found, story) = (story.is_some(), story.unwrap_or_default());
        let findings = ledger.findings().map(|finding| FindingRow {
            command: finding.check.command.to_string(),
            folder: finding.check.folder.clone(),
            test: finding.test.clone(),
            error: finding.error.clone(),
            state: ledger.state(finding),
            last_run_failed: finding.failing,
            failed_fixes: finding.failed_fixes,
            regressions: finding.regressions,
            edited: short(&finding.edited),
            broken_by: short(&finding.broken_by),
        });
        let attempts = ledger.attempts.iter().cloned().map(|mut attempt| {
            attempt.edited = short(&attempt.edited);
            attempt
        });
        Self {
            files_changed: ledger.files().map(|file| relative(file, &project).to_owned()).collect(),
            commits: ledger.commits.clone(),
            passing_checks: ledger
                .passing()
                .map(|(check, since_last_edit)| PassingCheck {
                    command: check.command.to_string(),
                    since_last_edit,
                })
                .collect(),
            findings: findings.collect(),
            pairs: ledger.pairs().iter().map(|(a, b)| [ledger.title(a), ledger.title(b)]).collect(),
            attempts: attempts.collect(),
            git_unknown: git.as_ref().err().map(|error| shown(&error.to_string(), 200)),
            git: git.ok(),
            waiting_agents: story.waiting_on(incident.agent_id.as_deref()),
            resolution: draft(&incident, ledger, &project),
            transcript_found,
            goal: story.goal,
            latest_request: story.latest_request,
            open_tasks: story.tasks,
            incident,
            other_incidents,
        }
    }
}
