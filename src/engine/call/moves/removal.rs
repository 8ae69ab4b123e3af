//! Which commands remove files, and which files nobody would miss.

use crate::engine::call::shell::{Invocation, task_words};
use crate::engine::text::{listed, mentions, relative, resolve};

/// Folders that a build or a tool fills again.
const DISPOSABLE: &[&str] = &[
    "build", "_build", "dist", "out", "target", "bin", "obj", "node_modules", "__pycache__",
    ".pytest_cache", ".mypy_cache", ".ruff_cache", ".cache", "cache", ".next", ".nuxt", ".turbo",
    ".vite", ".parcel-cache", ".gradle", ".tox", ".venv", "venv", "coverage", "htmlcov", "tmp",
    "temp", "Temp", ".tmp", "vendor", "DerivedData",
];
/// Where package managers keep what they can fetch again.
const PACKAGE_STORES: &[&str] =
    &[".m2/repository", ".cargo/registry", ".npm/", ".nuget/packages", "go/pkg/mod"];

pub fn is_recursive(run: &Invocation) -> bool {
    run.has_letter('r') || run.has_letter('R') || run.has_flag(&["--recursive", "-Recurse"])
}

pub fn removes(run: &Invocation) -> bool {
    listed(&["rm", "unlink", "Remove-Item"], run.program) || run.git_verb() == Some("rm")
}

pub fn is_disposable(folder: &str, path: &str) -> bool {
    // Judged by what lies below the working folder: a project may itself live under /tmp.
    let whole = resolve(folder, path);
    let named = relative(&whole, folder);
    let scratch = |name: &str| {
        listed(DISPOSABLE, name)
            || name.ends_with(".egg-info")
            || task_words(name).any(|word| listed(&["tmp", "temp", "tmpdir", "cache"], &word))
    };
    whole != folder
        && (named.split('/').any(scratch)
            || named.starts_with("/var/folders/")
            || mentions(&whole, PACKAGE_STORES))
}
