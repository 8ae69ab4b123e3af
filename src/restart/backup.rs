//! A private copy of a working tree, which shows what a check changed and can undo that.
//!
//! A snapshot would not do: it needs a repository, and it leaves out files such as `.env`.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::git::Git;
use super::snapshot::{is_named_like_a_secret, native};
use crate::engine::text::listed;

/// A larger file is watched, but not copied: a data set would make every `verify` take minutes.
const MAX_COPIED_BYTES: u64 = 100_000_000;
/// Tools' own caches and build folders. Nothing in them is watched, unless git tracks it.
const TOOL_FOLDERS: &[&str] = &[
    ".git", "node_modules", "target", "build", "_build", "dist", "obj", "coverage", "htmlcov",
    "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".cache", ".tox",
    ".venv", "venv", ".gradle", ".next", ".turbo", ".build", ".dart_tool", ".zig-cache",
    ".coverage", ".eslintcache",
];
/// In the backup's folder: the copies, and the names of those to put back.
const FILES: &str = "files";
const LIST: &str = "changed";

pub struct Backup {
    root: PathBuf,
    folder: TempDir,
    /// By their paths from the root.
    stamps: BTreeMap<PathBuf, Stamp>,
}

/// What a check did to files that were there before it.
pub struct Damage {
    pub files: Vec<PathBuf>,
    /// Those of them that were too large to copy.
    pub not_copied: Vec<PathBuf>,
    /// The shell line that puts the others back.
    pub restore: String,
}

/// A file whose stamp is the same has not been touched.
#[derive(PartialEq)]
struct Stamp {
    size: u64,
    permissions: fs::Permissions,
    modified: Option<SystemTime>,
    /// Unlike `modified`, no program can set this back.
    #[cfg(unix)]
    changed: (i64, i64),
}

impl Stamp {
    /// `None` for what is missing, and for a folder, a socket or the like.
    fn of(file: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let is_content = |found: &Metadata| found.is_file() || found.is_symlink();
        let found = file.symlink_metadata().ok().filter(is_content)?;
        Some(Self {
            size: found.len(),
            permissions: found.permissions(),
            modified: found.modified().ok(),
            #[cfg(unix)]
            changed: (found.ctime(), found.ctime_nsec()),
        })
    }
}

impl Backup {
    /// Copies the work under `root` into a new folder in `backups`, which only its owner can enter.
    pub fn take(root: &Path, backups: &Path) -> Result<Self> {
        let folder = tempfile::tempdir_in(backups)
            .with_context(|| format!("cannot write to {}", backups.display()))?;
        let mut stamps = BTreeMap::new();
        for path in work_in(root, backups) {
            let file = root.join(&path);
            let Some(stamp) = Stamp::of(&file) else { continue };
            if stamp.size <= MAX_COPIED_BYTES {
                match copy(&file, &folder.path().join(FILES).join(&path)) {
                    // What we may not read, such as a container's volume, a check cannot rewrite.
                    Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {}
                    copied => copied.with_context(|| format!("cannot copy {}", file.display()))?,
                }
            }
            stamps.insert(path, stamp);
        }
        Ok(Self { root: root.to_owned(), folder, stamps })
    }

    pub fn new_files(&self) -> Vec<PathBuf> {
        let backups = self.folder.path().parent().unwrap_or(self.folder.path());
        let mut files = work_in(&self.root, backups);
        files.retain(|path| {
            !self.stamps.contains_key(path) && Stamp::of(&self.root.join(path)).is_some()
        });
        files
    }

    /// `None` if every file is as it was. Otherwise the copies of the changed files are kept.
    pub fn damage(&mut self) -> Result<Option<Damage>> {
        let copies = self.folder.path().join(FILES);
        let is_intact = |path: &Path, before: &Stamp| {
            let file = self.root.join(path);
            Stamp::of(&file).is_some_and(|now| {
                now == *before
                    || (now.permissions == before.permissions && is_same(&file, &copies.join(path)))
            })
        };
        let (intact, changed): (Vec<_>, Vec<_>) =
            self.stamps.iter().partition(|(path, stamp)| is_intact(path, stamp));
        if changed.is_empty() {
            return Ok(None);
        }
        self.folder.disable_cleanup(true);
        for (path, _) in intact {
            let _ = fs::remove_file(copies.join(path));
        }
        let files: Vec<PathBuf> = changed.into_iter().map(|(path, _)| path.clone()).collect();
        let (copied, not_copied): (Vec<_>, Vec<_>) =
            files.iter().cloned().partition(|path| Stamp::of(&copies.join(path)).is_some());

        // The names go through a file, so that no name has to be printed in a command.
        let list = self.folder.path().join(LIST);
        let names: Vec<&[u8]> =
            copied.iter().map(|path| path.as_os_str().as_encoded_bytes()).collect();
        fs::write(&list, names.join(&0))
            .with_context(|| format!("cannot write {}", list.display()))?;
        let [copies, list, root] = [&copies, &list, &self.root].map(|path| path.to_string_lossy());
        let pack = shlex::try_join(["tar", "-C", &copies, "--null", "-T", &list, "-cf", "-"])?;
        let unpack = shlex::try_join(["tar", "-C", &root, "-xmpf", "-"])?;
        Ok(Some(Damage { files, not_copied, restore: format!("{pack} | {unpack}") }))
    }
}

/// The files that are someone's work, by their paths from `root`. In a repository those are the
/// files that git does not ignore, and ignored ones such as `.env`.
fn work_in(root: &Path, backups: &Path) -> Vec<PathBuf> {
    let is_tools =
        |path: &Path| path.iter().any(|name| listed(TOOL_FOLDERS, &name.to_string_lossy()));
    let entries = known_to_git(root, is_tools).unwrap_or_else(|| {
        let entries = fs::read_dir(root).into_iter().flatten().flatten();
        entries
            .map(|entry| PathBuf::from(entry.file_name()))
            .filter(|name| !is_tools(name))
            .collect()
    });
    let mut files = Vec::new();
    for path in entries {
        let whole = root.join(&path);
        if whole.starts_with(backups) {
            continue;
        }
        if whole.is_dir() && !whole.is_symlink() {
            files.extend(work_in(&whole, backups).iter().map(|inner| path.join(inner)));
        } else {
            files.push(path);
        }
    }
    // Git lists a file in conflict several times.
    files.sort();
    files.dedup();
    files
}

/// `None` unless `root` is the root of a working tree.
fn known_to_git(root: &Path, is_tools: impl Fn(&Path) -> bool) -> Option<Vec<PathBuf>> {
    if !root.join(".git").exists() {
        return None;
    }
    let git = Git::open(root).ok()?;
    let list = |flags: &[&str]| -> Option<Vec<PathBuf>> {
        let listing = git.bytes(&[&["ls-files", "-z"], flags].concat()).ok()?;
        Some(listing.split(|&byte| byte == 0).filter(|path| !path.is_empty()).map(native).collect())
    };
    if git.root.canonicalize().ok() != root.canonicalize().ok() {
        return None;
    }
    let mut files = list(&["--cached"])?;
    files.extend(
        list(&["--others", "--exclude-standard"])?.into_iter().filter(|path| !is_tools(path)),
    );
    let ignored = list(&["--others", "--exclude-standard", "--ignored", "--directory"])?;
    files.extend(
        ignored
            .into_iter()
            .filter(|path| is_named_like_a_secret(path) && root.join(path).is_file()),
    );
    Some(files)
}

fn copy(file: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    if !file.is_symlink() {
        return fs::copy(file, to).map(drop);
    }
    // On Windows it takes a privilege to make a link, so there a link is only watched.
    #[cfg(unix)]
    std::os::unix::fs::symlink(fs::read_link(file)?, to)?;
    Ok(())
}

fn is_same(file: &Path, copy: &Path) -> bool {
    if file.is_symlink() || copy.is_symlink() {
        return fs::read_link(file).ok() == fs::read_link(copy).ok();
    }
    fs::read(copy).is_ok_and(|copied| fs::read(file).is_ok_and(|now| now == copied))
}
