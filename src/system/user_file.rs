//! A text file of the person's, rewritten with its encoding, its symlink and its mode kept.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

pub struct UserFile {
    pub path: PathBuf,
    /// `None` when there is no file.
    pub text: Option<String>,
    /// The encoding that its byte order mark names, if it has one.
    pub marked_as: Option<&'static Encoding>,
}

impl UserFile {
    pub fn open(path: &Path) -> Result<Self> {
        let shown = path.display();
        let bytes = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self { path: path.to_owned(), text: None, marked_as: None });
            }
            Ok(found) if !found.is_file() => bail!("{shown} is not a file"),
            _ => fs::read(path).with_context(|| format!("cannot read {shown}"))?,
        };
        let (text, encoding, damaged) = UTF_8.decode(&bytes);
        ensure!(!damaged, "{shown} is not {}. Save it as UTF-8", encoding.name());
        Ok(Self {
            path: path.to_owned(),
            text: Some(text.into_owned()),
            marked_as: Encoding::for_bom(&bytes).map(|(encoding, _)| encoding),
        })
    }

    pub fn save(&self, text: &str) -> Result<()> {
        let marked = format!("\u{feff}{text}");
        // encoding_rs reads UTF-16, but does not write it.
        let bytes = match self.marked_as {
            None => text.as_bytes().to_vec(),
            Some(encoding) if encoding == UTF_16LE => {
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Some(encoding) if encoding == UTF_16BE => {
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            Some(_) => marked.into_bytes(),
        };
        replace_keeping_mode(&self.path, &bytes)
            .with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Removes the file itself, and leaves a link to it.
    pub fn remove(&self) -> Result<()> {
        fs::canonicalize(&self.path)
            .and_then(fs::remove_file)
            .with_context(|| format!("cannot remove {}", self.path.display()))
    }

    /// The context for an error that kept the file from being changed.
    pub fn left_alone(&self) -> String {
        format!("{} was left as it is", self.path.display())
    }
}

fn replace_keeping_mode(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A link's target is replaced, even one that does not exist yet, and the link stays.
    let target = fs::canonicalize(path)
        .or_else(|_| fs::read_link(path).map(|link| path.with_file_name("").join(link)))
        .unwrap_or_else(|_| path.to_owned());
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    let temporary = target.with_extension(format!("tmp{}", std::process::id()));
    let written = fs::File::create(&temporary).and_then(|mut file| {
        if let Ok(existing) = target.metadata() {
            file.set_permissions(existing.permissions())?;
        }
        file.write_all(bytes)?;
        file.sync_all()
    });
    written
        .and_then(|()| fs::rename(&temporary, &target))
        .inspect_err(|_| drop(fs::remove_file(&temporary)))
}
