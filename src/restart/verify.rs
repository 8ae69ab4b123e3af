//! Runs a recorded check again, outside the agent.

use std::path::Path;
use std::time::Duration;

use super::rerun;
use crate::engine::call::{Action, Call, Check, Hash, Request, Response, Skip};
use crate::engine::text::shown;
use crate::engine::units::show_duration;
use crate::host::{self, Host};
use crate::system;

/// The shell line to run for a check, and the folder to run it in.
pub struct Plan<'a> {
    line: &'a str,
    folder: String,
}

impl<'a> Plan<'a> {
    pub fn of(check: &'a Check, project: &str) -> Result<Self, Skip> {
        let line = rerun::approved(check)?;
        let folder = match check.folder.strip_prefix('~') {
            None => check.folder.clone(),
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                format!("{}{rest}", std::env::home_dir().ok_or(Skip::Folder)?.display())
            }
            Some(_) => return Err(Skip::Folder),
        };
        // A script above the project belongs to something else.
        let project = Path::new(project);
        if project != Path::new(&folder) && project.starts_with(&folder) {
            return Err(Skip::Above);
        }
        Ok(Self { line, folder })
    }

    /// Runs it once. The result is read as the hook would read it, so a script that prints a
    /// traceback and exits 0 has failed.
    pub fn run(&self, host: &dyn Host, timeout: Duration) -> Result<(), String> {
        let Self { line, folder } = self;
        let mut command = host.wiring().shell(line);
        command.current_dir(folder);
        let captured = system::capture(command, b"", timeout)
            .map_err(|error| shown(&format!("cannot start in {folder}: {error}"), 160))?;
        let status = captured
            .status
            .ok_or_else(|| format!("timed out after {}", show_duration(timeout.as_secs())))?;
        let output = &captured.output;
        let code = format!("Exit code {}", system::signals::exit_code(status));
        let response = if status.success() {
            Response::Succeeded { output, original: None }
        } else {
            Response::Failed { output, status: &code }
        };
        let call = Call::new(
            &Request {
                id: None,
                tool: "",
                action: Action::Shell(line),
                input: Hash::default(),
                summary: "",
                cwd: folder,
                agents: host::AGENTS,
            },
            &response,
        );
        call.failure().map_or(Ok(()), |failure| Err(failure.error.to_string()))
    }
}
