//! Tells what a file holds from its first lines, whatever its name.

use std::io;

use crate::engine::event::Kind;
use crate::host::reading::{Opening, PEEKED_LINES, Source};
use crate::host::{self, Calls, Host};

pub enum Format {
    Empty,
    Transcript(&'static dyn Host, Opening),
    HookEvents(&'static dyn Host),
    Other,
}

impl Format {
    pub fn of(source: &Source) -> io::Result<Self> {
        let mut lines = source.glance()?;
        let mut format = Self::Empty;
        // The default host comes last, since it takes the most for its own.
        let mut untried: Vec<_> = host::ALL.iter().copied().rev().collect();
        for _ in 0..PEEKED_LINES {
            let Some(line) = lines.next_line()? else { break };
            for host in untried.extract_if(.., |host| host.transcripts().claims(&line)) {
                if let Some(opening) = host.transcripts().opening(source)? {
                    return Ok(Self::Transcript(host, opening));
                }
            }
            let is_event_of = |host: &&dyn Host| {
                let input = host.decode(&line, Calls::Skip);
                input.is_some_and(|input| !matches!(input.event.kind, Kind::Other))
            };
            if let Some(host) = host::sender_of(&line).filter(is_event_of) {
                return Ok(Self::HookEvents(host));
            }
            // A later event may yet show that another host sent them.
            if is_event_of(&host::DEFAULT) {
                format = Self::HookEvents(host::DEFAULT);
            } else if matches!(format, Self::Empty) {
                format = Self::Other;
            }
        }
        Ok(if lines.too_long > 0 && matches!(format, Self::Empty) { Self::Other } else { format })
    }
}
