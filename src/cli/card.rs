//! `card` and `snapshot`, which save what a fresh start needs.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::playback::play_all;
use crate::control::card::Search;
use crate::render;
use crate::render::terminal::{complain, json_line};
use crate::restart::git::Git;
use crate::restart::snapshot;
use crate::views::card::Card;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// A session's id, or its start [default: that of this project's latest incident]
    session: Option<String>,
    /// Make the card from this transcript
    #[arg(long, value_name = "FILE", conflicts_with = "session")]
    transcript: Option<PathBuf>,
    /// The incident with this id, as `report` gives it [default: the session's latest]
    #[arg(long, value_name = "ID")]
    incident: Option<u64>,
    /// Print only the goal, the findings and the next action, as a prompt for a fresh session
    #[arg(long, conflicts_with = "json")]
    prompt: bool,
    /// With --prompt: first take a snapshot, and say in the prompt where its diff can be read
    #[arg(long, requires = "prompt")]
    snapshot: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let play = &|recordings: &[_], past: &mut _| {
        play_all(recordings, &workspace.config().sound()?.settings, workspace, past)
    };
    let search = Search { workspace, wanted: args.incident, play };
    let found = match &args.transcript {
        Some(file) => search.in_file(file)?,
        None => search.in_session(args.session.as_deref())?,
    };
    if let (None, Some(id)) = (&found, args.incident) {
        bail!(
            "no incident there has the id {id}: `retry-breaker report` gives each loop's command"
        );
    }
    let scope =
        if args.session.is_some() || args.transcript.is_some() { "session" } else { "project" };
    match found.map(Card::of) {
        Some(card) if args.json => json_line(out, &card)?,
        Some(card) if args.prompt => {
            write!(out, "{}", render::prompt::render(&card)?)?;
            if args.snapshot {
                add_snapshot(&card, workspace, out)?;
            }
        }
        Some(card) => write!(out, "{}", render::card::render(&card)?)?,
        None if args.json => json_line(out, &serde_json::json!({"incident": null}))?,
        // Anything on stdout would become a new session's task.
        None if args.prompt => bail!("no incident in this {scope}, so there is no prompt to give"),
        None => writeln!(out, "There is no incident in this {scope}.")?,
    }
    Ok(())
}

pub fn snapshot(workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let git = Git::open(&workspace.project.start).context("a snapshot needs a git repository")?;
    let snapshot = snapshot::take(&git, workspace.now)?;
    Ok(render::snapshot::write(out, &snapshot)?)
}

/// Ends a card's prompt. A fresh start changes no file, so it goes ahead without a snapshot too.
fn add_snapshot(card: &Card, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let folder = workspace.project.folder_of(&card.incident.project);
    match Git::open(folder).and_then(|git| snapshot::take(&git, workspace.now)) {
        Ok(snapshot) => {
            for file in &snapshot.contents.withheld {
                complain(&render::snapshot::withheld(file));
            }
            writeln!(
                out,
                "\nThe earlier attempt's uncommitted changes are still in the working tree, and \
                 saved. Read their diff with: `{}`",
                snapshot.diff
            )?;
        }
        Err(error) => complain(&format!("no snapshot was taken: {error:#}")),
    }
    Ok(())
}
