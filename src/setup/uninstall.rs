//! Takes the wiring out, and leaves the settings as they were before `install`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::files::{
    SettingsChoice, open, preview, remove_empty_folder, remove_slash_command, wired_layers,
};
use crate::engine::text::file_name;
use crate::host::Host;
use crate::host::bundle::Bundle;
use crate::host::launcher::{Author, Launcher};
use crate::host::wiring::{Folders, Layer, Startup};
use crate::render::terminal::path;
use crate::system::user_file::UserFile;
use crate::workspace::Workspace;

pub fn uninstall(
    target: &SettingsChoice,
    workspace: &Workspace,
    out: &mut dyn Write,
) -> Result<()> {
    let host = target.host;
    let wiring = host.wiring();
    let folders = workspace.folders();
    let wired = wired_layers(host, &folders);
    let is_wired = |layer| wired.iter().any(|(found, _)| *found == layer);
    // A plain `install` may have gone to the local file, so a plain `uninstall` follows it there.
    let layer = target.layer().unwrap_or(if !is_wired(Layer::Project) && is_wired(Layer::Local) {
        Layer::Local
    } else {
        Layer::Project
    });
    // A plain `install --statusline` leaves the status line, and no hook, in the local file.
    let commands = wiring.survey(&folders, &Startup::default()).commands;
    if layer == Layer::Project
        && is_wired(Layer::Local)
        && commands.iter().all(|hook| hook.layer != Layer::Local)
    {
        unwire(Layer::Local, target, workspace, out)?;
    }
    unwire(layer, target, workspace, out)?;
    if target.dry_run { Ok(()) } else { report_remains(host, &folders, out) }
}

fn unwire(
    layer: Layer,
    target: &SettingsChoice,
    workspace: &Workspace,
    out: &mut dyn Write,
) -> Result<()> {
    let host = target.host;
    let wiring = host.wiring();
    let folders = workspace.folders();
    let file = open(host, layer, &folders)?;
    let was_wired = wiring.is_wired(&file);
    let store = workspace.store.as_ref().ok();
    let before = store.and_then(|store| store.recall_install(&file.path)).unwrap_or_default();
    let text = wiring.unwire(&file, &before).with_context(|| file.left_alone())?;
    if !was_wired {
        writeln!(out, "Nothing to remove from {}", path(&file.path))?;
    } else if target.dry_run {
        return Ok(preview(&file, text.as_deref().unwrap_or_default(), out)?);
    } else {
        match &text {
            Some(text) => file.save(text)?,
            None => file.remove()?,
        }
        if let Some(store) = store {
            let _ = store.forget_install(&file.path);
        }
        writeln!(out, "Removed from {}", path(&file.path))?;
    }
    if !target.dry_run {
        let others = wired_layers(host, &folders);
        remove_slash_command(host, &file.path, &others)?;
        remove_band(host, &file, &others, out)?;
        if text.is_none() && was_wired {
            remove_empty_folder(&file.path);
            if let Some(folder) = wiring.needed_folder(&folders) {
                let _ = fs::remove_dir(folder);
            }
            // The file may lie one level below the client's own folder.
            let is_hidden = |folder: &&Path| file_name(&folder.to_string_lossy()).starts_with('.');
            if let Some(folder) = file.path.ancestors().nth(2).filter(is_hidden) {
                let _ = fs::remove_dir(folder);
            }
        }
    }
    Ok(())
}

/// Removes the band beside `file`, unless other wiring uses it too.
fn remove_band(
    host: &dyn Host,
    file: &UserFile,
    others: &[(Layer, PathBuf)],
    out: &mut dyn Write,
) -> Result<()> {
    let beside = |file: &Path| host.wiring().band(file, &Launcher::Path);
    let Some(band) = beside(&file.path).filter(Bundle::is_installed) else { return Ok(()) };
    if others.iter().filter_map(|(_, other)| beside(other)).all(|used| used.folder != band.folder) {
        band.remove()?;
        writeln!(out, "Removed the band from {}", path(&band.folder))?;
    }
    Ok(())
}

fn report_remains(host: &dyn Host, folders: &Folders, out: &mut dyn Write) -> Result<()> {
    for (layer, file) in wired_layers(host, folders) {
        let command = layer.command("uninstall", host.product());
        writeln!(out, "Still wired into {}: {command} removes that.", path(&file))?;
    }
    for hook in host.wiring().survey(folders, &Startup::default()).commands {
        if hook.launch.author == Author::Person {
            let settings = hook.layer.describe();
            writeln!(out, "A command of your own in {settings} still runs it, and was kept.")?;
        }
    }
    Ok(())
}
