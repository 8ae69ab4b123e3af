//! How hooks tell `retry-breaker run` what they see: one file for each run, a line for each event.
//! For a further attempt, `run` writes the first line itself: the handover.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Store, files};
use crate::engine::Handover;

/// Holds the run's id, in the environment that hooks inherit.
pub const RUN_VARIABLE: &str = "RETRY_BREAKER_RUN";
/// Holds what `run --name` calls the job.
pub const JOB_VARIABLE: &str = "RETRY_BREAKER_JOB";

/// The id of the `run` around this process. Gemini CLI passes an unset variable on as an empty one.
pub fn current_run() -> Option<String> {
    std::env::var(RUN_VARIABLE).ok().filter(|id| !id.is_empty())
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RunReport {
    pub session_id: String,
    pub pid: Option<u32>,
    /// Why the event was stopped, if it was.
    pub paused: Option<String>,
}

/// Removes its file when dropped.
pub struct RunFeed {
    path: PathBuf,
    file: File,
}

impl Store {
    fn run_file(&self, run: &str) -> PathBuf {
        self.state_dir.join("runs").join(files::name_for(run))
    }

    pub fn start_run(&self, run: &str, handover: Option<&Handover>) -> io::Result<RunFeed> {
        let path = self.run_file(run);
        let mut file =
            files::create(&path, files::options().read(true).write(true).truncate(true))?;
        file.write_all(&files::json_lines(handover)?)?;
        Ok(RunFeed { path, file })
    }

    pub fn handover(&self, run: &str) -> Option<Handover> {
        let file = files::options().read(true).open(self.run_file(run)).ok()?;
        let mut lines = BufReader::new(file).lines().map_while(Result::ok);
        serde_json::from_str(&lines.find(|line| !line.is_empty())?).ok()
    }

    /// Does nothing once the run is over.
    pub fn report_to_run(&self, run: &str, report: &RunReport) -> io::Result<()> {
        match files::options().append(true).open(self.run_file(run)) {
            Err(error) if files::is_absent(&error) => Ok(()),
            opened => files::append(&opened?, &files::json_lines([report])?).map(drop),
        }
    }
}

impl RunFeed {
    /// What has been reported since the last call.
    pub fn news(&self) -> Vec<RunReport> {
        files::parse_lines(&files::read_rest(&self.file).unwrap_or_default()).collect()
    }
}

impl Drop for RunFeed {
    fn drop(&mut self) {
        let _ = files::remove(&self.path);
    }
}
