//! Which files `scope` and `protect` allow to be edited.

use super::Context;
use super::entry::Tripwire;
use crate::call::Call;
use crate::text::{file_name, mentions, opens_with, relative, resolve};

/// Where agents keep scratch files, plans and notes, which no scope is meant to forbid.
const SCRATCH_ROOTS: &[&str] =
    &["/tmp/", "/var/tmp/", "/var/folders/", "/private/tmp/", "/private/var/folders/"];
const SCRATCH_FOLDERS: &[&str] = &["/.claude/plans/", "/.claude/projects/", "/AppData/Local/Temp/"];
const WORKTREES: &str = ".claude/worktrees/";

/// The first of a call's files that may not be edited, and what to say of it.
pub(super) fn forbidden_edit(call: &Call, context: &Context) -> Option<(Tripwire, String)> {
    let (scope, protect) = (&context.settings.scope, &context.settings.protect);
    if scope.is_empty() && protect.is_empty() {
        return None;
    }
    let root = resolve("", context.root);
    call.files.iter().find_map(|file| {
        let path = relative(file, &root);
        let scratch =
            path == file && (opens_with(file, SCRATCH_ROOTS) || mentions(file, SCRATCH_FOLDERS));
        // A subagent's worktree is a copy of the project, under the same rules.
        let path = path
            .strip_prefix(WORKTREES)
            .and_then(|rest| rest.split_once('/'))
            .map_or(path, |(_, inner)| inner);
        let covered =
            |globs: &[String]| globs.iter().any(|glob| glob_matches(relative(glob, &root), path));
        if covered(protect) {
            return Some((Tripwire::ProtectedFile, format!("changes the protected file {path}")));
        }
        // Only the shell knows where a path leads that starts with a variable.
        (!scope.is_empty() && !scratch && !path.starts_with('$') && !covered(scope))
            .then(|| (Tripwire::OutOfScope, format!("changes {path}, which is outside the scope")))
    })
}

/// A folder covers its contents, a pattern with no slash also matches a file's name at any depth, and a
/// leading slash ties it to the project's root.
pub fn glob_matches(glob: &str, path: &str) -> bool {
    let by_name = !glob.trim_end_matches('/').contains('/');
    let glob = glob.trim_start_matches("./").trim_end_matches('/');
    let glob = if path.starts_with('/') { glob } else { glob.trim_start_matches('/') };
    let matches = |glob: &str, path| fast_glob::glob_match(glob, path);
    matches(glob, path)
        || matches(&format!("{glob}/**"), path)
        || glob.strip_suffix("/**") == Some(path)
        || (by_name && matches(glob, file_name(path)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::breaker::Settings;

    #[test]
    fn patterns_match_as_people_write_them() {
        for glob in
            ["src", "src/", "./src", "/src", "src/**", "src/*/a.rs", "*.rs", "a.rs", "{src,lib}/**"]
        {
            assert!(glob_matches(glob, "src/x/a.rs"), "{glob}");
        }
        for glob in ["sr", "x", "/a.rs", "./a.rs", "src/*.rs"] {
            assert!(!glob_matches(glob, "src/x/a.rs"), "{glob}");
        }
    }

    #[test]
    fn a_windows_root_holds_its_files() {
        let settings = Settings { scope: vec!["src".to_owned()], ..Settings::default() };
        let context =
            Context { now: 0, settings: &settings, root: "C:\\app", on_default_branch: &|| false };
        let forbids = |file: &str| {
            forbidden_edit(&Call { files: vec![file.to_owned()], ..Call::default() }, &context)
        };
        assert!(forbids("C:/app/src/a.rs").is_none() && forbids("C:/app/lib/a.rs").is_some());
    }
}
