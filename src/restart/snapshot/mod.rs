//! Saves a working tree as a commit under `refs/retry-breaker/`.

mod contents;
mod import;
mod secrets;

use std::path::Path;

use anyhow::{Context, Result};

use super::git::Git;
use crate::engine::text::plain;
use contents::Contents;
pub use import::native;
use import::{Commit, Content, Mode, TreeEntry};
pub use secrets::is_named_like_a_secret;

const MAX_IN_ONE_SECOND: u32 = 1000;
/// With `submodule.recurse` set, git would reset the submodules, whose work no snapshot holds. And
/// in a merge it would refuse everything over one conflicted file that the snapshot lacks.
const RESTORE: &str = "restore --no-recurse-submodules --ignore-unmerged --worktree";

pub struct Snapshot {
    pub reference: String,
    pub commit: String,
    pub contents: Contents,
    /// The shell line that brings the files back.
    pub restore: String,
    /// The command that shows how the snapshot differs from the commit that was checked out.
    pub diff: String,
    /// This git is too old to ignore `.gitattributes` on the way back.
    pub may_convert: bool,
}

impl Snapshot {
    pub fn files(&self) -> usize {
        self.contents.entries.iter().filter(|entry| entry.mode != Mode::Submodule).count()
    }
}

pub fn take(git: &Git, now: u64) -> Result<Snapshot> {
    let reference = unused_reference(git, now)?;
    let contents = Contents::of(git)?;
    let has_filtered = !contents.filtered.is_empty();
    let mut commits = Vec::new();
    // A restore must run git's filters on the filtered files and on no others, so those files get
    // a commit of their own to be restored from.
    if has_filtered {
        let is_filtered = |entry: &&TreeEntry| matches!(entry.content, Content::Filtered(_));
        let entries = contents.entries.iter().filter(is_filtered).collect();
        commits.push(Commit { message: "The filtered files of the working tree", entries });
    }
    let entries = contents.entries.iter().collect();
    commits.push(Commit { message: "Snapshot of the working tree", entries });
    import::commit_all(git, &reference, &commits, now)?;

    // No line-ending rule may touch the bytes on the way back.
    let mut options = String::new();
    let mut may_convert = false;
    if contents.entries.iter().any(|entry| entry.path.ends_with(b".gitattributes")) {
        let no_attributes = format!("--attr-source={}", git.empty_tree()?);
        may_convert = git.bytes(&[&no_attributes, "version"]).is_err();
        if !may_convert {
            options += &format!("{no_attributes} ");
        }
    }
    if git.text(&["config", "core.autocrlf"]).is_ok_and(|value| value != "false") {
        options += "-c core.autocrlf=false ";
    }
    let mut restore = format!("git {options}{RESTORE} --source={reference} -- :/");
    // The restore would overwrite a withheld file with the index's version, or delete one that has
    // been added to git since.
    for file in &contents.withheld {
        restore += &format!(" {}", shlex::try_quote(&excluding(file))?);
    }
    if has_filtered {
        restore += &format!(" && git {RESTORE} --overlay --source={reference}~1 -- :/");
    }
    let diff = if has_filtered && git.head().is_some() {
        format!("git diff {reference}~2 {reference}")
    } else {
        format!("git show {reference}")
    };
    let commit = git.text(&["rev-parse", "--short", &reference])?;
    Ok(Snapshot { reference, commit, contents, restore, diff, may_convert })
}

/// A pathspec that leaves the file out. A name that cannot be printed as it is, such as one with an
/// escape code in it, is matched by a `?` for each odd byte.
fn excluding(file: &Path) -> String {
    let is_printable = |name: &&str| plain(name) == *name && !name.contains(['\n', '\t']);
    if let Some(name) = file.to_str().filter(is_printable) {
        return format!(":(top,exclude,literal){name}");
    }
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
    let bytes = file.as_os_str().as_encoded_bytes().iter();
    let pattern: String =
        bytes.map(|byte| if is_plain(byte) { char::from(*byte) } else { '?' }).collect();
    format!(":(top,exclude){pattern}")
}

fn unused_reference(git: &Git, now: u64) -> Result<String> {
    let stamp = jiff::Timestamp::from_second(now.try_into()?)?.strftime("%Y%m%d-%H%M%S");
    let name = |number| match number {
        1 => format!("refs/retry-breaker/{stamp}"),
        _ => format!("refs/retry-breaker/{stamp}-{number}"),
    };
    (1..=MAX_IN_ONE_SECOND)
        .map(name)
        .find(|name| git.bytes(&["show-ref", "--verify", "--quiet", name]).is_err())
        .context("too many snapshots in one second")
}
