//! Reads a file of JSON lines one at a time, in the encodings in which people save them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use crate::claude::intake;

const BUFFER_BYTES: usize = 64 << 10;
const GLANCE_BYTES: usize = 2 << 10;
const LONG_LINE: usize = 64 << 10;

pub struct Lines {
    input: Box<dyn BufRead + Send>,
    line: Vec<u8>,
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::buffered(path, BUFFER_BYTES)
    }

    /// For reading only the first few lines.
    pub fn glance(path: &Path) -> io::Result<Self> {
        Self::buffered(path, GLANCE_BYTES)
    }

    fn buffered(path: &Path, bytes: usize) -> io::Result<Self> {
        let mut input = BufReader::with_capacity(bytes, File::open(path)?);
        if crate::encoding::is_utf16(input.fill_buf()?) {
            let mut bytes = Vec::new();
            input.read_to_end(&mut bytes)?;
            return Ok(Self::over(Cursor::new(crate::encoding::decode_lossy(&bytes).into_bytes())));
        }
        Ok(Self::over(input))
    }

    pub fn over(input: impl BufRead + Send + 'static) -> Self {
        Self { input: Box::new(input), line: Vec::new() }
    }

    /// As `read_until`, whose search for the newline is several times slower.
    fn read_line(&mut self) -> io::Result<usize> {
        loop {
            let buffer = self.input.fill_buf()?;
            let end = memchr::memchr(b'\n', buffer).map(|newline| newline + 1);
            let taken = end.unwrap_or(buffer.len());
            self.line.extend_from_slice(&buffer[..taken]);
            self.input.consume(taken);
            if end.is_some() || taken == 0 {
                return Ok(self.line.len());
            }
        }
    }

    /// The next line that is not blank, ready to parse.
    pub fn next(&mut self) -> io::Result<Option<std::borrow::Cow<'_, str>>> {
        loop {
            self.line.clear();
            let read = self.read_line()?;
            if read == 0 {
                return Ok(None);
            }
            if read > LONG_LINE {
                // The hook sees long strings shortened, and must come to the same verdicts.
                self.line = intake::read(&self.line[..])?.bytes;
            }
            if !self.line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.line).trim_ascii().is_empty() {
                return Ok(Some(intake::repair(&self.line)));
            }
        }
    }
}
