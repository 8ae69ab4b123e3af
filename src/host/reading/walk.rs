//! Lists the files that may be transcripts.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The `.jsonl` files at any depth below a folder, in order.
pub fn files_below(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = files_in_any_form(folder)?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "jsonl"));
    Ok(files)
}

/// Those, and the `.json` files, which is what an export is.
pub fn files_in_any_form(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut files = Vec::new();
    for entry in entries {
        if entry.file_type()?.is_dir() {
            files.extend(files_in_any_form(&entry.path())?);
        } else if entry
            .path()
            .extension()
            .is_some_and(|ending| ending == "jsonl" || ending == "json")
        {
            files.push(entry.path());
        }
    }
    Ok(files)
}
