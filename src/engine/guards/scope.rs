//! Which files `scope` and `protect` allow to be edited.

use crate::engine::call::Call;
use crate::engine::call::shell::folders::{has_drive, is_known, locate};
use crate::engine::decision::Context;
use crate::engine::entry::Tripwire;
use crate::engine::glob;
use crate::engine::text::{mentions, opens_with, resolve};

/// Where agents keep scratch files, which no scope is meant to forbid.
const SCRATCH_ROOTS: &[&str] =
    &["/tmp/", "/var/tmp/", "/var/folders/", "/private/tmp/", "/private/var/folders/"];
const WINDOWS_SCRATCH: &str = "/appdata/local/temp/";

/// A project's root, and how its file system compares names.
struct Root {
    path: String,
    ignores_case: bool,
}

impl Root {
    fn at(path: &str) -> Self {
        let is_windows = has_drive(path) || path.starts_with(r"\\");
        Self { path: resolve("", path), ignores_case: is_windows || cfg!(target_os = "macos") }
    }

    fn folded(&self, text: &str) -> String {
        if self.ignores_case { text.to_lowercase() } else { text.to_owned() }
    }

    /// The rest of a path that lies inside it.
    fn inside<'a>(&self, path: &'a str) -> Option<&'a str> {
        let root = self.path.trim_end_matches('/');
        let (start, rest) = path.split_at_checked(root.len())?;
        rest.strip_prefix('/')
            .filter(|_| !self.path.is_empty() && self.folded(start) == self.folded(root))
    }

    fn covers(&self, globs: &[String], path: &str) -> bool {
        let path = self.folded(path);
        globs.iter().any(|glob| {
            // On Windows a backslash separates, and elsewhere it escapes.
            let glob = if has_drive(&self.path) { glob.replace('\\', "/") } else { glob.clone() };
            glob::matches(&self.folded(self.inside(&glob).unwrap_or(&glob)), &path)
        })
    }
}

/// The first of a call's files that may not be edited, and what to say of it.
pub(super) fn forbidden_edit(call: &Call, context: &Context) -> Option<(Tripwire, String)> {
    let settings = context.settings;
    if settings.scope.is_empty() && settings.protect.is_empty() {
        return None;
    }
    let root = Root::at(context.root);
    call.files.iter().find_map(|file| {
        let file = locate(&root.path, file);
        let inside = root.inside(&file);
        let path =
            inside.map_or(file.as_str(), |path| outside_worktree(path, context.agents.worktrees));
        if root.covers(&settings.protect, path) {
            return Some((Tripwire::ProtectedFile, format!("changes the protected file {path}")));
        }
        if settings.scope.is_empty()
            || (inside.is_none() && is_scratch(&file, context))
            || !is_known(&file)
            || root.covers(&settings.scope, path)
        {
            return None;
        }
        Some((Tripwire::OutOfScope, format!("changes {path}, which is outside the scope")))
    })
}

fn is_scratch(file: &str, context: &Context) -> bool {
    opens_with(file, SCRATCH_ROOTS)
        || mentions(file, context.agents.notes)
        || file.to_lowercase().contains(WINDOWS_SCRATCH)
}

/// Whether removing this folder surely destroys something that the checkout cannot bring back.
pub(super) fn is_beyond_checkout(folder: &str, context: &Context) -> bool {
    let root = Root::at(context.root);
    let folder = locate(&root.path, folder);
    if let Some(below_home) = folder.strip_prefix('~').or(folder.strip_prefix("$HOME")) {
        // The home folder is not known here, but `~/shop/src` is inside `/home/me/shop`.
        let mut parents = below_home.match_indices('/').skip(1).map(|(end, _)| &below_home[..end]);
        return !parents.any(|parent| root.path.ends_with(parent)) && !is_scratch(&folder, context);
    }
    match root.inside(&folder) {
        Some(inside) => inside == ".git",
        None if root.folded(&folder) == root.folded(&root.path) => true,
        None => is_known(&folder) && !is_scratch(&folder, context),
    }
}

/// A subagent's worktree is a copy of the project, under the same rules.
fn outside_worktree<'a>(path: &'a str, worktrees: &[&str]) -> &'a str {
    let in_worktree =
        worktrees.iter().find_map(|folder| path.strip_prefix(folder)?.split_once('/'));
    in_worktree.map_or(path, |(_, inner)| inner)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Settings;

    fn verdict(settings: &Settings, root: &str, file: &str) -> Option<Tripwire> {
        let context = Context {
            agents: crate::host::AGENTS,
            now: 0,
            settings,
            root,
            on_default_branch: &|| false,
            presence: Default::default(),
            job: None,
        };
        let call = Call { files: vec![resolve("", file)], ..Call::default() };
        forbidden_edit(&call, &context).map(|(tripwire, _)| tripwire)
    }

    #[test]
    fn a_windows_root_holds_its_files_however_they_are_spelt() {
        for scope in ["src", r"src\**", r"c:\app\src"] {
            let settings = Settings { scope: vec![scope.to_owned()], ..Settings::default() };
            let verdict = |file| verdict(&settings, r"C:\App", file);
            for file in [
                r"C:\App\src\a.rs", r"c:\app\SRC\a.rs", "/c/App/src/a.rs",
                "/cygdrive/c/app/src/a.rs", r"\\?\C:\App\src\a.rs",
                r"c:\users\me\appdata\local\temp\a.rs",
            ] {
                assert_eq!(verdict(file), None, "{scope}: {file}");
            }
            for file in [r"C:\App\lib\a.rs", "/d/App/src/a.rs", r"C:\Apple\src\a.rs"] {
                assert_eq!(verdict(file), Some(Tripwire::OutOfScope), "{scope}: {file}");
            }
        }
    }

    #[test]
    fn letter_case_matters_only_where_it_does_to_the_file_system() {
        let settings = Settings { protect: vec!["Tests/**".to_owned()], ..Settings::default() };
        assert_eq!(
            verdict(&settings, r"C:\Äpp", r"c:\äpp\TESTS\a.rs"),
            Some(Tripwire::ProtectedFile)
        );
        assert_eq!(
            verdict(&settings, "/app", "/app/tests/a.rs").is_some(),
            cfg!(target_os = "macos")
        );
    }
}
