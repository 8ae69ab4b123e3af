//! What is kept on disk: config, locked state, the logs and `PAUSED` files.

mod branch;
pub mod config;
mod edits;
mod files;
mod git_files;
mod history;
mod installs;
mod logs;
mod migrate;
pub mod pause;
mod project;
mod prune;
mod quota;
mod removed;
mod runs;
mod session;
mod versioned;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

pub use history::HistoryStore;
pub use logs::HookError;
pub use migrate::FIRST_SLASH_COMMAND;
pub use project::Project;
pub use removed::project_of_removed;
pub use runs::{JOB_VARIABLE, RUN_VARIABLE, RunFeed, RunReport, current_run};
pub use session::SessionStore;

use crate::system::{env_path, home_dir};

const PROBE_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Store {
    pub config_dir: PathBuf,
    pub state_dir: PathBuf,
}

impl Store {
    pub fn locate() -> Result<Self> {
        if let Some(home) = env_path("RETRY_BREAKER_HOME") {
            return Ok(Self { config_dir: home.clone(), state_dir: home });
        }
        // Without HOME, `directories` would ask the password database, and write where nobody
        // pointed it.
        let folders =
            home_dir().and_then(|_| directories::ProjectDirs::from("", "", "retry-breaker"));
        let folders = folders
            .context("there is no home folder to keep state in: set HOME or RETRY_BREAKER_HOME")?;
        Ok(Self {
            config_dir: folders.config_dir().to_owned(),
            state_dir: folders.state_dir().unwrap_or(folders.data_local_dir()).to_owned(),
        })
    }

    /// The folder for `verify`'s copies of working trees. Those that were left behind for over a
    /// week are removed.
    pub fn backups(&self) -> Result<PathBuf> {
        let folder = self.state_dir.join("backups");
        files::create_folder(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        self.prune_backups();
        Ok(folder)
    }

    /// Proves that state can be written and locked.
    pub fn probe(&self) -> Result<()> {
        let path = self.state_dir.join("sessions").join(format!(".probe-{}", std::process::id()));
        files::replace(&path, b"probe").context("cannot write there")?;
        let locked = files::lock(&path, PROBE_PATIENCE).map(drop);
        files::remove(&path).context("cannot write there")?;
        locked.context("cannot lock files there")
    }
}
