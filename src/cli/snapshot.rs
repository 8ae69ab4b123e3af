//! `snapshot`: saves the working tree, so that people can revert freely.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use crate::render;
use crate::render::terminal::complain;
use crate::restart::git::Git;
use crate::restart::snapshot;
use crate::views::card::Card;
use crate::workspace::Workspace;

pub fn run(workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let git = Git::open(&workspace.project.start).context("a snapshot needs a git repository")?;
    let snapshot = snapshot::take(&git, workspace.now)?;
    Ok(render::snapshot::write(out, &snapshot)?)
}

/// Ends a card's prompt. A fresh start changes no file, so it goes ahead without a snapshot too.
pub fn for_prompt(card: &Card, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let project = &card.incident.project;
    let folder = if *project == workspace.project.name() {
        &workspace.project.root
    } else {
        Path::new(project)
    };
    match Git::open(folder).and_then(|git| snapshot::take(&git, workspace.now)) {
        Ok(snapshot) => {
            for file in &snapshot.contents.withheld {
                complain(&render::snapshot::withheld(file));
            }
            writeln!(
                out,
                "\nThe earlier attempt's uncommitted changes are still in the working tree, and saved. \
             Read their diff with: `{}`",
                snapshot.diff
            )?;
        }
        Err(error) => complain(&format!("no snapshot was taken: {error:#}")),
    }
    Ok(())
}
