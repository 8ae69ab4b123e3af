//! Asks git about a working tree without changing the tree, the index or a branch.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::Serialize;

use crate::engine::text::{clip, safe};

/// Enough of `git status` to see what was being worked on.
const MAX_LINES: usize = 20;
const LINE_WIDTH: usize = 200;

pub struct Git {
    pub root: PathBuf,
}

#[derive(Debug, Serialize)]
pub struct GitState {
    /// `None` on a detached HEAD.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub head: Option<String>,
    pub status: Vec<String>,
    pub diff_stat: Vec<String>,
}

impl Git {
    pub fn open(folder: &Path) -> Result<Self> {
        if !folder.is_dir() {
            bail!("{} does not exist here", folder.display());
        }
        which::which("git").context("git is not on PATH")?;
        let root = Self { root: folder.to_owned() }
            .text(&["rev-parse", "--show-toplevel"])
            .with_context(|| format!("{} is not in a git working tree", folder.display()))?;
        Ok(Self { root: root.into() })
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        // `status` and `diff` would otherwise refresh the index on disk.
        command.current_dir(&self.root).env("GIT_OPTIONAL_LOCKS", "0").stdin(Stdio::null());
        command
            .args([
                "-c", "diff.autoRefreshIndex=false", "-c", "core.fsmonitor=false", "-c",
                "core.quotePath=false", "-c", "color.ui=false",
            ])
            .args(args);
        command
    }

    pub fn bytes(&self, args: &[&str]) -> Result<Vec<u8>> {
        output_of(&mut self.command(args), args)
    }

    /// The input goes through a file. With a pipe, git's output could fill up while we still write.
    pub fn bytes_from(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
        file.write_all(input)?;
        file.rewind()?;
        output_of(self.command(args).stdin(file), args)
    }

    pub fn text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args)?).trim_end().to_owned())
    }

    pub fn head(&self) -> Option<String> {
        self.text(&["rev-parse", "--verify", "--quiet", "HEAD"]).ok()
    }

    pub fn empty_tree(&self) -> Result<String> {
        self.text(&["hash-object", "-t", "tree", "--stdin"])
    }

    pub fn state(&self) -> Result<GitState> {
        let base = self.head().map_or_else(|| self.empty_tree(), Ok)?;
        let one_line =
            |args: &[&str]| self.text(args).ok().map(|text| clip(safe(&text), LINE_WIDTH));
        Ok(GitState {
            branch: one_line(&["symbolic-ref", "--short", "--quiet", "HEAD"]),
            head: one_line(&["log", "-1", "--no-show-signature", "--format=%h %s"]),
            status: listing(&self.text(&["status", "--porcelain"])?),
            // Wide enough that git shortens no name, which could hide a secret from redaction.
            diff_stat: listing(&self.text(&[
                "diff", "--no-ext-diff", "--stat=1000,900", "--stat-graph-width=20", &base, "--",
            ])?),
        })
    }

    pub fn tracks(file: &Path) -> bool {
        let (Some(folder), Some(name)) =
            (file.parent(), file.file_name().and_then(|name| name.to_str()))
        else {
            return false;
        };
        Self { root: folder.to_owned() }.bytes(&["ls-files", "--error-unmatch", "--", name]).is_ok()
    }
}

fn output_of(command: &mut Command, args: &[&str]) -> Result<Vec<u8>> {
    let output = command.output().context("cannot run git")?;
    if !output.status.success() {
        let verb = args.iter().find(|arg| !arg.starts_with('-') && !arg.contains('='));
        let said = String::from_utf8_lossy(&output.stderr);
        bail!("git {}: {}", verb.unwrap_or(&""), said.trim());
    }
    Ok(output.stdout)
}

/// The first lines and the last, which in a diff stat is the total.
fn listing(text: &str) -> Vec<String> {
    let mut lines: Vec<String> =
        safe(text).lines().map(|line| clip(line.to_owned(), LINE_WIDTH)).collect();
    if lines.len() > MAX_LINES + 2 {
        let hidden = MAX_LINES..lines.len() - 1;
        lines.splice(hidden.clone(), [format!("… {} more", hidden.len())]);
    }
    lines
}
