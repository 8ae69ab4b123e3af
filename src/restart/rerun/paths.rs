//! Whether a line stays inside the project. Every word is taken for a path, whichever flag it
//! follows, so no list of flags can be incomplete.

use std::path::{Component, Path, PathBuf};

use crate::engine::call::shell::programs::INTERPRETERS;
use crate::engine::call::shell::{CommandLine, Part, Role, parse};
use crate::engine::text::listed;
use crate::system::home_dir;

/// Where interpreters, test runners and virtual environments are installed.
const TOOL_FOLDERS: &[&str] = &["bin", "sbin", ".bin", "Scripts", "shims"];
/// What parts the paths in one word: `--config=a`, `PYTHONPATH=a:b`, `{a,b}`, `@a`.
const SEPARATORS: &[char] =
    &['=', ',', ';', '{', '}', '@', ' ', if cfg!(windows) { ';' } else { ':' }];

/// `root` has its links resolved.
pub fn stays_inside(line: &str, folder: &Path, root: &Path) -> bool {
    let simples = parse(line);
    let line = CommandLine::read(&simples, &folder.to_string_lossy());
    line.parts.iter().all(|part| {
        let folder = locate(root, &part.folder);
        let is_allowed = |(position, word): (usize, &String)| {
            paths_in(word).all(|path| {
                let tool = may_name_a_tool(part, position) && is_tool(word, path);
                tool || !leaves(path, &folder, root)
            })
        };
        folder.starts_with(root) && part.simple.words.iter().enumerate().all(is_allowed)
    })
}

/// The real path that `path` names from `folder`. What does not exist is kept as it is written.
pub fn locate(folder: &Path, path: &str) -> PathBuf {
    let in_home = path.strip_prefix("~/").or(Some("").filter(|_| path == "~"));
    let whole = match in_home.zip(home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => folder.join(path),
    };
    let mut real = PathBuf::new();
    for component in whole.components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
        }
        if matches!(component, Component::Normal(_))
            && let Ok(found) = real.canonicalize()
        {
            real = found;
        }
    }
    real
}

/// The word's pieces. A one-letter flag may have its value attached, as in `-C..`.
fn paths_in(word: &str) -> impl Iterator<Item = &str> {
    let value = word.strip_prefix('-').map(|flag| flag.trim_start_matches(char::is_alphanumeric));
    word.split(SEPARATORS).chain(value).filter(|path| !path.is_empty())
}

fn leaves(path: &str, folder: &Path, root: &Path) -> bool {
    let is_others_home = path.starts_with('~') && path != "~" && !path.starts_with("~/");
    let real = locate(folder, path);
    // A test's name such as `/api/users` starts with no folder that exists.
    let is_a_name = path.starts_with('/')
        && real
            .ancestors()
            .find(|it| it.exists())
            .is_some_and(|it| it != real && it.parent().is_none());
    is_others_home || !(real.starts_with(root) || is_a_name)
}

/// The program, what stands before it, and a virtual environment may lie outside the project. A
/// script may not, and nor may any argument.
fn may_name_a_tool(part: &Part, position: usize) -> bool {
    let run = &part.run;
    let first_argument = part.simple.words.len() - run.args.len();
    let is_script = run.role == Role::Script && !listed(INTERPRETERS, run.program);
    position + usize::from(is_script) < first_argument || listed(&[".", "export"], run.program)
}

/// A program in a folder of tools, or such a folder as a place to look for programs.
fn is_tool(word: &str, path: &str) -> bool {
    let holds_tools = |folder: &Path| {
        folder.file_name().is_some_and(|name| listed(TOOL_FOLDERS, &name.to_string_lossy()))
    };
    let path = Path::new(path);
    word.starts_with("JAVA_HOME=")
        || (word.starts_with("PATH=") && holds_tools(path))
        || (path.parent().is_some_and(holds_tools) && !word.contains("PATH="))
}
