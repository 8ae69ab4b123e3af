//! Writes a `PAUSED` file.

use std::io::Write;

use anyhow::{Context, Result};

use crate::render::terminal::path;
use crate::restart::git::Git;
use crate::store::pause;
use crate::workspace::Workspace;

/// With `global` it pauses every project.
pub fn pause(reason: &str, global: bool, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let project = &workspace.project;
    let file = if global {
        workspace.store()?.config_dir.join(pause::NAME)
    } else {
        pause::free_place(project).context(
            "something else is named PAUSED in each place for the switch: move it, or use --global",
        )?
    };
    // A file that is there already may hold someone's note, or be tracked by git.
    let existing = workspace.switches().into_iter().find(|pause| pause.path == file);
    if let Some(pause) = existing.filter(|_| reason.is_empty() || Git::tracks(&file)) {
        return Ok(writeln!(out, "Already {}", pause.describe())?);
    }
    pause::write(&file, reason).with_context(|| format!("cannot write {}", file.display()))?;
    let (scope, flag) = if global {
        ("any project", " --global")
    } else if project.repository() == project.root {
        ("this project", "")
    } else {
        ("this worktree", "")
    };
    let file = path(&file);
    writeln!(out, "Wrote {file}. No tool can run in {scope} until `retry-breaker resume{flag}`.")?;
    Ok(())
}
