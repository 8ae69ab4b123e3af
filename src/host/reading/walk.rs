//! Lists the files that may be transcripts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::left_out::LeftOut;

/// These hold very many files, and no transcripts.
const SKIPPED_FOLDERS: &[&str] = &[".git", "node_modules"];

/// Finds each file once, by however many names or links it is reached.
#[derive(Default)]
pub struct Walk {
    /// Without links.
    seen: HashSet<PathBuf>,
}

impl Walk {
    /// Whether the file has not been met yet.
    pub fn is_new(&mut self, file: &Path) -> bool {
        self.seen.insert(file.canonicalize().unwrap_or_else(|_| file.to_owned()))
    }

    /// The files at any depth below a folder, in order. What cannot be listed is left out alone.
    pub fn files_below(&mut self, folder: &Path, left_out: &mut LeftOut) -> Vec<PathBuf> {
        let mut files = Vec::new();
        if let Err(error) = self.add_files(folder, &mut files, left_out) {
            left_out.add(folder.display(), error);
        }
        files
    }

    fn add_files(
        &mut self,
        folder: &Path,
        files: &mut Vec<PathBuf>,
        left_out: &mut LeftOut,
    ) -> io::Result<()> {
        let real = folder.canonicalize()?;
        if !self.seen.insert(real.clone()) {
            return Ok(());
        }
        let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            let path = entry.path();
            let kind = entry.file_type()?;
            if kind.is_file() {
                if self.seen.insert(real.join(entry.file_name())) {
                    files.push(path);
                }
            } else if path.is_file() {
                if self.is_new(&path) {
                    files.push(path);
                }
            } else if !path.is_dir() {
                left_out.add(path.display(), "neither a file nor a folder that can be reached");
            } else if !SKIPPED_FOLDERS.iter().any(|name| path.ends_with(name)) {
                files.extend(self.files_below(&path, left_out));
            }
        }
        Ok(())
    }
}

/// What lies in a folder, if that can be listed. The empty path is the working folder.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let listed = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    listed.map(|entry| folder.join(entry.file_name()))
}

/// A folder and the folders at any depth below it. Links are not followed.
pub fn folders_below(folder: PathBuf) -> Vec<PathBuf> {
    let listed = fs::read_dir(&folder).into_iter().flatten().flatten();
    let inner = listed.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders = vec![folder];
    folders.extend(inner.flat_map(|entry| folders_below(entry.path())));
    folders
}
