//! `install` and `uninstall`.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::output::{GREEN, RED, path};
use super::place::Place;
use crate::host::claude::settings::edit::{self, Before};
use crate::host::claude::settings::wiring::{Launcher, PROGRAM, slash_command};
use crate::host::claude::settings::{self, Layer};
use crate::json_file::{Dialect, JsonFile};
use crate::text::safe;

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
    layer
        .file(&place.project.settings_folder())
        .context("there is no home folder: set HOME or CLAUDE_CONFIG_DIR")
}

fn command_file(settings: &Path) -> PathBuf {
    settings.with_file_name("commands").join("retry-breaker.md")
}

/// This binary as PATH finds it, which outlasts upgrades that move the file behind a link.
fn on_path(own: &Path) -> Option<PathBuf> {
    which::which(PROGRAM)
        .ok()
        .filter(|found| fs::canonicalize(found).ok() == fs::canonicalize(own).ok())
}

pub fn install(args: &InstallArgs, place: &Place, out: &mut dyn Write) -> Result<()> {
    let (layer, launcher) = choose(&args.target, out)?;
    let file = JsonFile::open(&settings_file(layer, place)?, Dialect::Strict)?;
    let mut wired = edit::wire(&file.text(), &launcher);
    if args.statusline {
        let alone = settings::inherited_status_line(&place.project.settings_folder()).is_none();
        wired = wired
            .and_then(|text| edit::wire_status_line(&text, &launcher, layer != Layer::User, alone));
    }
    let text = wired.with_context(|| format!("{} was left as it is", file.path.display()))?;
    let command = command_file(&file.path);
    if args.target.dry_run {
        preview(&file, &text, out)?;
        return Ok(if command.exists() {
            Ok(())
        } else {
            writeln!(out, "Would create {}", path(&command))
        }?);
    }
    let changed = file.original.as_ref() != Some(&text);
    if changed {
        file.save(&text)?;
    }
    // Without this note `uninstall` still works, but cannot tell an empty file from none.
    if let (Ok(store), false) = (&place.store, edit::is_wired(&file.text())) {
        let _ = store.note_install(&file.path, &Before::of(file.original.as_deref()));
    }
    if !command.exists() {
        let written = command
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&command, slash_command()));
        written.with_context(|| format!("cannot write {}", command.display()))?;
        writeln!(out, "Added the /retry-breaker command as {}", path(&command))?;
    }
    writeln!(
        out,
        "{} {}{}",
        if changed { "Wired into" } else { "Already wired into" },
        path(&file.path),
        if args.statusline { ", with the status line" } else { "" }
    )?;
    advise(&file.path, place, out)
}

/// The file to wire, and how it names the binary.
fn choose(args: &Args, out: &mut dyn Write) -> Result<(Layer, Launcher)> {
    let own = std::env::current_exe().context("cannot tell where this binary is")?;
    let found = on_path(&own);
    match (args.layer(), &found) {
        (None, Some(_)) => return Ok((Layer::Project, Launcher::Path)),
        // The wiring is known by this name, so under another it could never be found again.
        (_, None) if own.file_name() != Some(format!("{PROGRAM}{EXE_SUFFIX}").as_ref()) => {
            bail!("rename {} to {PROGRAM}{EXE_SUFFIX}, then install it", own.display())
        }
        (None, None) => writeln!(
            out,
            "This binary is not on PATH, so its own path goes into settings.local.json instead of the shared settings.json."
        )?,
        (Some(_), _) => {}
    }
    Ok((
        args.layer().unwrap_or(Layer::Local),
        Launcher::Absolute(found.unwrap_or(own).to_string_lossy().into_owned()),
    ))
}

/// Says what else in the settings bears on the wiring just made.
fn advise(wired_into: &Path, place: &Place, out: &mut dyn Write) -> Result<()> {
    let folder = place.project.settings_folder();
    let survey = settings::survey(&folder);
    if let Some(file) = &survey.disabled_by {
        return Ok(writeln!(
            out,
            "It will not run until disableAllHooks is removed from {}.",
            path(file)
        )?);
    }
    let own = survey
        .wired
        .iter()
        .find(|wired| settings_file(wired.layer, place).is_ok_and(|file| file == wired_into));
    if let Some(other) = own.and_then(|own| {
        survey.wired.iter().find(|wired| wired.hook["command"] != own.hook["command"])
    }) {
        writeln!(
            out,
            "It is also wired into {}. Each call counts once, but the hook runs twice: `retry-breaker uninstall{}` ends that.",
            path(&settings_file(other.layer, place)?),
            other.layer.flag()
        )?;
    }
    let sessions = match survey.only_when_started_in(&folder, &place.project.start) {
        Some(home) => format!("Claude Code sessions started in {}", path(home)),
        None => "New Claude Code sessions".to_owned(),
    };
    Ok(writeln!(out, "{sessions} will use it. `retry-breaker doctor` checks the wiring.")?)
}

pub fn uninstall(args: &Args, place: &Place, out: &mut dyn Write) -> Result<()> {
    let wired = |layer| {
        let opened =
            settings_file(layer, place).and_then(|file| JsonFile::open(&file, Dialect::Strict));
        opened.is_ok_and(|file| edit::is_wired(&file.text()))
    };
    // A plain `install` may have gone to the local file, so a plain `uninstall` follows it there.
    let layer = args.layer().unwrap_or(if !wired(Layer::Project) && wired(Layer::Local) {
        Layer::Local
    } else {
        Layer::Project
    });
    let file = JsonFile::open(&settings_file(layer, place)?, Dialect::Strict)?;
    let store = place.store.as_ref().ok();
    let text = edit::unwire(
        &file.text(),
        &store.and_then(|store| store.recall_install(&file.path)).unwrap_or_default(),
    );
    if !wired(layer) {
        writeln!(out, "Nothing to remove from {}", path(&file.path))?;
    } else if args.dry_run {
        return Ok(preview(&file, text.as_deref().unwrap_or_default(), out)?);
    } else {
        match &text {
            Some(text) => file.save(text)?,
            None => fs::remove_file(fs::canonicalize(&file.path)?)
                .with_context(|| format!("cannot remove {}", file.path.display()))?,
        }
        let _ = store.map(|store| store.forget_install(&file.path));
        writeln!(out, "Removed from {}", path(&file.path))?;
    }
    let remaining: Vec<Layer> = Layer::ALL.into_iter().filter(|layer| wired(*layer)).collect();
    let command = command_file(&file.path);
    let needed = remaining
        .iter()
        .any(|other| settings_file(*other, place).is_ok_and(|file| command_file(&file) == command));
    if !args.dry_run
        && !needed
        && fs::read_to_string(&command).is_ok_and(|text| text.replace('\r', "") == slash_command())
    {
        fs::remove_file(&command)
            .with_context(|| format!("cannot remove {}", command.display()))?;
        // This fails, as it should, for a folder that holds anything else.
        let _ = command
            .ancestors()
            .skip(1)
            .take(if text.is_none() { 2 } else { 1 })
            .try_for_each(fs::remove_dir);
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
    writeln!(
        out,
        "{} {}",
        if original == text { "Would not change" } else { "Would change" },
        path(&file.path)
    )?;
    for line in diff::lines(&original.replace('\r', ""), &text.replace('\r', "")) {
        match line {
            diff::Result::Left(old) => writeln!(out, "{RED}- {}{RED:#}", safe(old))?,
            diff::Result::Right(new) => writeln!(out, "{GREEN}+ {}{GREEN:#}", safe(new))?,
            diff::Result::Both(..) => {}
        }
    }
    Ok(())
}
