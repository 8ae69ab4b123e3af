//! Which session last edited each file, in a table of fixed size that never needs pruning.

use std::io::{self, Read, Seek, SeekFrom, Write};

use super::{Store, files};
use crate::engine::call::Hash;

/// Two files that share a slot overwrite each other, which at worst hides a collision.
const SLOTS: u64 = 1024;
const SLOT_BYTES: usize = 128;
/// Edits further apart than this are taken to be in turn.
const WINDOW_SECONDS: u64 = 5 * 60;

impl Store {
    /// Records an edit, and returns the folder name of another session that has just edited the
    /// same file.
    pub fn note_edit(
        &self,
        file: &str,
        session_name: &str,
        now: u64,
    ) -> io::Result<Option<String>> {
        let hash = Hash::of(file);
        let place = SeekFrom::Start(hash.bucket(SLOTS) * SLOT_BYTES as u64);
        let mut table = files::create(
            &self.state_dir.join("edits.table"),
            files::options().read(true).write(true),
        )?;
        let mut slot = [0; SLOT_BYTES];
        table.seek(place)?;
        let filled = table.read(&mut slot)?;
        table.seek(place)?;
        table.write_all(
            format!("{:width$}\n", format!("{hash} {now} {session_name}"), width = SLOT_BYTES - 1)
                .as_bytes(),
        )?;

        let earlier = String::from_utf8_lossy(&slot[..filled]);
        let [earlier_file, time, name] = earlier.split_whitespace().collect::<Vec<_>>()[..] else {
            return Ok(None);
        };
        let recent = time.parse().is_ok_and(|time| now.abs_diff(time) <= WINDOW_SECONDS);
        Ok((recent && earlier_file == hash.to_string() && name != session_name)
            .then(|| name.to_owned()))
    }
}
