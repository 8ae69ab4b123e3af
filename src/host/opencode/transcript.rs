//! Reads what `opencode export` prints: one JSON document for a session.

use std::io;
use std::path::{Path, PathBuf};

use super::export::{self, Export};
use super::log::{self, LogReader};
use super::tools::{self, MessagePart};
use crate::engine::event::Kind;
use crate::host::json;
use crate::host::reading::{
    Layout, LeftOut, Nearby, Opening, Reader, Recorder, Source, Transcripts, Wanted,
};

const FIRST_KEY: &str = "\"info\"";

pub struct Exports;

impl Transcripts for Exports {
    /// Its sessions are in a database, which only the client reads.
    fn folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn has_own_name(&self, file: &Path) -> bool {
        file.extension().is_some_and(|ending| ending == "json")
    }

    fn claims(&self, line: &str) -> bool {
        opens_export(line) || log::opening_in(line).is_some()
    }

    fn opening(&self, source: &Source) -> io::Result<Option<Opening>> {
        let first = |line: &str| match log::opening_in(line) {
            None if !opens_export(line) => None,
            log => Some(log),
        };
        match source.first_match(first)? {
            Some(None) => Ok(json::object(&source.document()?).map(opening_of)),
            log => Ok(log.flatten()),
        }
    }

    fn reader(&self, _: &Path, layout: Layout, _: &mut Recorder) -> Box<dyn Reader> {
        match layout {
            Layout::Log => Box::<LogReader>::default(),
            _ => Box::new(ExportReader),
        }
    }

    /// A subagent is a session of its own, which the person may have exported too.
    fn nearby(&self, main: &Path) -> Nearby {
        let folder = main.parent().filter(|_| self.has_own_name(main));
        Nearby { folders: folder.map(Path::to_owned).into_iter().collect(), prefix: "" }
    }

    fn export(&self, wanted: &Wanted, left_out: &mut LeftOut) -> Vec<Source> {
        export::sessions(wanted, left_out)
    }
}

/// Whether it is on one line or laid out on many.
fn opens_export(line: &str) -> bool {
    line.trim_start().trim_start_matches('{').trim_start().starts_with(FIRST_KEY)
}

fn opening_of(Export { info, messages }: Export) -> Opening {
    // A fork's first messages are older than the fork.
    let first = messages.first().map(|first| first.info.time.created).filter(|time| *time > 0);
    Opening {
        session_id: info.parent_id.owned().or_else(|| info.id.owned()),
        thread: info.id.text().into_owned(),
        parent: info.parent_id.owned(),
        cwd: info.directory.owned(),
        time: first.map_or(info.time.created, |first| first.min(info.time.created)),
        layout: Layout::Document,
        ..Opening::default()
    }
}

struct ExportReader;

impl Reader for ExportReader {
    fn take(&mut self, document: &str, out: &mut Recorder) -> Option<()> {
        let export: Export = json::object(document)?;
        for message in &export.messages {
            let info = &message.info;
            out.time = info.time.completed.unwrap_or(info.time.created);
            if info.role.is("user") {
                // A subagent's prompts come from its parent.
                if out.agent_id.is_none() {
                    out.push(tools::prompt(&message.parts));
                }
                continue;
            }
            let read = |part: &MessagePart| part.state.outcome(part.tool, part.call_id, &out.cwd);
            let calls = message.calls().map(read).collect();
            out.push(Kind::MessageEnded { calls, usage: info.usage() });
            if let Some(end) = tools::ended_by_api(info.error).filter(|_| out.agent_id.is_none()) {
                out.push(end);
            }
            let tasks = message.calls().filter(|part| part.tool.is(tools::TASK));
            for launch in tasks.filter_map(|part| part.state.launched()) {
                out.push(Kind::AgentLaunched(launch));
            }
        }
        if out.agent_id.is_some() {
            out.push(Kind::AgentStopped);
        }
        Some(())
    }
}
