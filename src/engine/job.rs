//! A job: the runs of one `run --name NAME`, or else of one prompt. Each is judged by itself.

use serde::{Deserialize, Serialize};

use super::call::Hash;
use super::decision::Decision;
use super::entry::Ending;
use super::guards::circuit::Circuit;
use super::record::Run;

const MAX_JOBS: usize = 50;
/// A job that has not run for this long is forgotten. A monthly one is still known.
const MAX_IDLE_SECONDS: u64 = 40 * 24 * 60 * 60;
const MAX_NAME_LENGTH: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    /// See [`Run::job`].
    pub key: Hash,
    pub name: Option<String>,
    /// When one of its runs last reported.
    pub active_at: u64,
    pub circuit: Circuit,
}

impl Job {
    /// A name is shown as it is, also in commands for the person to paste.
    pub fn parse_name(name: &str) -> Result<String, String> {
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_./:@".contains(letter);
        if !name.starts_with(char::is_alphanumeric)
            || !name.chars().all(is_plain)
            || name.chars().count() > MAX_NAME_LENGTH
        {
            return Err(format!(
                "a job's name is up to {MAX_NAME_LENGTH} letters, digits and `-_./:@`, and starts \
                 with a letter or a digit, as in `nightly-sync`"
            ));
        }
        Ok(name.to_owned())
    }
}

/// A project's jobs, the most recently active last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Jobs(Vec<Job>);

impl Jobs {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Job> {
        self.0.iter()
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Job> {
        self.0.iter_mut()
    }

    pub fn named(&self, name: &str) -> Option<&Job> {
        self.iter().find(|job| job.name.as_deref() == Some(name))
    }

    /// The job of a run, which becomes the most recently active.
    pub(super) fn enter(&mut self, run: &Run, now: u64, decision: &mut Decision) -> &mut Job {
        let key = run.job();
        let known = self.0.extract_if(.., |job| job.key == key).next();
        let job = known.unwrap_or_else(|| Job { key, name: run.name.clone(), ..Job::default() });
        self.make_room(now, decision);
        let index = self.0.len();
        self.0.push(Job { active_at: now, ..job });
        &mut self.0[index]
    }

    /// Healthy jobs go first, so that no flood of one-off prompts makes it forget a stuck one.
    fn make_room(&mut self, now: u64, decision: &mut Decision) {
        let is_gone = |job: &mut Job| now.saturating_sub(job.active_at) > MAX_IDLE_SECONDS;
        let mut forgotten: Vec<Job> = self.0.extract_if(.., is_gone).collect();
        if self.0.len() >= MAX_JOBS {
            let worth = |&index: &usize| {
                let Job { circuit, name, .. } = &self.0[index];
                (
                    circuit.incident().is_some(),
                    circuit.runs_alike() > 1,
                    name.is_some(),
                    circuit.runs_alike(),
                )
            };
            let least = (0..self.0.len()).min_by_key(worth).unwrap_or(0);
            forgotten.push(self.0.remove(least));
        }
        for mut job in forgotten {
            job.circuit.close(Ending::Lapsed, decision);
        }
    }
}
