//! Reads a file of JSON lines one at a time, in the encodings in which people save them.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::host::intake;

const BUFFER_BYTES: usize = 64 << 10;
const GLANCE_BYTES: usize = 2 << 10;

pub struct Lines {
    input: Box<dyn BufRead + Send>,
    /// How much of the input's buffer the last line took up.
    lent: usize,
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
        let text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(File::open(path)?);
        Ok(Self {
            input: Box::new(BufReader::with_capacity(bytes, text)),
            lent: 0,
            line: Vec::new(),
        })
    }

    /// The next line that is not blank, ready to parse.
    pub fn next_line(&mut self) -> io::Result<Option<Cow<'_, str>>> {
        self.input.consume(std::mem::take(&mut self.lent));
        loop {
            // A line that lies whole in the buffer is parsed where it is.
            let buffer = self.input.fill_buf()?;
            if let Some(end) =
                memchr::memchr(b'\n', buffer).filter(|end| !is_blank(&buffer[..*end]))
            {
                self.lent = end + 1;
                return Ok(Some(intake::repair(&self.input.fill_buf()?[..end])));
            }
            self.line.clear();
            let read = self.input.read_until(b'\n', &mut self.line)?;
            if read == 0 {
                return Ok(None);
            }
            if !is_blank(&self.line) {
                return Ok(Some(intake::repair(&self.line)));
            }
        }
    }
}

fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii_start().is_empty()
}
