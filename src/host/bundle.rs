//! A folder of the binary's own among a client's settings, written and removed as a whole.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::system::user_file::UserFile;

pub struct Bundle {
    pub folder: PathBuf,
    /// The file by which the folder is known to be the binary's.
    pub marker: &'static str,
    /// Each file with its text, or with none if this install must not have it.
    pub files: Vec<(&'static str, Option<String>)>,
    /// Files and folders that the client adds.
    pub generated: &'static [&'static str],
}

impl Bundle {
    pub fn is_installed(&self) -> bool {
        self.folder.join(self.marker).is_file()
    }

    /// Refuses a folder of that name that holds someone else's files.
    pub fn check_folder_is_free(&self) -> Result<()> {
        let is_taken = fs::read_dir(&self.folder).is_ok_and(|mut entries| entries.next().is_some());
        ensure!(
            self.is_installed() || !(is_taken || self.folder.is_file()),
            "{} is in the way: move it, or leave out --band",
            self.folder.display()
        );
        Ok(())
    }

    /// Says whether that changed anything.
    pub fn write(&self) -> Result<bool> {
        let mut changed = false;
        for (name, text) in &self.files {
            let file = UserFile::open(&self.folder.join(name))?;
            // Git may have changed the line endings.
            if file.text.as_deref().map(unix_lines) == text.as_deref().map(unix_lines) {
                continue;
            }
            match text {
                Some(text) => file.save(text)?,
                None => file.remove()?,
            }
            changed = true;
        }
        Ok(changed)
    }

    /// Keeps any file that the person has added, and removes the folders that are left empty, up
    /// to the one that holds this.
    pub fn remove(&self) -> Result<()> {
        let names = self.files.iter().map(|(name, _)| name).chain(self.generated);
        for path in names.map(|name| self.folder.join(name)) {
            let removed =
                if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
            // It is no error that a file was gone already.
            if path.exists() {
                removed.with_context(|| format!("cannot remove {}", path.display()))?;
            }
            let outermost = self.folder.parent().unwrap_or(&self.folder);
            for folder in path.ancestors().skip(1).take_while(|up| up.starts_with(outermost)) {
                let _ = fs::remove_dir(folder);
            }
        }
        Ok(())
    }
}

fn unix_lines(text: &str) -> String {
    text.replace('\r', "")
}
