//! A session's files, merged in order of time, with nothing in it twice.

use std::path::Path;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use super::files::SessionFiles;
use crate::engine::call::Hash;
use crate::engine::event::{Kind, Tokens};
use crate::host::reading::{Lines, Reader, Record, Recorder, Transcripts};

pub struct Stream<'a> {
    format: &'static dyn Transcripts,
    /// Files not yet opened, each with its first time, the earliest last.
    unopened: Vec<(u64, &'a Path)>,
    open: Vec<Source<'a>>,
    seen: FxHashSet<Hash>,
    pub damaged_lines: usize,
}

struct Source<'a> {
    path: &'a Path,
    lines: Option<Lines>,
    reader: Box<dyn Reader>,
    out: Recorder,
}

impl<'a> Stream<'a> {
    pub fn new(files: &'a SessionFiles) -> Self {
        let format = files.host.transcripts();
        let start = |file| format.opening(file).ok().flatten().map_or(0, |opening| opening.time);
        let mut unopened: Vec<(u64, &Path)> =
            files.agents.iter().map(|file| (start(file), file.as_path())).collect();
        unopened.sort_by(|a, b| b.cmp(a));
        unopened.extend(files.main.as_deref().map(|main| (0, main)));
        Self { format, unopened, open: Vec::new(), seen: FxHashSet::default(), damaged_lines: 0 }
    }

    /// The next record, and the file that holds it.
    pub fn next_record(&mut self) -> Result<Option<(Record, &'a Path)>> {
        let unreadable = |path: &Path| format!("cannot read {}", path.display());
        loop {
            for source in &mut self.open {
                source.fill(&mut self.damaged_lines).with_context(|| unreadable(source.path))?;
            }
            self.open.retain(|source| !source.out.records.is_empty());
            let times = self.open.iter().map(|source| source.out.records[0].time);
            let earliest = times.zip(0..).min();
            // Files are opened only when their turn comes, as a session may have hundreds.
            let is_due = |time| earliest.is_none_or(|(earliest, _)| time <= earliest);
            if let Some((time, path)) = self.unopened.pop_if(|(time, _)| is_due(*time)) {
                let mut out = Recorder::default();
                out.time = time;
                self.open.push(Source {
                    path,
                    lines: Some(Lines::open(path).with_context(|| unreadable(path))?),
                    reader: self.format.reader(path, &mut out),
                    out,
                });
                continue;
            }
            let Some((_, at)) = earliest else { return Ok(None) };
            let Some(mut record) = self.open[at].out.records.pop_front() else { continue };
            self.drop_copies(&mut record);
            return Ok(Some((record, self.open[at].path)));
        }
    }

    /// A subagent's rows can be both in its own file and in its parent's.
    fn drop_copies(&mut self, record: &mut Record) {
        let Kind::MessageEnded { calls, usage } = &mut record.event.kind else { return };
        // Behind a gateway every call can have one id, so only a message's own are compared.
        let message = usage.as_ref().map(|usage| usage.message).unwrap_or_default();
        calls.retain(|call| {
            call.id.as_ref().is_none_or(|id| self.seen.insert(message.then(id).and(call.key)))
        });
        if let Some(usage) = usage
            && !self.seen.insert(message)
        {
            usage.tokens = Tokens::default();
        }
    }
}

impl Source<'_> {
    /// Reads on until there is a record or the file ends.
    fn fill(&mut self, damaged_lines: &mut usize) -> std::io::Result<()> {
        while let Some(lines) = self.lines.as_mut().filter(|_| self.out.records.is_empty()) {
            let understood = match lines.next_line()? {
                Some(line) => self.reader.take(&line, &mut self.out),
                None => {
                    self.lines = None;
                    self.reader.finish(&mut self.out)
                }
            };
            *damaged_lines += usize::from(understood.is_none());
        }
        Ok(())
    }
}
