//! Which branch a project has checked out.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::{Project, git_files};
use crate::engine::call::moves::DEFAULT_BRANCHES;
use crate::engine::text::listed;

/// What the file `HEAD` names in a repository that keeps its references in binary tables.
const IN_REFTABLE: &str = "refs/heads/.invalid";
const ORIGIN_HEAD: &str = "refs/remotes/origin/HEAD";
/// The hook waits no longer for git.
const GIT_PATIENCE: Duration = Duration::from_secs(1);

impl Project {
    pub fn is_on_default_branch(&self) -> bool {
        let (own, common) = git_files::folders(&self.root);
        // Starting git costs more than all else that the hook does, so files are read where they
        // can be.
        let (head, origin) = match target_of(&own.join("HEAD")) {
            Some(head) if head == IN_REFTABLE => (self.ask_git("HEAD"), self.ask_git(ORIGIN_HEAD)),
            head => (head, target_of(&common.join(ORIGIN_HEAD))),
        };
        let Some(current) = head.as_deref().and_then(|head| head.strip_prefix("refs/heads/"))
        else {
            return false;
        };
        match origin.as_deref().and_then(|origin| origin.strip_prefix("refs/remotes/origin/")) {
            Some(default) => default == current,
            None => listed(DEFAULT_BRANCHES, current),
        }
    }

    fn ask_git(&self, reference: &str) -> Option<String> {
        let mut git = Command::new("git");
        git.args(["symbolic-ref", "--quiet", reference]).current_dir(&self.root);
        let answer = crate::system::capture(git, b"", GIT_PATIENCE).ok()?;
        answer.output.lines().find(|line| line.starts_with("refs/")).map(str::to_owned)
    }
}

/// The reference that a symbolic one's file names.
fn target_of(file: &Path) -> Option<String> {
    Some(git_files::text(file)?.strip_prefix("ref:")?.trim().to_owned())
}
