//! What a snapshot holds, what it does not, and how to get it back.

use std::io::{self, Write};
use std::path::Path;

use super::terminal::path;
use crate::engine::text::counted;
use crate::restart::snapshot::Snapshot;

/// A filter such as Git LFS can cover thousands of files.
const MAX_NAMED: usize = 5;

pub fn withheld(file: &Path) -> String {
    format!(
        "{} is not in the snapshot, as it may hold a secret that git was never given.",
        path(file)
    )
}

pub fn write(out: &mut dyn Write, snapshot: &Snapshot) -> io::Result<()> {
    let Snapshot { reference, commit, contents, .. } = snapshot;
    writeln!(out, "Saved {} as {reference} ({commit}).", counted(snapshot.files(), "file"))?;
    for nested in &contents.nested {
        let nested = path(nested);
        writeln!(out, "The files in {nested} are not in it, as that is a repository of its own.")?;
    }
    for file in &contents.withheld {
        writeln!(out, "{}", withheld(file))?;
    }
    if !contents.withheld.is_empty() {
        writeln!(out, "Keep a copy of what is left out before you revert or run `git clean`.")?;
    }
    for (filter, files) in &contents.filtered {
        let mut names: Vec<String> = files.iter().take(MAX_NAMED).map(|file| path(file)).collect();
        if files.len() > MAX_NAMED {
            names.push(format!("and {} more", files.len() - MAX_NAMED));
        }
        writeln!(out, "Saved through git's filter {filter:?}: {}", names.join(", "))?;
    }
    if snapshot.may_convert {
        writeln!(
            out,
            "Git before 2.41 applies .gitattributes on the way back. \
             For a file's exact bytes: git cat-file blob {reference}:PATH"
        )?;
    }
    writeln!(
        out,
        "To get the saved files back, in place of any later changes:\n  {}",
        snapshot.restore
    )
}
