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
/// Of the files that may be generated, those nearest the root are copied, up to this much in all.
const MAX_DOUBTFUL_BYTES: u64 = 100_000_000;
const DISK_BLOCK_BYTES: u64 = 4096;
/// Tools' own caches. Nothing in them is watched, unless git tracks it.
const CACHES: &[&str] = &[
    ".git", "node_modules", "htmlcov", "__pycache__", ".pytest_cache", ".mypy_cache",
    ".ruff_cache", ".hypothesis", ".cache", ".tox", ".venv", "venv", ".gradle", ".next", ".turbo",
    ".build", ".dart_tool", ".zig-cache", ".coverage", ".eslintcache",
];
/// Build folders, if git ignores them. People also give these names to folders of their own.
const OUTPUTS: &[&str] = &["target", "build", "_build", "dist", "obj", "coverage"];
/// In the backup's folder: the copies, and the names of those to put back.
const FILES: &str = "files";
const LIST: &str = "changed";

pub struct Backup {
    root: PathBuf,
    folder: TempDir,
    /// By their paths from the root.
    stamps: BTreeMap<PathBuf, (Stamp, FileKind)>,
}

#[derive(Clone, Copy, PartialEq)]
enum FileKind {
    Work,
    /// An ignored file may be a test's output or the person's database. A change to it stops nothing,
    /// and can be undone.
    Doubtful,
}

impl FileKind {
    /// Of a file that git does not track, in a folder of this kind.
    fn of(self, path: &Path) -> Self {
        if lies_in(path, OUTPUTS) { Self::Doubtful } else { self }
    }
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
        let stamped = |(path, kind): (PathBuf, FileKind)| {
            Stamp::of(&root.join(&path)).map(|stamp| (path, stamp, kind))
        };
        let mut files: Vec<_> =
            files_in(root, backups, FileKind::Work).into_iter().filter_map(stamped).collect();
        files.sort_by_key(|(path, stamp, _)| (path.components().count(), stamp.size));
        let mut stamps = BTreeMap::new();
        let mut room = MAX_DOUBTFUL_BYTES;
        for (path, stamp, kind) in files {
            let file = root.join(&path);
            let fits = if kind == FileKind::Doubtful {
                let left = room.checked_sub(stamp.size.max(DISK_BLOCK_BYTES));
                left.inspect(|left| room = *left).is_some()
            } else {
                stamp.size <= MAX_COPIED_BYTES
            };
            if fits {
                match copy(&file, &folder.path().join(FILES).join(&path)) {
                    // What we may not read, such as a container's volume, a check cannot rewrite.
                    Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {}
                    copied => copied.with_context(|| format!("cannot copy {}", file.display()))?,
                }
            }
            stamps.insert(path, (stamp, kind));
        }
        Ok(Self { root: root.to_owned(), folder, stamps })
    }

    pub fn new_files(&self) -> Vec<PathBuf> {
        let backups = self.folder.path().parent().unwrap_or(self.folder.path());
        let files = files_in(&self.root, backups, FileKind::Work).into_iter();
        let work = files.filter(|(_, kind)| *kind == FileKind::Work).map(|(path, _)| path);
        work.filter(|path| {
            !self.stamps.contains_key(path) && Stamp::of(&self.root.join(path)).is_some()
        })
        .collect()
    }

    /// Whether a file that is surely someone's work has changed.
    pub fn has_lost_work(&self) -> bool {
        let mut work = self.stamps.iter().filter(|(_, (_, kind))| *kind == FileKind::Work);
        work.any(|(path, (before, _))| !self.is_intact(path, before))
    }

    fn is_intact(&self, path: &Path, before: &Stamp) -> bool {
        let (file, copy) = (self.root.join(path), self.folder.path().join(FILES).join(path));
        Stamp::of(&file).is_some_and(|now| {
            now == *before || (now.permissions == before.permissions && is_same(&file, &copy))
        })
    }

    /// `None` if every file is as it was. Otherwise the copies of the changed files are kept.
    pub fn into_damage(mut self) -> Result<Option<Damage>> {
        let copies = self.folder.path().join(FILES);
        let (intact, changed): (Vec<_>, Vec<_>) =
            self.stamps.iter().partition(|(path, (stamp, _))| self.is_intact(path, stamp));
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

/// The files to watch, by their paths from `root`, which has this `kind` itself.
fn files_in(root: &Path, backups: &Path, kind: FileKind) -> BTreeMap<PathBuf, FileKind> {
    let entries = known_to_git(root).unwrap_or_else(|| {
        let entries = fs::read_dir(root).into_iter().flatten().flatten();
        let names = entries.map(|entry| PathBuf::from(entry.file_name()));
        names.filter(|name| !lies_in(name, CACHES)).map(|name| (kind.of(&name), name)).collect()
    });
    let mut files = BTreeMap::new();
    for (kind, path) in entries {
        let whole = root.join(&path);
        // Tests append to logs, and another agent may be at work in an ignored worktree.
        let is_others =
            || path.extension().is_some_and(|it| it == "log") || whole.join(".git").exists();
        if whole.starts_with(backups) || (kind == FileKind::Doubtful && is_others()) {
            continue;
        }
        if whole.is_dir() && !whole.is_symlink() {
            let inner = files_in(&whole, backups, kind).into_iter();
            files.extend(inner.map(|(inner, kind)| (path.join(inner), kind)));
        } else {
            files.insert(path, kind);
        }
    }
    files
}

fn lies_in(path: &Path, folders: &[&str]) -> bool {
    path.iter().any(|name| listed(folders, &name.to_string_lossy()))
}

/// `None` unless `root` is the root of a working tree.
fn known_to_git(root: &Path) -> Option<Vec<(FileKind, PathBuf)>> {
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
    let tracked = list(&["--cached"])?.into_iter().map(|path| (FileKind::Work, path));
    let mut untracked = list(&["--others", "--exclude-standard"])?;
    untracked.retain(|path| !lies_in(path, CACHES));
    let mut ignored = list(&["--others", "--exclude-standard", "--ignored", "--directory"])?;
    ignored.retain(|path| !lies_in(path, CACHES) && !lies_in(path, OUTPUTS));
    let ignored = ignored.into_iter().map(|path| {
        let is_secret = is_named_like_a_secret(&path) && root.join(&path).is_file();
        (if is_secret { FileKind::Work } else { FileKind::Doubtful }, path)
    });
    let untracked = untracked.into_iter().map(|path| (FileKind::Work.of(&path), path));
    Some(ignored.chain(untracked).chain(tracked).collect())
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
