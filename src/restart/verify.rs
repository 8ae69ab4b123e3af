//! Runs a recorded check again, outside the agent.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::rerun::{self, paths};
use crate::engine::call::{Action, Call, Check, Hash, Request, Response, Skip};
use crate::engine::text::shown;
use crate::engine::units::show_duration;
use crate::host::{self, Host};
use crate::system;

/// The shell line to run for a check, and the folder to run it in.
pub struct Plan<'a> {
    line: &'a str,
    folder: PathBuf,
    /// The checkout that the folder lies in. The line names no path outside it.
    pub checkout: PathBuf,
}

impl<'a> Plan<'a> {
    /// `checkouts` are the roots of the project and of its worktrees.
    pub fn of(check: &'a Check, checkouts: &[PathBuf]) -> Result<Self, Skip> {
        let line = rerun::approved(check)?;
        let folder = paths::locate(Path::new(""), &check.folder);
        let checkout = checkouts
            .iter()
            .filter_map(|checkout| checkout.canonicalize().ok())
            .filter(|checkout| folder.starts_with(checkout))
            .max_by_key(|checkout| checkout.components().count())
            .ok_or(Skip::Above)?;
        let typed_folder = Path::new(&check.folder);
        Skip::Above.unless(paths::stays_inside(line, typed_folder, &checkout))?;
        // On Windows a resolved path has a prefix that shells do not take.
        let folder = if typed_folder.is_absolute() { typed_folder.to_owned() } else { folder };
        Ok(Self { line, folder, checkout })
    }

    /// Runs it once. The result is read as the hook would read it, so a script that prints a
    /// traceback and exits 0 has failed.
    pub fn run(&self, host: &dyn Host, timeout: Duration) -> Result<(), String> {
        let line = self.line;
        let folder = &*self.folder.to_string_lossy();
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
                place: Hash::default(),
                cwd: folder,
                agents: host::AGENTS,
            },
            &response,
        );
        call.failure().map_or(Ok(()), |failure| Err(failure.error.to_string()))
    }
}
