//! Follows a live session's transcripts for its budgets. It reads only what they have gained, with
//! the readers and the tally that `report` uses.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::session::subagent_files;
use crate::engine::call::Hash;
use crate::engine::event::{Kind, Usage};
use crate::engine::prices::{Prices, Tally, shown_model};
use crate::engine::{DAY_SECONDS, Reading, Spent};
use crate::host::Host;
use crate::host::reading::{Carried, Layout, Lines, Recorder};

/// A request is written again, to its own file or to another, well before this many more are made.
const REMEMBERED_REQUESTS: u64 = 256;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TokenMeter {
    total: Spent,
    tally: Tally,
    /// By the hash of each file's path.
    cursors: BTreeMap<String, Cursor>,
    /// When the main file had last been written at the last reading. Older files hold nothing new.
    read_up_to: Option<SystemTime>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Cursor {
    offset: u64,
    carried: Carried,
}

impl TokenMeter {
    /// For the session and its subagents. A host without a transcript has each message's usage
    /// `reported` in an event. `others` gives the meters of the sessions that this one may be a
    /// fork of. `now` is in seconds since 1970.
    pub fn advance(
        &mut self,
        host: &dyn Host,
        main: &Path,
        reported: Option<&Usage>,
        others: impl FnOnce() -> Vec<Self>,
        prices: &Prices,
        now: u64,
    ) -> Reading {
        let written_at = main.metadata().and_then(|found| found.modified()).ok();
        let mut requests = self.read_on(host, main);
        requests.extend(reported.cloned());
        // A fork opens with its parent's requests, and has made none of its own before them.
        if self.total.tokens == 0 && !requests.is_empty() {
            let copied = copied_requests(&requests, &others());
            for usage in requests.drain(..copied) {
                self.tally.add(&usage, prices);
            }
        }
        for file in subagent_files(host, main, self.read_up_to) {
            requests.extend(self.read_on(host, &file));
        }
        self.read_up_to = written_at;

        let mut reading = Reading::default();
        for usage in &requests {
            let charge = self.tally.add(usage, prices);
            let added = Spent { tokens: charge.tokens, cost: charge.for_a_budget };
            self.total = self.total.plus(added);
            if usage.time.is_none_or(|time| now.saturating_sub(time / 1000) < DAY_SECONDS) {
                reading.fresh = reading.fresh.plus(added);
            }
            if charge.tokens > 0 && !charge.is_priced {
                reading.unpriced_model = Some(shown_model(usage.model()));
            }
        }
        self.tally.keep_latest(REMEMBERED_REQUESTS);
        Reading { total: self.total, ..reading }
    }

    fn read_on(&mut self, host: &dyn Host, path: &Path) -> Vec<Usage> {
        let name = Hash::of(path.as_os_str().as_encoded_bytes()).to_string();
        // A transcript that cannot be read now is tried again after the next message.
        self.cursors.entry(name).or_default().read_on(host, path).unwrap_or_default()
    }
}

/// How many of the first requests are copies. A meter remembers only its latest requests, but all
/// that come before a copy are copies too.
fn copied_requests(requests: &[Usage], others: &[TokenMeter]) -> usize {
    let known: HashSet<Hash> = others.iter().flat_map(|other| other.tally.identities()).collect();
    requests.iter().rposition(|usage| known.contains(&usage.identity)).map_or(0, |at| at + 1)
}

impl Cursor {
    fn read_on(&mut self, host: &dyn Host, path: &Path) -> io::Result<Vec<Usage>> {
        let size = path.metadata()?.len();
        if size < self.offset {
            *self = Self::default();
        }
        let mut requests = Vec::new();
        if size == self.offset {
            return Ok(requests);
        }
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(self.offset))?;
        let mut lines = Lines::growing(BufReader::new(file));
        let mut out = Recorder::of_file(path);
        out.skips_calls = true;
        out.carried = self.carried.clone();
        let mut reader = host.transcripts().reader(path, Layout::Rows, &mut out);
        let mut collect = |out: &mut Recorder| {
            for record in out.records.drain(..) {
                if let Kind::MessageEnded { usage: Some(usage), .. } = record.event.kind
                    && usage.tokens.total() > 0
                {
                    requests.push(usage);
                }
            }
        };
        while let Some(line) = lines.next_line()? {
            reader.take(&line, &mut out);
            collect(&mut out);
        }
        reader.finish(&mut out);
        collect(&mut out);
        *self = Self { offset: self.offset + lines.consumed, carried: out.carried };
        Ok(requests)
    }
}
