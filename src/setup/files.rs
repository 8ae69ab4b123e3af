//! The settings files that `install` and `uninstall` change, and the files that go with them.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::engine::text::safe;
use crate::exit::Misuse;
use crate::host::wiring::{Folders, Layer};
use crate::host::{self, Host};
use crate::render::terminal::{GREEN, RED, path};
use crate::system::user_file::UserFile;

#[derive(clap::Args)]
pub struct SettingsChoice {
    /// The client whose settings to change
    #[arg(
        long,
        value_name = "NAME",
        default_value = host::DEFAULT.id(),
        value_parser = PossibleValuesParser::new(host::ALL.iter().map(|host| host.id()))
            .map(|id| host::stored(&id)),
    )]
    pub host: &'static dyn Host,
    /// Use the project's local settings, which are not shared through git
    #[arg(long, conflicts_with = "user")]
    local: bool,
    /// Use the user's settings, for all projects
    #[arg(long)]
    user: bool,
    /// Show the change without making it
    #[arg(long)]
    pub dry_run: bool,
}

impl SettingsChoice {
    /// `None` leaves the choice between the project's shared and local settings to the command.
    pub fn layer(&self) -> Option<Layer> {
        match (self.user, self.local) {
            (true, _) => Some(Layer::User),
            (_, true) => Some(Layer::Local),
            _ => None,
        }
    }
}

pub fn open(host: &dyn Host, layer: Layer, folders: &Folders) -> Result<UserFile> {
    match (host.wiring().file(layer, folders), layer) {
        (Some(file), _) => UserFile::open(&file),
        (None, Layer::User) => bail!("there is no home folder: set HOME"),
        (None, _) => bail!(Misuse(format!("{} has no such settings: try --user", host.name()))),
    }
}

/// The layers that hold any of the wiring, each with its file.
pub fn wired_layers(host: &dyn Host, folders: &Folders) -> Vec<(Layer, PathBuf)> {
    let wired = |layer| {
        let file = open(host, layer, folders).ok().filter(|file| host.wiring().is_wired(file))?;
        Some((layer, file.path))
    };
    Layer::ALL.into_iter().filter_map(wired).collect()
}

/// Removes the slash command that came with the wiring in `file`, unless the wiring in one of the
/// `others` uses it too, or the person has changed it.
pub fn remove_slash_command(
    host: &dyn Host,
    file: &Path,
    others: &[(Layer, PathBuf)],
) -> Result<()> {
    let Some((path, text)) = host.wiring().slash_command(file) else { return Ok(()) };
    let mut in_use = others.iter().filter_map(|(_, other)| host.wiring().slash_command(other));
    if in_use.all(|(used, _)| used != path) && (holds(&path, &text) || is_outdated(&path)) {
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        remove_empty_folder(&path);
    }
    Ok(())
}

/// Whether it is the slash command as an earlier release wrote it, which nobody has edited.
pub fn is_outdated(path: &Path) -> bool {
    holds(path, crate::store::FIRST_SLASH_COMMAND)
}

fn holds(path: &Path, text: &str) -> bool {
    fs::read_to_string(path).is_ok_and(|found| found.replace('\r', "") == text)
}

/// Removes the folder that held the file, unless something else is in it.
pub fn remove_empty_folder(removed_file: &Path) {
    if let Some(folder) = removed_file.parent() {
        let _ = fs::remove_dir(folder);
    }
}

/// Prints the lines that differ. The others are left out, since settings can hold secrets.
pub fn preview(file: &UserFile, text: &str, out: &mut dyn Write) -> std::io::Result<()> {
    let original = file.text.as_deref().unwrap_or_default();
    let verb = if original == text { "Would not change" } else { "Would change" };
    writeln!(out, "{verb} {}", path(&file.path))?;
    for line in diff::lines(&original.replace('\r', ""), &text.replace('\r', "")) {
        match line {
            diff::Result::Left(old) => writeln!(out, "{RED}- {}{RED:#}", safe(old))?,
            diff::Result::Right(new) => writeln!(out, "{GREEN}+ {}{GREEN:#}", safe(new))?,
            diff::Result::Both(..) => {}
        }
    }
    Ok(())
}
