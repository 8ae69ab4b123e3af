//! Decides what goes into a snapshot, and in what form.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::import::{Content, Mode, TreeEntry, native, quoted};
use crate::engine::text::listed;
use crate::restart::git::Git;

/// Files that hold secrets by convention, and that nobody has chosen to give to git.
const SECRET_FILES: &[&str] = &[
    ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".htpasswd",
    ".dev.vars", "credentials", "credentials.json", "secrets.json", "secrets.toml", "secrets.yaml",
    "secrets.yml", "service-account.json", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519",
];
const SECRET_EXTENSIONS: &[&str] =
    &["env", "pem", "key", "p12", "pfx", "jks", "keystore", "tfstate", "tfvars"];
/// `.env.example` is there to be shared.
const TEMPLATE_EXTENSIONS: &[&str] = &["example", "sample", "template", "dist"];

#[derive(Default)]
pub struct Contents {
    pub entries: Vec<TreeEntry>,
    /// Submodules and other nested repositories, whose contents are theirs to keep.
    pub nested: Vec<PathBuf>,
    /// Untracked files that are left out, as they may hold secrets.
    pub withheld: Vec<PathBuf>,
    /// The files that went through each clean filter.
    pub filtered: BTreeMap<String, Vec<PathBuf>>,
}

impl Contents {
    pub fn of(git: &Git) -> Result<Self> {
        let mut contents = Self::default();
        let mut paths = BTreeSet::new();
        let index = git.bytes(&["ls-files", "-z", "--stage", "-t"])?;
        for row in fields(&index) {
            let tab = memchr::memchr(b'\t', row).context("git listed a file without its name")?;
            let path = &row[tab + 1..];
            paths.insert(path);
            let described = String::from_utf8_lossy(&row[..tab]);
            let [tag, mode, object, ..] = described.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            // A submodule keeps its place, and so does a file that a sparse checkout leaves out.
            let is_absent =
                || tag == "S" && git.root.join(native(path)).symlink_metadata().is_err();
            if let Some(mode) =
                Mode::named(mode).filter(|mode| *mode == Mode::Submodule || is_absent())
            {
                contents.add(path, mode, Content::Object(object.to_owned()));
            }
        }
        let untracked = git.bytes(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        for path in fields(&untracked) {
            if may_hold_secrets(path) {
                contents.withheld.push(native(path));
            } else {
                paths.insert(path);
            }
        }
        for path in paths {
            contents.add_from_disk(&git.root, path)?;
        }
        contents.apply_filters(git)?;
        Ok(contents)
    }

    fn add(&mut self, path: &[u8], mode: Mode, content: Content) {
        self.entries.push(TreeEntry { path: path.to_owned(), mode, content });
    }

    fn add_from_disk(&mut self, root: &Path, path: &[u8]) -> Result<()> {
        let relative = native(path);
        // The index may still list what was in a folder that is now a link.
        let mut folders = relative.ancestors().skip(1).filter(|folder| *folder != Path::new(""));
        if folders.any(|folder| root.join(folder).is_symlink()) {
            return Ok(());
        }
        let file = root.join(&relative);
        let found = match fs::symlink_metadata(&file) {
            Err(gone) if matches!(gone.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(());
            }
            found => found.with_context(|| format!("cannot read {}", file.display()))?,
        };
        if let Some(mode) = Mode::of(&found) {
            self.add(path, mode, Content::OnDisk);
        } else if file.join(".git").exists() {
            self.nested.push(relative);
        }
        Ok(())
    }

    /// A clean filter may be what encrypts a file, so such a file is stored as `git add` would.
    fn apply_filters(&mut self, git: &Git) -> Result<()> {
        let is_read =
            |entry: &TreeEntry| entry.mode.is_file() && matches!(entry.content, Content::OnDisk);
        let files: Vec<usize> =
            (0..self.entries.len()).filter(|&at| is_read(&self.entries[at])).collect();
        let paths: Vec<&[u8]> = files.iter().map(|&at| &self.entries[at].path[..]).collect();
        let answer = git.bytes_from(&["check-attr", "-z", "--stdin", "filter"], &paths.join(&0))?;
        // Each answer is a path, the attribute's name and its value.
        let values = answer.split(|&b| b == 0).skip(2).step_by(3);
        let mut by_filter: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (at, value) in files.into_iter().zip(values) {
            by_filter.entry(String::from_utf8_lossy(value).into_owned()).or_default().push(at);
        }
        for (filter, files) in by_filter {
            let is_set = |key| git.text(&["config", &format!("filter.{filter}.{key}")]).is_ok();
            if is_set("clean") || is_set("process") {
                self.store_through(git, &filter, &files).with_context(|| {
                    format!("nothing was saved, as git's filter \"{filter}\" failed")
                })?;
            }
        }
        Ok(())
    }

    fn store_through(&mut self, git: &Git, filter: &str, files: &[usize]) -> Result<()> {
        let paths: String = files.iter().map(|&at| quoted(&self.entries[at].path) + "\n").collect();
        // Otherwise git stores the file in the clear when its filter fails.
        let required = format!("filter.{filter}.required=true");
        let store = ["-c", &required, "hash-object", "-w", "--stdin-paths"];
        let objects = String::from_utf8(git.bytes_from(&store, paths.as_bytes())?)?;
        for (&at, object) in files.iter().zip(objects.lines()) {
            let entry = &mut self.entries[at];
            entry.content = Content::Object(object.to_owned());
            self.filtered.entry(filter.to_owned()).or_default().push(native(&entry.path));
        }
        Ok(())
    }
}

fn fields(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|&b| b == 0).filter(|field| !field.is_empty())
}

fn may_hold_secrets(path: &[u8]) -> bool {
    let path = String::from_utf8_lossy(path).to_ascii_lowercase();
    let name = path.rsplit('/').next().unwrap_or_default();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    listed(SECRET_FILES, name)
        || listed(SECRET_EXTENSIONS, extension)
        || (name.starts_with(".env.") && !listed(TEMPLATE_EXTENSIONS, extension))
}
