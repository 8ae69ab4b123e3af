//! Writes commits with `git fast-import`, which needs no index and no identity, and converts
//! nothing, so the bytes are the files' own.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};

use crate::restart::git::Git;

/// Git holds a smaller file in memory, and streams a larger one.
const STREAM_LARGE_FILES: &str = "--big-file-threshold=4m";

pub struct TreeEntry {
    pub path: Vec<u8>,
    pub mode: Mode,
    pub content: Content,
}

impl TreeEntry {
    pub fn is_file_on_disk(&self) -> bool {
        self.mode.is_file() && matches!(self.content, Content::OnDisk)
    }
}

pub enum Content {
    OnDisk,
    /// The id of the index's version.
    Indexed(String),
    /// The id of what a clean filter made of the file.
    Filtered(String),
}

/// Git's file modes.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    File = 0o100644,
    Program = 0o100755,
    Link = 0o120000,
    Submodule = 0o160000,
}

impl Mode {
    pub fn of(found: &fs::Metadata) -> Option<Self> {
        match found {
            _ if found.is_symlink() => Some(Self::Link),
            _ if !found.is_file() => None,
            #[cfg(unix)]
            _ if std::os::unix::fs::MetadataExt::mode(found) & 0o100 != 0 => Some(Self::Program),
            _ => Some(Self::File),
        }
    }

    pub fn named(octal: &str) -> Option<Self> {
        let all = [Self::File, Self::Program, Self::Link, Self::Submodule];
        all.into_iter().find(|mode| u32::from_str_radix(octal, 8) == Ok(*mode as u32))
    }

    pub fn is_file(self) -> bool {
        !matches!(self, Self::Link | Self::Submodule)
    }
}

pub struct Commit<'a> {
    pub message: &'a str,
    pub entries: Vec<&'a TreeEntry>,
}

/// Puts the commits on a new ref, one after the other, on top of HEAD. Each holds only its own
/// entries.
pub fn commit_all(git: &Git, reference: &str, commits: &[Commit], now: u64) -> Result<()> {
    let mut command = git.command(&["fast-import", "--quiet", "--done", STREAM_LARGE_FILES]);
    let mut import =
        command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().context("cannot run git")?;
    let mut stream = BufWriter::new(import.stdin.take().context("git took no input")?);
    let written = write_commits(git, reference, commits, now, &mut stream);
    if written.is_err() {
        // Left to see its input end, git would write a crash report into the repository.
        let _ = import.kill();
    }
    drop(stream);
    let imported = import.wait_with_output()?;
    if !imported.status.success() && !imported.stderr.is_empty() {
        bail!("git fast-import: {}", String::from_utf8_lossy(&imported.stderr).trim());
    }
    written
}

fn write_commits(
    git: &Git,
    reference: &str,
    commits: &[Commit],
    now: u64,
    stream: &mut impl Write,
) -> Result<()> {
    let mut head = git.head();
    for Commit { message, entries } in commits {
        writeln!(stream, "commit {reference}\ncommitter retry-breaker <> {now} +0000")?;
        writeln!(stream, "data {}\n{message}", message.len() + 1)?;
        if let Some(head) = head.take() {
            writeln!(stream, "from {head}")?;
        }
        writeln!(stream, "deleteall")?;
        for entry in entries {
            let file = git.root.join(native(&entry.path));
            write_entry(entry, &file, stream)
                .with_context(|| format!("cannot save {}", file.display()))?;
        }
        writeln!(stream)?;
    }
    writeln!(stream, "done")?;
    Ok(stream.flush()?)
}

fn write_entry(entry: &TreeEntry, file: &Path, stream: &mut impl Write) -> Result<()> {
    let mode = entry.mode as u32;
    let path = quoted(&entry.path);
    match &entry.content {
        Content::Indexed(id) | Content::Filtered(id) => writeln!(stream, "M {mode:o} {id} {path}")?,
        // With `core.symlinks` off, a link is a plain file that holds its target.
        Content::OnDisk if file.is_symlink() => {
            let target = fs::read_link(file)?.into_os_string().into_encoded_bytes();
            writeln!(stream, "M {mode:o} inline {path}\ndata {}", target.len())?;
            stream.write_all(&target)?;
        }
        Content::OnDisk => {
            let opened = File::open(file)?;
            let size = opened.metadata()?.len();
            writeln!(stream, "M {mode:o} inline {path}\ndata {size}")?;
            let copied = io::copy(&mut opened.take(size), stream)?;
            ensure!(copied == size, "it shrank while it was read, so try again");
        }
    }
    Ok(())
}

/// A path as git reads it back, whatever bytes it has.
pub fn quoted(path: &[u8]) -> String {
    let escaped = path.iter().map(|&b| {
        if b.is_ascii_alphanumeric() || b"/._-".contains(&b) {
            char::from(b).to_string()
        } else {
            format!("\\{b:03o}")
        }
    });
    format!("\"{}\"", escaped.collect::<String>())
}

pub fn native(path: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path))
        .to_owned();
    #[cfg(not(unix))]
    return Path::new(&*String::from_utf8_lossy(path)).to_owned();
}
