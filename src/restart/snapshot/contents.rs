//! Decides what goes into a snapshot, and in what form.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::import::{Content, Mode, TreeEntry, native, quoted};
use super::secrets::{has_new_secret, is_named_like_a_secret};
use crate::restart::git::Git;

#[derive(Default)]
pub struct Contents {
    pub entries: Vec<TreeEntry>,
    /// Submodules and other nested repositories, whose contents are theirs to keep.
    pub nested: Vec<PathBuf>,
    /// Files that may hold a secret which git was never given. Of a tracked one the snapshot has
    /// the index's version, and of an untracked one nothing.
    pub withheld: Vec<PathBuf>,
    /// The files that went through each clean filter.
    pub filtered: BTreeMap<String, Vec<PathBuf>>,
}

/// A file as git's index has it.
struct Indexed {
    mode: Mode,
    object: String,
    /// Git was told not to look at it, by `--skip-worktree` or `--assume-unchanged`.
    is_hidden: bool,
    /// Outside a sparse checkout, this is set and the file is absent.
    skips_worktree: bool,
}

type Index<'a> = BTreeMap<&'a [u8], Indexed>;

/// What git believes of the file system, from `core.fileMode` and `core.symlinks`.
struct FileSystem {
    has_executable_bit: bool,
    has_links: bool,
}

impl FileSystem {
    fn of(git: &Git) -> Self {
        let is_on = |key| !git.text(&["config", "--bool", key]).is_ok_and(|value| value == "false");
        Self { has_executable_bit: is_on("core.fileMode"), has_links: is_on("core.symlinks") }
    }

    /// The mode that `git add` would store.
    fn mode(&self, on_disk: Mode, indexed: Option<Mode>) -> Mode {
        match indexed {
            _ if !on_disk.is_file() => on_disk,
            Some(Mode::Link) if !self.has_links => Mode::Link,
            _ if self.has_executable_bit => on_disk,
            Some(Mode::Program) => Mode::Program,
            _ => Mode::File,
        }
    }
}

fn read_index(listing: &[u8]) -> Index<'_> {
    let read = |row| {
        let (described, path) = <[u8]>::split_at(row, memchr::memchr(b'\t', row)?);
        let described = String::from_utf8_lossy(described);
        let [tag, mode, object, ..] = described.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let skips_worktree = tag.eq_ignore_ascii_case("s");
        let is_hidden = skips_worktree || tag == tag.to_ascii_lowercase();
        let mode = Mode::named(mode)?;
        Some((&path[1..], Indexed { mode, object: object.to_owned(), is_hidden, skips_worktree }))
    };
    fields(listing).filter_map(read).collect()
}

impl Contents {
    pub fn of(git: &Git) -> Result<Self> {
        let mut contents = Self::default();
        let file_system = FileSystem::of(git);
        let listing = git.bytes(&["ls-files", "-z", "--stage", "-v"])?;
        let index = read_index(&listing);
        for (path, indexed) in &index {
            let file = native(path);
            let is_absent = || git.root.join(&file).symlink_metadata().is_err();
            let keeps_indexed =
                indexed.mode == Mode::Submodule || (indexed.skips_worktree && is_absent());
            let is_hidden_secret =
                indexed.is_hidden && is_named_like_a_secret(&file) && !keeps_indexed;
            if keeps_indexed || is_hidden_secret {
                contents.add(path, indexed.mode, Content::Indexed(indexed.object.clone()));
            }
            if is_hidden_secret {
                contents.withheld.push(file);
            } else {
                contents.add_from_disk(&git.root, path, |mode| {
                    file_system.mode(mode, Some(indexed.mode))
                })?;
            }
        }
        let untracked = git.bytes(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        for path in fields(&untracked) {
            if is_named_like_a_secret(&native(path)) {
                contents.withheld.push(native(path));
            } else {
                contents.add_from_disk(&git.root, path, |mode| file_system.mode(mode, None))?;
            }
        }
        contents.entries.sort_by(|a, b| a.path.cmp(&b.path));
        contents.apply_filters(git)?;
        contents.withhold_by_contents(git, &index)?;
        Ok(contents)
    }

    /// A filtered file is not judged, since its filter may be what encrypts it.
    fn withhold_by_contents(&mut self, git: &Git, index: &Index) -> Result<()> {
        let modified = git.bytes(&["ls-files", "-z", "--modified"])?;
        let modified: BTreeSet<&[u8]> = fields(&modified).collect();
        for mut entry in std::mem::take(&mut self.entries) {
            let indexed = index.get(&entry.path[..]);
            let may_differ =
                indexed.is_none_or(|it| it.is_hidden || modified.contains(&entry.path[..]));
            let known = || {
                let blob = indexed.and_then(|it| git.bytes(&["cat-file", "blob", &it.object]).ok());
                blob.unwrap_or_default()
            };
            let file = native(&entry.path);
            if may_differ && entry.is_file_on_disk() && has_new_secret(&git.root.join(&file), known)
            {
                self.withheld.push(file);
                let Some(indexed) = indexed else { continue };
                entry.mode = indexed.mode;
                entry.content = Content::Indexed(indexed.object.clone());
            }
            self.entries.push(entry);
        }
        Ok(())
    }

    fn add(&mut self, path: &[u8], mode: Mode, content: Content) {
        self.entries.push(TreeEntry { path: path.to_owned(), mode, content });
    }

    fn add_from_disk(
        &mut self,
        root: &Path,
        path: &[u8],
        stored_mode: impl Fn(Mode) -> Mode,
    ) -> Result<()> {
        let relative = native(path);
        // The index may still list what was in a folder that is now a link.
        let mut folders = relative.ancestors().skip(1).filter(|folder| *folder != Path::new(""));
        if folders.any(|folder| root.join(folder).is_symlink()) {
            return Ok(());
        }
        let file = root.join(&relative);
        let found = match fs::symlink_metadata(&file) {
            Err(gone) if matches!(gone.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(());
            }
            found => found.with_context(|| format!("cannot read {}", file.display()))?,
        };
        if let Some(mode) = Mode::of(&found) {
            self.add(path, stored_mode(mode), Content::OnDisk);
        } else if file.join(".git").exists() {
            self.nested.push(relative);
        }
        Ok(())
    }

    /// A clean filter may be what encrypts a file, so such a file is stored as `git add` would.
    fn apply_filters(&mut self, git: &Git) -> Result<()> {
        let files: Vec<usize> =
            (0..self.entries.len()).filter(|&at| self.entries[at].is_file_on_disk()).collect();
        let paths: Vec<&[u8]> = files.iter().map(|&at| &self.entries[at].path[..]).collect();
        let answer = git.bytes_from(&["check-attr", "-z", "--stdin", "filter"], &paths.join(&0))?;
        // Each answer is a path, the attribute's name and its value.
        let values = answer.split(|&b| b == 0).skip(2).step_by(3);
        let mut by_filter: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (at, value) in files.into_iter().zip(values) {
            by_filter.entry(String::from_utf8_lossy(value).into_owned()).or_default().push(at);
        }
        for (filter, files) in by_filter {
            let is_set = |key| git.text(&["config", &format!("filter.{filter}.{key}")]).is_ok();
            if is_set("clean") || is_set("process") {
                self.store_through(git, &filter, &files).with_context(|| {
                    format!("nothing was saved, as git's filter \"{filter}\" failed")
                })?;
            }
        }
        Ok(())
    }

    fn store_through(&mut self, git: &Git, filter: &str, files: &[usize]) -> Result<()> {
        let paths: String = files.iter().map(|&at| quoted(&self.entries[at].path) + "\n").collect();
        // Otherwise git stores the file in the clear when its filter fails.
        let required = format!("filter.{filter}.required=true");
        let store = ["-c", &required, "hash-object", "-w", "--stdin-paths"];
        let objects = String::from_utf8(git.bytes_from(&store, paths.as_bytes())?)?;
        for (&at, object) in files.iter().zip(objects.lines()) {
            let entry = &mut self.entries[at];
            entry.content = Content::Filtered(object.to_owned());
            self.filtered.entry(filter.to_owned()).or_default().push(native(&entry.path));
        }
        Ok(())
    }
}

fn fields(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|&b| b == 0).filter(|field| !field.is_empty())
}
