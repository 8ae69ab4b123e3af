//! Reads Claude Code's transcripts as one stream for each session.

pub mod layout;
mod lines;
mod meter;
mod reader;
mod row;

use std::path::Path;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

pub use layout::SessionFiles;
pub use lines::Lines;
pub use meter::TokenMeter;
use reader::Reader;
pub use reader::{Item, What};
use row::Row;
pub use row::Tokens;

use crate::call::Hash;

/// A session's files, merged in order of time, with nothing in it twice.
pub struct Stream<'a> {
    /// Files not yet opened, each with its first time, the earliest last.
    unopened: Vec<(u64, &'a Path)>,
    open: Vec<Source<'a>>,
    seen: FxHashSet<Hash>,
    pub damaged_lines: usize,
}

struct Source<'a> {
    path: &'a Path,
    lines: Option<Lines>,
    reader: Reader,
}

impl<'a> Stream<'a> {
    pub fn new(files: &'a SessionFiles) -> Self {
        let mut unopened: Vec<(u64, &Path)> = files
            .agents
            .iter()
            .map(|file| (layout::peek(file).map_or(0, |peek| peek.time), file.as_path()))
            .collect();
        unopened.sort_by(|a, b| b.cmp(a));
        unopened.extend(files.main.as_deref().map(|main| (0, main)));
        Self { unopened, open: Vec::new(), seen: FxHashSet::default(), damaged_lines: 0 }
    }

    /// The next item, and the file that holds it.
    pub fn next_item(&mut self) -> Result<Option<(Item, &'a Path)>> {
        loop {
            for source in &mut self.open {
                source
                    .fill(&mut self.damaged_lines)
                    .with_context(|| format!("cannot read {}", source.path.display()))?;
            }
            self.open.retain(|source| !source.reader.items.is_empty());
            let earliest = self
                .open
                .iter()
                .enumerate()
                .map(|(at, source)| (source.reader.items[0].time, at))
                .min();
            // Files are opened only when their turn comes, as a session may have hundreds.
            if let Some((time, path)) = self
                .unopened
                .pop_if(|(time, _)| earliest.is_none_or(|(earliest, _)| *time <= earliest))
            {
                self.open.push(Source::open(path, time)?);
                continue;
            }
            let Some((_, at)) = earliest else { return Ok(None) };
            let Some(mut item) = self.open[at].reader.items.pop_front() else { continue };
            if let What::Message { id, calls, tokens } = &mut item.what {
                // A subagent's rows can be both in its own file and in its parent's.
                calls.retain(|call| {
                    call.id.as_ref().is_none_or(|id| self.seen.insert(Hash::of(id)))
                });
                if !self.seen.insert(*id) {
                    *tokens = Tokens::default();
                }
            }
            return Ok(Some((item, self.open[at].path)));
        }
    }
}

impl<'a> Source<'a> {
    fn open(path: &'a Path, time: u64) -> Result<Self> {
        let owner = layout::agent_of(path).map(str::to_owned);
        let mut reader = Reader::new(owner.clone());
        if let Some((agent, description)) =
            owner.and_then(|agent| Some((agent, layout::description(path)?)))
        {
            reader.items.push_back(Item {
                time,
                agent: None,
                what: What::Launched { agent, description },
            });
        }
        Ok(Self {
            path,
            lines: Some(
                Lines::open(path).with_context(|| format!("cannot read {}", path.display()))?,
            ),
            reader,
        })
    }

    /// Reads on until there is an item or the file ends.
    fn fill(&mut self, damaged_lines: &mut usize) -> std::io::Result<()> {
        while let Some(lines) = self.lines.as_mut().filter(|_| self.reader.items.is_empty()) {
            let Some(line) = lines.next_line()? else {
                self.lines = None;
                self.reader.finish();
                break;
            };
            match Row::parse(&line) {
                Some(row) => self.reader.take(&row),
                None => *damaged_lines += 1,
            }
        }
        Ok(())
    }
}
