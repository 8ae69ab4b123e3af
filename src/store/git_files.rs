//! Reads git's own files, since the hook cannot afford to start git.

use std::path::{Path, PathBuf};

use super::files;
use crate::engine::call::Hash;
use crate::engine::text::resolve;

pub fn text(path: &Path) -> Option<String> {
    String::from_utf8(files::read(path).ok()??).ok()
}

/// The folder that a checkout's `.git` file points to.
fn linked_git_dir(checkout: &Path) -> Option<PathBuf> {
    let link = text(&checkout.join(".git"))?;
    Some(resolve_from(checkout, link.strip_prefix("gitdir:")?))
}

/// The folder that all of a repository's worktrees share. Only a linked worktree names one.
fn common_dir(git_dir: &Path) -> Option<PathBuf> {
    Some(resolve_from(git_dir, &text(&git_dir.join("commondir"))?))
}

/// A checkout's own git folder, and the one that it shares with its repository's other worktrees.
pub fn folders(checkout: &Path) -> (PathBuf, PathBuf) {
    let own = linked_git_dir(checkout).unwrap_or_else(|| checkout.join(".git"));
    let common = common_dir(&own).unwrap_or_else(|| own.clone());
    (own, common)
}

fn resolve_from(folder: &Path, path: &str) -> PathBuf {
    resolve(&folder.to_string_lossy(), path.trim()).into()
}

/// The main checkout of a linked worktree, or its repository if that is bare.
pub fn main_checkout(worktree: &Path) -> Option<PathBuf> {
    let common = common_dir(&linked_git_dir(worktree)?)?;
    let holder = common.parent()?;
    // A bare repository may be kept as `.bare` beside a `.git` file that points to it.
    let is_checkout = common.ends_with(".git") || linked_git_dir(holder).as_ref() == Some(&common);
    Some(if is_checkout { holder.to_owned() } else { common })
}

/// The linked worktrees of a main checkout.
pub fn worktrees(main: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(main.join(".git/worktrees")).into_iter().flatten().flatten();
    let checkout = |own: PathBuf| {
        let link = resolve_from(&own, &text(&own.join("gitdir"))?);
        link.parent().filter(|folder| main_checkout(folder).is_some()).map(Path::to_owned)
    };
    entries.filter_map(|entry| checkout(entry.path())).collect()
}

/// Something that changes whenever a checkout gets a new commit. `None` outside a repository.
pub fn head(checkout: &Path) -> Option<Hash> {
    let (git_dir, common) = folders(checkout);
    let head = text(&git_dir.join("HEAD"))?;
    let Some(branch) = head.trim().strip_prefix("ref: ") else {
        return Some(Hash::of(head.trim()));
    };
    let packed = || {
        let all = text(&common.join("packed-refs"))?;
        all.lines().find_map(|line| Some(line.strip_suffix(branch)?.strip_suffix(' ')?.to_owned()))
    };
    // A reftable is binary, so there a change to any reference has to count.
    let tables = || text(&common.join("reftable/tables.list"));
    let commit = text(&common.join(branch)).or_else(packed).or_else(tables);
    Some(Hash::of(commit.unwrap_or_default().trim()))
}
