//! Where Claude Code's settings files lie.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::host::claude::product::config_dir;
use crate::host::wiring::Folders;
use crate::system::json_file::{Dialect, JsonFile};
use crate::system::user_file::UserFile;

pub const FOLDER: &str = ".claude";
pub const SHARED_FILE: &str = "settings.json";
pub const LOCAL_FILE: &str = "settings.local.json";

pub fn user_file() -> Option<PathBuf> {
    Some(config_dir()?.join(SHARED_FILE))
}

/// The folder in which the person most likely starts the client: the nearest that has settings.
pub fn launch_folder(folders: &Folders) -> &Path {
    let mut inside =
        folders.start.ancestors().take_while(|folder| folder.starts_with(&folders.root));
    inside.find(|folder| folder.join(FOLDER).is_dir()).unwrap_or(&folders.root)
}

pub fn read(path: &Path) -> Result<Value> {
    let file = JsonFile::read(&UserFile::open(path)?, Dialect::Strict);
    Ok(file.with_context(|| path.display().to_string())?.value)
}
