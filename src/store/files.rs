//! File operations that keep the store private, and that cannot hang.

#[cfg(not(windows))]
use std::fs::rename;
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::engine::call::Hash;
#[cfg(windows)]
use crate::system::windows::rename;

/// No file of the store comes near this, so a larger one is not ours.
const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_PLAIN_NAME: usize = 80;

/// Owner-only, and never waiting on a FIFO.
pub fn options() -> OpenOptions {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600),
        libc::O_NONBLOCK,
    );
    options
}

pub fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file, creating it and its folders if need be.
pub fn create(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    match (options.create(true).open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            create_folder(folder).and_then(|()| options.open(path))
        }
        (opened, _) => opened,
    }
}

pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// `None` when there is no such file.
pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match options().read(true).open(path) {
        Err(error) if is_absent(&error) => Ok(None),
        opened => read_rest(&opened?).map(Some),
    }
}

pub fn read_rest(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8 << 10);
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Replaces a file whole. The temporary file's name is fixed, so none pile up, and so writers of
/// one file must hold a lock.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    rename(&write_beside(path, bytes)?, path)
}

/// Like [`replace`], for a file that every call rewrites. On ext4 a rename over a file sends the
/// new one to the disk first, which costs more than all the rest of the hook. An exchange does not.
pub fn swap(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let temporary = write_beside(path, bytes)?;
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, &temporary, CWD, path, RenameFlags::EXCHANGE).is_ok() {
            return remove(&temporary);
        }
    }
    rename(&temporary, path)
}

fn write_beside(path: &Path, bytes: &[u8]) -> io::Result<PathBuf> {
    let temporary = path.with_extension("tmp");
    create(&temporary, options().write(true).truncate(true))?.write_all(bytes)?;
    Ok(temporary)
}

pub fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if is_absent(&error) { Ok(()) } else { Err(error) })
}

/// Each line starts with its newline, so that one cut short by a crash cannot spoil the next.
pub fn json_lines<T: Serialize>(values: impl IntoIterator<Item = T>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(1024);
    for value in values {
        bytes.push(b'\n');
        serde_json::to_writer(&mut bytes, &value)?;
    }
    Ok(bytes)
}

/// Appends in one write, and returns the file's new size.
pub fn append(mut file: &File, bytes: &[u8]) -> io::Result<u64> {
    file.write_all(bytes)?;
    io::Seek::stream_position(&mut file)
}

/// The lines that parse.
pub fn parse_lines<T: DeserializeOwned>(bytes: &[u8]) -> impl Iterator<Item = T> {
    bytes
        .split(|&b| b == b'\n')
        .filter(|line| !line.is_empty())
        .filter_map(|line| serde_json::from_slice(line).ok())
}

/// An exclusive lock, held until the file is dropped.
pub fn lock(path: &Path, patience: Duration) -> io::Result<File> {
    let file = create(path, options().write(true))?;
    if fs2::FileExt::try_lock_exclusive(&file).is_ok() {
        return Ok(file);
    }
    // Waiting in the kernel's queue is fair where polling would starve some of many hooks.
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new()
        .spawn(move || sender.send(fs2::FileExt::lock_exclusive(&file).map(|()| file)))?;
    receiver.recv_timeout(patience).unwrap_or_else(|_| {
        Err(io::Error::new(ErrorKind::TimedOut, "another process has held the lock for too long"))
    })
}

/// An id as a file name: itself when it is plain, else its hash. Upper case is not plain, since a
/// disk may ignore case.
pub fn name_for(id: &str) -> String {
    let plain = |b: u8| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-' || b == b'_';
    if !id.is_empty() && id.len() <= MAX_PLAIN_NAME && id.bytes().all(plain) {
        id.to_owned()
    } else {
        format!("={}", Hash::of(id))
    }
}
