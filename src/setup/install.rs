//! Writes the wiring, and says what else the person should know about it.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::binary::Binary;
use super::files::{
    SettingsChoice, is_outdated, open, preview, remove_slash_command, wired_layers,
};
use crate::engine::text::safe;
use crate::exit::Misuse;
use crate::host::bundle::Bundle;
use crate::host::launcher::Launcher;
use crate::host::original_file::OriginalFile;
use crate::host::wiring::{Folders, Installation, Layer, Startup, Version};
use crate::host::{self, Host};
use crate::render::terminal::path;
use crate::system::user_file::UserFile;
use crate::workspace::Workspace;

#[derive(Clone, Copy, clap::Args)]
pub struct Extras {
    /// Also show loops in the status line, above any status line that you have
    #[arg(long = "statusline")]
    status_line: bool,
    /// Also show loops above the prompt, with buttons
    #[arg(long)]
    band: bool,
}

pub fn install(
    target: &SettingsChoice,
    extras: Extras,
    workspace: &Workspace,
    out: &mut dyn Write,
) -> Result<()> {
    let host = target.host;
    let wiring = host.wiring();
    if extras.status_line && host.id() != host::WITH_STATUS_LINE.id() {
        bail!(Misuse(format!("{} has no status line: leave out --statusline", host.name())));
    }
    let folders = workspace.folders();
    let (layer, launcher) = choose(target, &folders, out)?;
    let file = open(host, layer, &folders)?;
    let version = Version::installed(host.product());
    let request = Installation {
        folders: &folders,
        layer,
        launcher,
        version,
        status_line: extras.status_line,
    };
    let text = wiring.wire(&file, &request).with_context(|| file.left_alone())?;
    let local = wiring.wire_locally(&file, &request)?;
    let band = wanted_band(host, extras, &file.path, &request.launcher)?;
    let slash_command = wiring
        .slash_command(&file.path)
        .filter(|(place, _)| band.is_none() && (!place.exists() || is_outdated(place)));
    if target.dry_run {
        preview(&file, &text, out)?;
        if let Some((file, text)) = &local {
            preview(file, text, out)?;
        }
        if let Some((place, _)) = slash_command {
            writeln!(out, "Would create {}", path(&place))?;
        }
        if let Some(band) = &band {
            writeln!(out, "Would lay down the band in {}", path(&band.folder))?;
        }
        return Ok(());
    }
    let changed = save(host, &file, &text, workspace)?;
    if let Some(folder) = wiring.needed_folder(&folders).filter(|_| layer == Layer::Project) {
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    if let Some((place, text)) = slash_command {
        UserFile::open(&place)?.save(&text)?;
        writeln!(out, "Added the /retry-breaker command as {}", path(&place))?;
    }
    if let Some(band) = &band {
        if band.write()? {
            writeln!(out, "Put the band in {}", path(&band.folder))?;
        }
        // The band replaces the slash command's file. But teammates do not get a local band, so
        // the file stays if the shared wiring uses it.
        let mut others = wired_layers(host, &folders);
        others.retain(|(other, _)| layer == Layer::Local && *other == Layer::Project);
        remove_slash_command(host, &file.path, &others)?;
    }
    let verb = if changed { "Wired into" } else { "Already wired into" };
    let with = if extras.status_line && local.is_none() { ", with the status line" } else { "" };
    writeln!(out, "{verb} {}{with}", path(&file.path))?;
    if let Some((file, text)) = &local {
        save(host, file, text, workspace)?;
        writeln!(
            out,
            "The status line is in {}, since a shared one would hide a teammate's own.",
            path(&file.path)
        )?;
    }
    advise(host, &request, &file.path, out)
}

/// Says whether the file changed.
fn save(host: &dyn Host, file: &UserFile, text: &str, workspace: &Workspace) -> Result<bool> {
    if file.text.as_deref() == Some(text) {
        return Ok(false);
    }
    file.save(text)?;
    // Without this note `uninstall` still works, but cannot tell an empty file from none.
    if let Ok(store) = &workspace.store
        && !host.wiring().is_wired(file)
    {
        let _ = store.note_install(&file.path, &OriginalFile::of(file.text.as_deref()));
    }
    Ok(true)
}

/// The band that was asked for, or that is there already and is kept up to date.
fn wanted_band(
    host: &dyn Host,
    extras: Extras,
    file: &Path,
    launcher: &Launcher,
) -> Result<Option<Bundle>> {
    match host.wiring().band(file, launcher) {
        Some(band) if extras.band || band.is_installed() => {
            band.check_folder_is_free().map(|()| Some(band))
        }
        None if extras.band => {
            bail!(Misuse(format!("{} has no band: leave out --band", host.name())))
        }
        _ => Ok(None),
    }
}

/// The file to wire, and how it names the binary.
fn choose(
    target: &SettingsChoice,
    folders: &Folders,
    out: &mut dyn Write,
) -> Result<(Layer, Launcher)> {
    let binary = Binary::at_stable_path(target.dry_run, out)?;
    match target.layer() {
        None if binary.is_on_path => return Ok((Layer::Project, Launcher::Path)),
        None if target.host.wiring().file(Layer::Local, folders).is_none() => bail!(
            "this binary is not on PATH, and its own path does not belong in a shared file: add \
             its folder to PATH, or run {}",
            Layer::User.command("install", target.host.product())
        ),
        None => writeln!(
            out,
            "This binary is not on PATH, so its own path goes into the local settings instead of \
             the shared ones."
        )?,
        Some(_) => {}
    }
    Ok((
        target.layer().unwrap_or(Layer::Local),
        Launcher::Absolute(binary.path.to_string_lossy().into_owned()),
    ))
}

/// Says what else bears on the wiring just made.
fn advise(host: &dyn Host, request: &Installation, file: &Path, out: &mut dyn Write) -> Result<()> {
    let runs_twice = host.wiring().survey(request.folders, &Startup::default()).commands.len() > 1;
    for (layer, other) in wired_layers(host, request.folders) {
        if runs_twice && other != file {
            writeln!(
                out,
                "It is also wired into {}. Each call counts once, but the hook runs twice: {} \
                 ends that.",
                path(&other),
                layer.command("uninstall", host.product())
            )?;
        }
    }
    for advice in host.wiring().advice(request) {
        writeln!(out, "{}", safe(&advice))?;
    }
    writeln!(out, "`retry-breaker doctor` checks the wiring.")?;
    if !host.product().is_default {
        return Ok(());
    }
    for &other in host::ALL.iter().filter(|other| other.id() != host.id()) {
        if which::which(other.id()).is_ok() && wired_layers(other, request.folders).is_empty() {
            let command = Layer::Project.command("install", other.product());
            writeln!(out, "{} is installed too: {command} wires it.", other.name())?;
        }
    }
    Ok(())
}
