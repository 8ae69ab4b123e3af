//! Our stdin, kept so that every attempt can be given all of it.

use std::io::{self, ErrorKind, Read, Write};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::TICK;

pub const MAX_MEGABYTES: usize = 10;
const CHUNK_BYTES: usize = 64 << 10;

/// It is read only as fast as an attempt takes it, so a pipe that stays open holds nothing up.
#[derive(Clone, Default)]
pub struct KeptInput(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    bytes: Vec<u8>,
    /// More came than is kept. The attempt under way got it all the same.
    is_cut: bool,
}

impl KeptInput {
    pub fn give_to(&self, command: &mut Command) -> io::Result<()> {
        let (reader, mut writer) = io::pipe()?;
        command.stdin(reader);
        let input = self.clone();
        thread::spawn(move || {
            let mut given = 0;
            while let Some(chunk) = input.after(given)
                && writer.write_all(&chunk).is_ok()
            {
                given += chunk.len();
            }
        });
        Ok(())
    }

    pub fn is_cut(&self) -> bool {
        self.kept().is_cut
    }

    /// What follows the first `given` bytes, or `None` at the end of the input.
    fn after(&self, given: usize) -> Option<Vec<u8>> {
        let known = || Some(self.kept().bytes.get(given..)?.chunks(CHUNK_BYTES).next()?.to_vec());
        known().or_else(|| {
            // An earlier attempt's thread may be waiting here too, and keep more before we get in.
            let mut stdin = io::stdin().lock();
            known().or_else(|| self.read_more(&mut stdin))
        })
    }

    fn read_more(&self, stdin: &mut impl Read) -> Option<Vec<u8>> {
        let mut chunk = vec![0; CHUNK_BYTES];
        loop {
            match stdin.read(&mut chunk) {
                Ok(read @ 1..) => break chunk.truncate(read),
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    thread::sleep(TICK);
                }
                Ok(0) | Err(_) => return None,
            }
        }
        let mut kept = self.kept();
        kept.is_cut |= kept.bytes.len() + chunk.len() > MAX_MEGABYTES << 20;
        if !kept.is_cut {
            kept.bytes.extend(&chunk);
        }
        Some(chunk)
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
