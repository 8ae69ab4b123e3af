//! The text of a transcript, however it is kept.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use ruzstd::decoding::StreamingDecoder;

use super::lines::{Lines, MAX_LINE_BYTES};
use crate::host::intake;

/// How many lines may pass before a file must have shown what it is. A log can open with other
/// output.
pub const PEEKED_LINES: usize = 200;
const BUFFER_BYTES: usize = 64 << 10;
const GLANCE_BUFFER_BYTES: usize = 4 << 10;
/// A session that is one JSON document must be held whole.
const MAX_DOCUMENT_MEGABYTES: usize = 256;

#[derive(Clone)]
pub struct Source {
    /// For an export, only a name to show.
    pub path: PathBuf,
    /// What a client has printed. It is not redacted, so it stays off the disk.
    exported: Option<Arc<[u8]>>,
}

impl Source {
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), exported: None }
    }

    pub fn exported(name: String, bytes: Vec<u8>) -> Self {
        Self { path: name.into(), exported: Some(bytes.into()) }
    }

    pub fn lines(&self) -> io::Result<Lines> {
        Ok(Lines::new(BufReader::with_capacity(BUFFER_BYTES, self.text()?)))
    }

    /// For reading only the first few lines.
    pub fn glance(&self) -> io::Result<Lines> {
        let start = self.text()?.take(2 * MAX_LINE_BYTES as u64);
        Ok(Lines::new(BufReader::with_capacity(GLANCE_BUFFER_BYTES, start)))
    }

    /// What `read` makes of the first line that it understands, if one comes soon enough.
    pub fn first_match<T>(&self, read: impl Fn(&str) -> Option<T>) -> io::Result<Option<T>> {
        let mut lines = self.glance()?;
        for _ in 0..PEEKED_LINES {
            let Some(line) = lines.next_line()? else { break };
            if let Some(found) = read(&line) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// All of it, ready to parse.
    pub fn document(&self) -> io::Result<String> {
        let limit = MAX_DOCUMENT_MEGABYTES << 20;
        let mut bytes = Vec::new();
        if self.text()?.take(limit as u64).read_to_end(&mut bytes)? == limit {
            let cause = format!("one JSON document of more than {MAX_DOCUMENT_MEGABYTES} MB");
            return Err(io::Error::other(cause));
        }
        Ok(intake::repair(&bytes).into_owned())
    }

    fn text(&self) -> io::Result<impl Read + Send + use<>> {
        let bytes: Box<dyn Read + Send> = match &self.exported {
            Some(bytes) => Box::new(Cursor::new(bytes.clone())),
            None if self.path.extension().is_some_and(|ending| ending == "zst") => {
                let packed = BufReader::new(File::open(&self.path)?);
                let damaged = |_| io::Error::other("not compressed with zstd, as its name says");
                Box::new(StreamingDecoder::new(packed).map_err(damaged)?)
            }
            None => Box::new(File::open(&self.path)?),
        };
        Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
    }
}
