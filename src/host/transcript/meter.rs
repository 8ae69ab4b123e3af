//! Counts a live session's tokens and their cost, reading only what its transcripts have gained.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::engine::call::Hash;
use crate::engine::event::Usage;
use crate::engine::prices::{Money, Prices, shown_model};
use crate::engine::recent::latest;
use crate::engine::{DAY_SECONDS, Reading, Spent};
use crate::host::intake::repair;
use crate::host::reading::Transcripts;

/// The rows of one message lie close together, even where side chains interleave.
const RECENT_MESSAGES: usize = 8;
/// Names the cursor that counts what events report.
const REPORTED: &str = "events";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TokenMeter(BTreeMap<String, Cursor>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Cursor {
    offset: u64,
    tokens: u64,
    /// The latest messages, with what each has added so far.
    recent: Vec<(Hash, u64)>,
    cost: Money,
    recent_costs: Vec<(Hash, Money)>,
}

impl TokenMeter {
    /// For the session and its subagents. A host without a transcript has each message's usage
    /// `reported` in an event. `now` is in seconds since 1970.
    pub fn advance(
        &mut self,
        format: &dyn Transcripts,
        main: &Path,
        reported: Option<&Usage>,
        prices: &Prices,
        now: u64,
    ) -> Reading {
        let mut reading = Reading::default();
        let mut count = |cursor: &mut Cursor, usage: &Usage| {
            let model = usage.model.as_deref().unwrap_or_default();
            let added = cursor.count(usage, prices.cost(model, usage.tokens));
            if usage.time.is_none_or(|time| now.saturating_sub(time / 1000) < DAY_SECONDS) {
                reading.fresh = reading.fresh.plus(added);
            }
            if added.tokens > 0 && !prices.knows(model) {
                reading.unpriced_model = Some(shown_model(model));
            }
        };
        for file in format.subagent_files(main).iter().map(AsRef::as_ref).chain([main]) {
            let name = Hash::of(Path::as_os_str(file).as_encoded_bytes()).to_string();
            // A transcript that cannot be read now is tried again after the next message.
            let _ = self.0.entry(name).or_default().advance(format, file, &mut count);
        }
        if let Some(usage) = reported {
            count(self.0.entry(REPORTED.to_owned()).or_default(), usage);
        }
        for cursor in self.0.values() {
            reading.total = reading.total.plus(Spent { tokens: cursor.tokens, cost: cursor.cost });
        }
        reading
    }
}

impl Cursor {
    fn advance(
        &mut self,
        format: &dyn Transcripts,
        path: &Path,
        mut count: impl FnMut(&mut Self, &Usage),
    ) -> std::io::Result<()> {
        let size = path.metadata()?.len();
        if size < self.offset {
            *self = Self::default();
        }
        if size == self.offset {
            return Ok(());
        }
        let (mut input, mut line) = (BufReader::new(File::open(path)?), Vec::new());
        input.seek(SeekFrom::Start(self.offset))?;
        // A line without its newline is still being written.
        while input.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.offset += line.len() as u64;
            if let Some(usage) = format.usage(&repair(&line)) {
                count(self, &usage);
            }
            line.clear();
        }
        Ok(())
    }

    /// Returns what this row adds to the earlier rows of its message.
    fn count(&mut self, usage: &Usage, cost: Money) -> Spent {
        let id = usage.message;
        let (_, tokens) =
            latest(&mut self.recent, RECENT_MESSAGES, |(known, _)| *known == id, || (id, 0));
        let is_own = |(known, _): &(Hash, Money)| *known == id;
        let (_, paid) = latest(&mut self.recent_costs, RECENT_MESSAGES, is_own, || (id, Money(0)));
        let counted = Spent { tokens: *tokens, cost: *paid };
        let added = Spent { tokens: usage.tokens.total(), cost }.beyond(counted);
        *tokens += added.tokens;
        *paid = *paid + added.cost;
        self.tokens = self.tokens.saturating_add(added.tokens);
        self.cost = self.cost + added.cost;
        added
    }
}
