//! The settings files that `install` and `uninstall` change, and the files that go with them.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::engine::text::safe;
use crate::exit::Misuse;
use crate::host::Host;
use crate::host::wiring::{Companion, Folders, Layer};
use crate::render::terminal::{GREEN, RED, path};
use crate::system::user_file::UserFile;

/// Which settings to change.
pub struct Target {
    pub host: &'static dyn Host,
    /// `None` leaves the choice between the project's shared and local settings to the command.
    pub layer: Option<Layer>,
    pub dry_run: bool,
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

/// Removes the files that came with the wiring in `file`. Those that other wiring needs are kept,
/// and so are those that the person has changed.
pub fn remove_companions(
    host: &dyn Host,
    file: &UserFile,
    others: &[(Layer, PathBuf)],
) -> Result<()> {
    let wiring = host.wiring();
    let needed: Vec<Companion> =
        others.iter().flat_map(|(_, other)| wiring.companions(other)).collect();
    for companion in wiring.companions(&file.path) {
        let Companion { path, text, .. } = &companion;
        if needed.iter().all(|other| other.path != *path)
            && (holds(path, text) || is_outdated(path))
        {
            fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
            remove_empty_folder(path);
        }
    }
    Ok(())
}

/// Whether it is a companion as an earlier release wrote it, which nobody has edited.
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
