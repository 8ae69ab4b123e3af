//! Which project a recorded folder belonged to, when it is gone and only its path can tell.

use std::path::{Path, PathBuf};

use super::git_files;
use crate::engine::text::{file_name, listed, safe};
use crate::host;

/// The length of git's short hashes.
const LEAST_ID_BYTES: usize = 7;

/// `None` if the folder is still there, or is no worktree or clone by its name. `collected_in` is
/// the folder of its transcript, if the person named that.
pub fn project_of_removed(folder: &str, collected_in: Option<&Path>) -> Option<String> {
    if Path::new(folder).exists() {
        return None;
    }
    let Some(holder) = holder_of_worktree(Path::new(folder)) else {
        return project_of_clone(folder, collected_in);
    };
    // A worktree that is still there beside the removed one knows their repository.
    let mut siblings = holder.read_dir().into_iter().flatten().flatten();
    let main = siblings.find_map(|entry| git_files::main_checkout(&entry.path()));
    Some(safe(&main.unwrap_or(holder).to_string_lossy()))
}

/// The folder that stands for all the worktrees that a tool made beside this one.
///
/// `shop/.worktrees/3` and `shop-worktrees/3` give `shop`, and `.cursor/worktrees/shop/3` gives
/// `.cursor/worktrees/shop`.
fn holder_of_worktree(folder: &Path) -> Option<PathBuf> {
    let mut below: Vec<&str> = Vec::new();
    for above in folder.ancestors() {
        let name = above.file_name()?.to_str()?;
        let is_tools_own = name
            .strip_prefix('.')
            .and_then(|name| name.strip_suffix("-worktrees"))
            .is_some_and(|tool| host::named(tool).is_some());
        let holds_repositories =
            name == "worktrees" || is_tools_own || above.ends_with("conductor/workspaces");
        match (name.strip_suffix("worktrees"), &below[..]) {
            (_, []) => {}
            // Some tools put an id first, and the repository's name below that.
            (_, [.., next, first]) if holds_repositories => {
                let is_id = is_generated(first) || first.chars().all(|c| c.is_ascii_hexdigit());
                return Some(above.join(if is_id { next } else { first }));
            }
            _ if is_tools_own || listed(&[".worktrees", ".conductor"], name) => {
                return above.parent().map(Path::to_owned);
            }
            (Some(front), _) if front.ends_with(['-', '.']) => {
                return Some(above.with_file_name(&front[..front.len() - 1]));
            }
            _ => {}
        }
        below.push(name);
    }
    None
}

/// One name for the clones that a schedule or CI made under generated names: `/builds/*/shop`.
///
/// Such clones are often all called `repo`, so where the person has collected their transcripts in
/// a folder, that is part of the name: `/builds/*/repo in nightly`.
fn project_of_clone(folder: &str, collected_in: Option<&Path>) -> Option<String> {
    let (above, name) = folder.split_at(folder.rfind(['/', '\\'])?);
    let ids: Vec<&str> = above.split(['/', '\\']).filter(|part| is_generated(part)).collect();
    if ids.is_empty() {
        return None;
    }
    let above = ids.iter().fold(above.to_owned(), |above, id| above.replacen(id, "*", 1));
    let collection = collected_in.and_then(Path::to_str).map(file_name);
    Some(match collection.filter(|it| it.starts_with(char::is_alphabetic) && !is_generated(it)) {
        Some(collection) => safe(&format!("{above}{name} in {collection}")),
        None => format!("{above}{name}"),
    })
}

/// Whether a folder's name holds a hash, a UUID or a job's number, or is one of `mktemp`'s.
fn is_generated(name: &str) -> bool {
    let is_id = |piece: &str| {
        piece.len() >= LEAST_ID_BYTES
            && piece.chars().all(|c| c.is_ascii_hexdigit())
            && piece.contains(|c: char| c.is_ascii_digit())
    };
    name.split(['-', '_', '.']).any(is_id)
        || name.strip_prefix("tmp").is_some_and(|rest| rest.len() >= LEAST_ID_BYTES)
}
