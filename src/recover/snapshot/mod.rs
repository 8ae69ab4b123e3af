//! Saves a working tree as a commit under `refs/retry-breaker/`.
//!
//! `git fast-import` needs no index and no identity, and applies no filters, so the bytes are the files' own.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail};

use super::git::Git;

#[derive(Default)]
pub struct Snapshot {
    pub reference: String,
    pub commit: String,
    pub files: usize,
    /// Nested repositories, whose contents are theirs to keep.
    pub left_out: Vec<PathBuf>,
    /// The arguments to git that bring the files back.
    pub restore: Vec<String>,
    /// This git is too old to ignore `.gitattributes` on the way back.
    pub may_convert: bool,
}

pub fn take(git: &Git, now: u64) -> Result<Snapshot> {
    let stamp =
        jiff::Timestamp::from_second(now.try_into()?)?.strftime("%Y%m%d-%H%M%S").to_string();
    let names = (1..).map(|n| {
        if n == 1 {
            format!("refs/retry-breaker/{stamp}")
        } else {
            format!("refs/retry-breaker/{stamp}-{n}")
        }
    });
    let reference = names
        .take(1000)
        .find(|name| git.bytes(&["show-ref", "--verify", "--quiet", name]).is_err())
        .context("too many snapshots in one second")?;
    let listed = git.bytes(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
    let paths: BTreeSet<&[u8]> =
        listed.split(|&b| b == 0).filter(|path| !path.is_empty()).collect();
    let staged = git.bytes(&["ls-files", "-z", "--stage"])?;

    let mut import = git
        .command(&["fast-import", "--quiet", "--done"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot run git")?;
    let mut snapshot = Snapshot { reference, ..Snapshot::default() };
    let stream = import.stdin.take().context("git took no input")?;
    let written = snapshot.write(git, &paths, &staged, now, &mut BufWriter::new(stream));
    if written.is_err() {
        // Left to see its input end, git would write a crash report into the repository.
        let _ = import.kill();
    }
    let imported = import.wait_with_output()?;
    if !imported.status.success() && !imported.stderr.is_empty() {
        bail!("git fast-import: {}", String::from_utf8_lossy(&imported.stderr).trim());
    }
    written?;
    snapshot.commit = git.text(&["rev-parse", "--short", &snapshot.reference])?;
    // On the way back too, no filter or line-ending rule may touch the bytes.
    if paths.iter().any(|path| path.ends_with(b".gitattributes")) {
        let no_attributes = format!("--attr-source={}", git.empty_tree()?);
        snapshot.may_convert = git.bytes(&[&no_attributes, "version"]).is_err();
        snapshot.restore.extend((!snapshot.may_convert).then_some(no_attributes));
    }
    if git.text(&["config", "core.autocrlf"]).is_ok_and(|value| value != "false") {
        snapshot.restore.extend(["-c".to_owned(), "core.autocrlf=false".to_owned()]);
    }
    snapshot.restore.extend([
        "restore".to_owned(),
        format!("--source={}", snapshot.reference),
        "--worktree".to_owned(),
        "--".to_owned(),
        ":/".to_owned(),
    ]);
    Ok(snapshot)
}

impl Snapshot {
    fn write(
        &mut self,
        git: &Git,
        paths: &BTreeSet<&[u8]>,
        staged: &[u8],
        now: u64,
        stream: &mut impl Write,
    ) -> Result<()> {
        let message = "Snapshot of the working tree\n";
        write!(
            stream,
            "commit {}\ncommitter retry-breaker <> {now} +0000\ndata {}\n{message}",
            self.reference,
            message.len()
        )?;
        if let Some(head) = git.head() {
            write!(stream, "from {head}\ndeleteall\n")?;
        }
        // A submodule keeps its place, as the commit that the index has for it.
        for entry in staged.split(|&b| b == 0).filter_map(|entry| entry.strip_prefix(b"160000 ")) {
            let (Some(commit), Some(path)) =
                (entry.split(|&b| b == b' ').next(), entry.splitn(2, |&b| b == b'\t').nth(1))
            else {
                continue;
            };
            writeln!(stream, "M 160000 {} {}", String::from_utf8_lossy(commit), quoted(path))?;
        }
        for path in paths {
            let file = git.root.join(native(path));
            // The index may still list what was in a folder that is now a link.
            if native(path).ancestors().skip(1).any(|folder| git.root.join(folder).is_symlink()) {
                continue;
            }
            let found = match fs::symlink_metadata(&file) {
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                    ) =>
                {
                    continue;
                }
                found => found.with_context(|| format!("cannot read {}", file.display()))?,
            };
            if found.is_symlink() || found.is_file() {
                let content = if found.is_symlink() {
                    fs::read_link(&file).map(|target| target.into_os_string().into_encoded_bytes())
                } else {
                    fs::read(&file)
                };
                let content = content.with_context(|| format!("cannot read {}", file.display()))?;
                write!(
                    stream,
                    "M {} inline {}\ndata {}\n",
                    mode(&found),
                    quoted(path),
                    content.len()
                )?;
                stream.write_all(&content)?;
                self.files += 1;
            } else if file.join(".git").exists() {
                self.left_out.push(native(path));
            }
        }
        stream.write_all(b"\ndone\n")?;
        Ok(stream.flush()?)
    }
}

fn quoted(path: &[u8]) -> String {
    let escaped = path.iter().map(|&b| {
        if b.is_ascii_alphanumeric() || b"/._-".contains(&b) {
            char::from(b).to_string()
        } else {
            format!("\\{b:03o}")
        }
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn mode(found: &fs::Metadata) -> &'static str {
    #[cfg(unix)]
    if found.is_file() && std::os::unix::fs::MetadataExt::mode(found) & 0o100 != 0 {
        return "100755";
    }
    if found.is_symlink() { "120000" } else { "100644" }
}

fn native(path: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path))
        .to_owned();
    #[cfg(not(unix))]
    return Path::new(&*String::from_utf8_lossy(path)).to_owned();
}
