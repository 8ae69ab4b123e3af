//! Which file the wiring should name, so that it still works when a package manager has tidied up.

use std::env::consts::EXE_SUFFIX;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};

use crate::host::launcher::PROGRAM;
use crate::render::terminal::path;
use crate::system::{home_dir, real_path};

/// This binary, at a path that no package manager will delete.
pub struct Binary {
    pub path: PathBuf,
    /// Whether its bare name starts it, also once `npx` or `uvx` has ended.
    pub is_on_path: bool,
}

impl Binary {
    /// If the binary runs from a package manager's cache, this copies it and says so.
    pub fn at_stable_path(dry_run: bool, out: &mut dyn Write) -> Result<Self> {
        let own = env::current_exe().context("cannot tell where this binary is")?;
        let file_name = format!("{PROGRAM}{EXE_SUFFIX}");
        // A link on PATH is better than its target, which an upgrade may move.
        if let Some(found) = first_on_path(None).filter(|found| starts(found, &own)) {
            return Ok(Self { path: found, is_on_path: true });
        }
        if !is_in_environment(&real_path(&own)) {
            // `uninstall` and `doctor` recognise the wiring by this file name.
            if !own.ends_with(&file_name) {
                bail!("rename {} to {file_name}, then install it", own.display());
            }
            return Ok(Self { path: own, is_on_path: false });
        }

        // Where uv, pipx and some clients put their programs on every system, so often on PATH.
        let home = home_dir().context("there is no home folder to copy the binary to: set HOME")?;
        let mut folder = home.join(".local").join("bin");
        let usual = folder.join(&file_name);
        let is_taken = usual.exists() && !usual.is_symlink() && !is_earlier_copy(&usual);
        if is_taken {
            let usual = path(&usual);
            writeln!(out, "{usual} is not a copy of this program, so it is left as it is.")?;
            folder = home.join(".local").join("libexec").join(PROGRAM);
        }
        let copy = folder.join(file_name);
        if copy.is_symlink() && copy.exists() {
            writeln!(out, "Using {}, which another installer keeps up to date.", path(&copy))?;
        } else {
            if !dry_run {
                copy_program(&own, &folder, &copy)
                    .with_context(|| format!("cannot copy the binary to {}", copy.display()))?;
            }
            writeln!(
                out,
                "{} the binary to {}, since a package manager's own folders do not last. \
                 Install again to upgrade it.",
                if dry_run { "Would copy" } else { "Copied" },
                path(&copy)
            )?;
        }
        let found = first_on_path(Some(&copy));
        if found.is_none() {
            writeln!(out, "To run it as `{PROGRAM}`, add {} to PATH.", path(&folder))?;
        }
        Ok(Self { is_on_path: found.as_ref() == Some(&copy), path: copy })
    }
}

/// Whether a path lies in `node_modules` or a virtual environment. `npx`, `uvx` and their like run
/// a package from one in a cache, and a project's own is thrown away as readily.
fn is_in_environment(path: &Path) -> bool {
    let is_virtual_environment = |folder: &Path| folder.join("pyvenv.cfg").is_file();
    path.iter().any(|part| part == "node_modules")
        || path.ancestors().nth(2).is_some_and(is_virtual_environment)
}

/// The first `retry-breaker` on PATH outside `node_modules` and virtual environments. `planned`
/// counts as if it existed, for a dry run.
fn first_on_path(planned: Option<&Path>) -> Option<PathBuf> {
    let in_folder = |folder: PathBuf| match planned {
        Some(file) if file.parent() == Some(&folder) => Some(file.to_owned()),
        _ => which::which_in_global(PROGRAM, Some(folder)).ok()?.next(),
    };
    env::split_paths(&env::var_os("PATH")?)
        .filter(|folder| folder.has_root())
        .filter_map(in_folder)
        .find(|found| !is_in_environment(found))
}

/// Whether a command is this binary, or the npm package's script that starts it. That script lies
/// in the `node_modules` that holds the binary too.
fn starts(command: &Path, binary: &Path) -> bool {
    let command = real_path(command);
    let binary = real_path(binary);
    let package = command
        .ancestors()
        .nth(2)
        .filter(|it| it.ends_with(Path::new("node_modules").join(PROGRAM)));
    command == binary
        || package.and_then(Path::parent).is_some_and(|modules| binary.starts_with(modules))
}

/// Every version is a binary file with this variable's name in it. A person's wrapper is text.
fn is_earlier_copy(file: &Path) -> bool {
    let bytes = fs::read(file).unwrap_or_default();
    !bytes.starts_with(b"#!")
        && bytes.contains(&0)
        && memchr::memmem::find(&bytes, b"RETRY_BREAKER_HOME").is_some()
}

/// By a rename, so that a hook which starts meanwhile finds a whole program.
fn copy_program(program: &Path, folder: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let temporary = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(program, &temporary)?;
    Ok(temporary.persist(copy)?)
}
