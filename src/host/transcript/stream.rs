//! A session's files, merged in order of time, with no call in it twice.

use std::path::Path;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use super::session::{SessionFiles, Transcript};
use crate::engine::call::Hash;
use crate::engine::event::Kind;
use crate::engine::text::counted;
use crate::host::reading::{Layout, Lines, MAX_LINE_BYTES, Reader, Record, Recorder};
use crate::host::{self, Host};

pub struct Stream<'a> {
    host: &'static dyn Host,
    /// The earliest last.
    unopened: Vec<&'a Transcript>,
    open: Vec<OpenFile<'a>>,
    seen: FxHashSet<Hash>,
    pub skipped: Skipped,
}

/// How many lines could not be read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Skipped {
    pub damaged: usize,
    pub too_long: usize,
    /// In a log, those that another client printed.
    pub foreign: usize,
}

impl Skipped {
    pub fn notes(self, file: &Path) -> impl Iterator<Item = String> {
        let limit = format!(" of more than {} MB", MAX_LINE_BYTES >> 20);
        let kinds = [
            (self.damaged, "damaged line", String::new()),
            (self.too_long, "line", limit),
            (self.foreign, "line", " of another client".to_owned()),
        ];
        kinds.into_iter().filter(|(count, ..)| *count > 0).map(move |(count, noun, detail)| {
            format!("skipped {}{detail} in {}", counted(count, noun), file.display())
        })
    }
}

struct OpenFile<'a> {
    path: &'a Path,
    /// `None` once all are read.
    lines: Option<Lines>,
    reader: Box<dyn Reader>,
    out: Recorder,
    /// For a log, into which a script may have sent several clients, the one that is read.
    log_of: Option<&'static dyn Host>,
}

impl<'a> Stream<'a> {
    pub fn new(files: &'a SessionFiles) -> Self {
        let mut unopened: Vec<_> = files.transcripts.iter().collect();
        unopened.sort_by_key(|each| (each.opening.parent.is_some(), each.opening.time));
        unopened.reverse();
        Self {
            host: files.host,
            unopened,
            open: Vec::new(),
            seen: FxHashSet::default(),
            skipped: Skipped::default(),
        }
    }

    /// The next record, and the file that holds it.
    pub fn next_record(&mut self) -> Result<Option<(Record, &'a Path)>> {
        let unreadable = |path: &Path| format!("cannot read {}", path.display());
        loop {
            for file in &mut self.open {
                file.fill(&mut self.skipped).with_context(|| unreadable(file.path))?;
            }
            self.open.retain(|file| !file.out.records.is_empty());
            let times = self.open.iter().map(|file| file.out.records[0].time);
            let earliest = times.zip(0..).min();
            // Files are opened only when their turn comes, as a session may have hundreds.
            let is_due = |time| earliest.is_none_or(|(earliest, _)| time <= earliest);
            if let Some(next) = self.unopened.pop_if(|next| is_due(next.opening.time)) {
                self.open(next).with_context(|| unreadable(&next.source.path))?;
                continue;
            }
            let Some((_, at)) = earliest else { return Ok(None) };
            let Some(mut record) = self.open[at].out.records.pop_front() else { continue };
            self.drop_copied_calls(&mut record);
            return Ok(Some((record, self.open[at].path)));
        }
    }

    fn open(&mut self, Transcript { source, opening }: &'a Transcript) -> std::io::Result<()> {
        let mut out = Recorder::of_file(&source.path);
        out.time = opening.time;
        out.cwd = opening.cwd.clone().unwrap_or_default();
        out.agent_id = opening.parent.as_ref().map(|_| opening.thread.clone());
        let mut reader = self.host.transcripts().reader(&source.path, opening.layout, &mut out);
        let mut lines = None;
        if opening.layout != Layout::Document {
            lines = Some(source.lines()?);
        } else if reader.take(&source.document()?, &mut out).is_none() {
            self.skipped.damaged += 1;
        }
        let log_of = Some(self.host).filter(|_| opening.layout == Layout::Log);
        self.open.push(OpenFile { path: &source.path, lines, reader, out, log_of });
        Ok(())
    }

    /// A subagent's rows can be both in its own file and in its parent's.
    fn drop_copied_calls(&mut self, record: &mut Record) {
        let Kind::MessageEnded { calls, usage } = &mut record.event.kind else { return };
        // Behind a gateway every call can have one id, so only a message's own are compared.
        let message = usage.as_ref().map_or(record.stamp, |usage| usage.message);
        calls.retain(|call| {
            call.id.as_ref().is_none_or(|id| self.seen.insert(message.then(id).and(call.key)))
        });
    }
}

impl OpenFile<'_> {
    /// Reads on until there is a record or the file ends.
    fn fill(&mut self, skipped: &mut Skipped) -> std::io::Result<()> {
        while let Some(lines) = self.lines.as_mut().filter(|_| self.out.records.is_empty()) {
            if let Some(line) = lines.next_line()? {
                skipped.damaged += usize::from(self.reader.take(&line, &mut self.out).is_none());
                let unread = self.log_of.filter(|_| self.out.records.is_empty());
                skipped.foreign += usize::from(unread.is_some_and(|own| is_foreign(&line, own)));
            } else {
                skipped.too_long += lines.too_long;
                self.lines = None;
                self.reader.finish(&mut self.out);
            }
        }
        Ok(())
    }
}

fn is_foreign(line: &str, own: &dyn Host) -> bool {
    let mut others = host::ALL.iter().filter(|other| other.id() != own.id());
    others.any(|other| other.transcripts().claims(line)) && !own.transcripts().claims(line)
}
