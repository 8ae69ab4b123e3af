//! Reads what `opencode run --format json` prints. It has no folder, model, prompts or subagents.

use serde::Deserialize;

use super::tools::MessagePart;
use crate::engine::call::{Call, Hash};
use crate::engine::event::Kind;
use crate::host::json::{self, Field};
use crate::host::reading::{Opening, Reader, Recorder};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct LogRow<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    /// Milliseconds since 1970.
    timestamp: Field<'a>,
    #[serde(rename = "sessionID")]
    session_id: Field<'a>,
    part: MessagePart<'a>,
}

pub fn opening_in(line: &str) -> Option<Opening> {
    if !line.contains("\"sessionID\"") {
        return None;
    }
    let row = json::object::<LogRow>(line)?;
    row.kind.string()?;
    let time = Some(row.timestamp.count()).filter(|time| *time > 0)?;
    Some(Opening::of_log(row.session_id.owned()?, time))
}

#[derive(Default)]
pub struct LogReader {
    session_id: Option<String>,
    /// Those of the step under way.
    calls: Vec<Call>,
}

impl Reader for LogReader {
    fn take(&mut self, line: &str, out: &mut Recorder) -> Option<()> {
        let row: LogRow = json::object(line)?;
        let part = &row.part;
        if row.session_id.raw().is_none() {
            return Some(());
        }
        out.time = row.timestamp.parse().unwrap_or(out.time);
        if self.session_id != row.session_id.owned() {
            self.finish(out);
            self.session_id = row.session_id.owned();
            out.start_run(self.session_id.clone(), "");
        }
        if row.kind.is("tool_use") {
            self.calls.push(part.state.outcome(part.tool, part.call_id, &out.cwd));
        } else if row.kind.is("step_finish") {
            let tokens = part.tokens.object().map(|counts| counts.tokens());
            let message = out.stamp().and(Hash::of(&*part.id.text()));
            let usage = tokens.map(|tokens| out.usage(message, None, tokens));
            out.push(Kind::MessageEnded { calls: std::mem::take(&mut self.calls), usage });
            if part.reason.is("stop") {
                out.push(Kind::turn_ended());
                // What follows is another run, even if it continues this session.
                self.session_id = None;
            }
        }
        Some(())
    }

    /// A run can be killed in the middle of a step.
    fn finish(&mut self, out: &mut Recorder) {
        if !self.calls.is_empty() {
            out.push(Kind::MessageEnded { calls: std::mem::take(&mut self.calls), usage: None });
        }
    }
}
