//! Reads JSON lines one at a time, in bounded memory.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use crate::host::intake;

/// A longer line is skipped. The zeros that a crash leaves in a file can be of any length.
pub const MAX_LINE_BYTES: usize = 32 << 20;

pub struct Lines {
    input: Box<dyn BufRead + Send>,
    line: Vec<u8>,
    /// A last line without its newline is still being written, and is left for later.
    is_growing: bool,
    /// The bytes of the lines read so far.
    pub consumed: u64,
    /// How many were skipped for their length.
    pub too_long: usize,
}

impl Lines {
    pub fn new(input: impl BufRead + Send + 'static) -> Self {
        let input = Box::new(input);
        Self { input, line: Vec::new(), is_growing: false, consumed: 0, too_long: 0 }
    }

    /// For a file that its client is still writing.
    pub fn growing(input: impl BufRead + Send + 'static) -> Self {
        Self { is_growing: true, ..Self::new(input) }
    }

    /// The next line that is not blank, ready to parse.
    pub fn next_line(&mut self) -> io::Result<Option<Cow<'_, str>>> {
        loop {
            self.line.clear();
            let mut bounded = self.input.by_ref().take(MAX_LINE_BYTES as u64);
            let read = bounded.read_until(b'\n', &mut self.line)?;
            let is_whole = self.line.ends_with(b"\n");
            if !is_whole && read == MAX_LINE_BYTES {
                self.too_long += 1;
                self.consumed += (read + self.input.skip_until(b'\n')?) as u64;
                continue;
            }
            if read == 0 || (!is_whole && self.is_growing) {
                return Ok(None);
            }
            self.consumed += read as u64;
            if !self.line.trim_ascii_start().is_empty() {
                return Ok(Some(intake::repair(&self.line)));
            }
        }
    }
}
