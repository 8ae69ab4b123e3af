//! `install` and `uninstall`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::output::{GREEN, RED, path};
use super::place::Place;
use crate::call::text::safe;
use crate::claude::settings::edit::{self, Before};
use crate::claude::settings::wiring::{Launcher, PROGRAM, SLASH_COMMAND};
use crate::claude::settings::{self, Layer};
use crate::json_file::{Dialect, JsonFile};

#[derive(clap::Args)]
pub struct Args {
    /// Use .claude/settings.local.json, which is not shared through git
    #[arg(long, conflicts_with = "user")]
    local: bool,
    /// Use the user's settings, for all projects
    #[arg(long)]
    user: bool,
    /// Show the change without making it
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct InstallArgs {
    #[command(flatten)]
    target: Args,
    /// Also show loops in the status line, above any status line that you have
    #[arg(long)]
    statusline: bool,
}

impl Args {
    fn layer(&self) -> Option<Layer> {
        self.user.then_some(Layer::User).or(self.local.then_some(Layer::Local))
    }
}

fn settings_file(layer: Layer, place: &Place) -> Result<PathBuf> {
    layer.file(&place.project.settings_folder()).context("there is no home folder: set HOME or CLAUDE_CONFIG_DIR")
}

fn command_file(settings: &Path) -> PathBuf {
    settings.with_file_name("commands").join("retry-breaker.md")
}

/// This binary as PATH finds it, which outlasts upgrades that move the file behind a link.
fn on_path(own: &Path) -> Option<PathBuf> {
    which::which(PROGRAM).ok().filter(|found| fs::canonicalize(found).ok() == fs::canonicalize(own).ok())
}

pub fn install(args: &InstallArgs, place: &Place, out: &mut dyn Write) -> Result<()> {
    let own = std::env::current_exe().context("cannot tell where this binary is")?;
    let found = on_path(&own);
    let layer = args.target.layer().unwrap_or(if found.is_some() { Layer::Project } else { Layer::Local });
    if args.target.layer().is_none() && found.is_none() {
        writeln!(
            out,
            "This binary is not on PATH, so its own path goes into settings.local.json instead of the shared settings.json."
        )?;
    }
    let launcher = if layer == Layer::Project {
        Launcher::Path
    } else {
        Launcher::Absolute(found.unwrap_or(own).to_string_lossy().into_owned())
    };
    let file = JsonFile::open(&settings_file(layer, place)?, Dialect::Strict)?;
    edit::wire(&file, &launcher)?;
    if args.statusline {
        edit::wire_status_line(&file, &launcher, layer != Layer::User);
    }
    let (text, command) = (file.text(), command_file(&file.path));
    let changed = file.original.as_ref() != Some(&text);
    if args.target.dry_run {
        preview(&file, &text, out)?;
        return Ok(if command.exists() { Ok(()) } else { writeln!(out, "Would create {}", path(&command)) }?);
    }
    let was_wired = settings::survey(&place.project.settings_folder()).wired;
    if changed {
        file.save(&text)?;
    }
    // Without this note `uninstall` still works, but cannot tell an empty file from none.
    if let (Ok(store), false) = (&place.store, was_wired.iter().any(|wired| wired.layer == layer)) {
        let _ = store.note_install(&file.path, &Before::of(&file));
    }
    if !command.exists() {
        let written =
            command.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&command, SLASH_COMMAND));
        written.with_context(|| format!("cannot write {}", command.display()))?;
    }
    writeln!(out, "{} {}", if changed { "Wired into" } else { "Already wired into" }, path(&file.path))?;
    if let Some(other) = was_wired.iter().find(|wired| wired.layer != layer) {
        writeln!(
            out,
            "It is also wired into {}. Each call counts once, but the hook runs twice: `retry-breaker uninstall{}` ends that.",
            path(&settings_file(other.layer, place)?),
            other.layer.flag()
        )?;
    }
    Ok(writeln!(out, "New Claude Code sessions will use it. `retry-breaker doctor` checks the wiring.")?)
}

pub fn uninstall(args: &Args, place: &Place, out: &mut dyn Write) -> Result<()> {
    let folder = place.project.settings_folder();
    let wired = |layer| settings::survey(&folder).wired.iter().any(|wired| wired.layer == layer);
    // A plain `install` may have gone to the local file, so a plain `uninstall` follows it there.
    let layer = args.layer().unwrap_or(if !wired(Layer::Project) && wired(Layer::Local) {
        Layer::Local
    } else {
        Layer::Project
    });
    let file = JsonFile::open(&settings_file(layer, place)?, Dialect::Strict)?;
    let (untouched, store) = (file.text(), place.store.as_ref().ok());
    let text = edit::unwire(&file, &store.and_then(|store| store.recall_install(&file.path)).unwrap_or_default());
    if file.text() == untouched {
        writeln!(out, "Nothing to remove from {}", path(&file.path))?;
    } else if args.dry_run {
        return Ok(preview(&file, text.as_deref().unwrap_or_default(), out)?);
    } else {
        match text {
            Some(text) => file.save(&text)?,
            None => fs::remove_file(fs::canonicalize(&file.path)?)
                .with_context(|| format!("cannot remove {}", file.path.display()))?,
        }
        let _ = store.map(|store| store.forget_install(&file.path));
        writeln!(out, "Removed from {}", path(&file.path))?;
    }
    let remaining: Vec<Layer> = Layer::ALL.into_iter().filter(|layer| wired(*layer)).collect();
    let command = command_file(&file.path);
    let needed = remaining.iter().any(|other| (*other == Layer::User) == (layer == Layer::User));
    if !args.dry_run
        && !needed
        && fs::read_to_string(&command).is_ok_and(|text| text.replace('\r', "") == SLASH_COMMAND)
    {
        fs::remove_file(&command).with_context(|| format!("cannot remove {}", command.display()))?;
        // This fails, as it should, if the folder holds anything else.
        let _ = command.parent().map(fs::remove_dir);
    }
    for other in remaining {
        writeln!(
            out,
            "Still wired into {}: `retry-breaker uninstall{}` removes that.",
            path(&settings_file(other, place)?),
            other.flag()
        )?;
    }
    Ok(())
}

/// Prints the lines that differ. The others are left out, since settings can hold secrets.
fn preview(file: &JsonFile, text: &str, out: &mut dyn Write) -> std::io::Result<()> {
    let original = file.original.as_deref().unwrap_or_default();
    writeln!(out, "{} {}", if original == text { "Would not change" } else { "Would change" }, path(&file.path))?;
    for line in diff::lines(&original.replace('\r', ""), &text.replace('\r', "")) {
        match line {
            diff::Result::Left(old) => writeln!(out, "{RED}- {}{RED:#}", safe(old))?,
            diff::Result::Right(new) => writeln!(out, "{GREEN}+ {}{GREEN:#}", safe(new))?,
            diff::Result::Both(..) => {}
        }
    }
    Ok(())
}
