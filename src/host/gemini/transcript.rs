//! Turns Gemini CLI's chats into records. A message is written again each time that it changes.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use super::product::config_dir;
use super::tools::{self, TOOLS};
use crate::engine::call::{Call, Hash};
use crate::engine::event::{Kind, Tokens, Usage};
use crate::host::json::{self, Field, Nested};
use crate::host::reading::{Lines, Opening, Reader, Recorder, Transcripts, files_below};
use crate::host::tools::input;

/// A session's file is named by its time and this much of its id.
const ID_IN_NAME: usize = 8;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct ChatRow<'a> {
    session_id: Field<'a>,
    project_hash: Field<'a>,
    start_time: Field<'a>,
    id: Field<'a>,
    #[serde(rename = "type")]
    kind: Field<'a>,
    timestamp: Field<'a>,
    model: Field<'a>,
    tokens: Option<Counts>,
    content: Nested<ChatPart<'a>>,
    tool_calls: Nested<ToolCall<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    /// With the cached.
    input: u64,
    cached: u64,
    tool: u64,
    output: u64,
    thoughts: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ToolCall<'a> {
    id: Field<'a>,
    name: Field<'a>,
    args: Field<'a>,
    result: Nested<ChatPart<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct ChatPart<'a> {
    text: Field<'a>,
    function_response: Option<FunctionResponse<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct FunctionResponse<'a> {
    id: Field<'a>,
    response: Returned<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Returned<'a> {
    output: Field<'a>,
    error: Field<'a>,
}

impl ChatRow<'_> {
    fn prompt(&self) -> Option<Cow<'_, str>> {
        let text = match &self.content {
            Nested::Text(text) => text.into(),
            parts => parts.list().first()?.text.string()?,
        };
        Some(text).filter(|text| self.kind.is("user") && !text.starts_with("<session_context>"))
    }

    fn usage(&self) -> Option<Usage> {
        let counts = self.tokens.as_ref()?;
        let tokens = Tokens {
            input: counts.input.saturating_sub(counts.cached).saturating_add(counts.tool),
            output: counts.output.saturating_add(counts.thoughts),
            cache_read: counts.cached,
            ..Tokens::default()
        };
        Some(Usage {
            message: Hash::of(&*self.id.text()),
            model: self.model.owned(),
            tokens,
            time: self.timestamp.time(),
        })
    }
}

/// The client notes the project beside the folder of its chats.
fn project_of(chat: &Path) -> Option<String> {
    let chats = chat.ancestors().find(|folder| folder.ends_with("chats"))?;
    let noted = fs::read_to_string(chats.with_file_name(".project_root")).ok()?;
    Some(noted.trim().to_owned())
}

pub struct Chats;

impl Transcripts for Chats {
    fn folder(&self) -> Option<PathBuf> {
        Some(config_dir()?.join("tmp"))
    }

    fn may_open_with(&self, first_line: &str) -> bool {
        first_line.contains("projectHash")
    }

    fn opening(&self, path: &Path) -> io::Result<Option<Opening>> {
        let mut lines = Lines::glance(path)?;
        let line = lines.next_line()?.unwrap_or_default();
        let row = json::object::<ChatRow>(&line).filter(|row| row.project_hash.raw().is_some());
        Ok(row.map(|row| Opening {
            session_id: row.session_id.owned(),
            cwd: project_of(path),
            time: row.start_time.time().unwrap_or(0),
            ..Opening::default()
        }))
    }

    fn reader(&self, path: &Path, out: &mut Recorder) -> Box<dyn Reader> {
        let own_name = self.main_of(path).and(path.file_stem());
        out.agent_id = own_name.map(|name| name.to_string_lossy().into_owned());
        out.cwd = project_of(path).unwrap_or_default();
        Box::<ChatReader>::default()
    }

    fn usage(&self, line: &str) -> Option<Usage> {
        json::object::<ChatRow>(line)?.usage()
    }

    fn subagent_files(&self, main: &Path) -> Vec<PathBuf> {
        let session_id = self.opening(main).ok().flatten().and_then(|opening| opening.session_id);
        let folder = session_id.map(|id| main.with_file_name(crate::engine::text::file_name(&id)));
        folder.and_then(|folder| files_below(&folder).ok()).unwrap_or_default()
    }

    /// A subagent's file lies in a folder named after its session.
    fn main_of(&self, file: &Path) -> Option<PathBuf> {
        let folder = file.parent()?;
        let chats = folder.parent().filter(|chats| chats.ends_with("chats"))?;
        let ending = format!("{}.jsonl", folder.file_name()?.to_str()?.get(..ID_IN_NAME)?);
        let mut files = fs::read_dir(chats).ok()?.flatten().map(|entry| entry.path());
        files.find(|main| main.to_string_lossy().ends_with(&ending))
    }
}

#[derive(Default)]
struct ChatReader {
    /// The ids of the calls and prompts read so far.
    known: HashSet<String>,
}

impl Reader for ChatReader {
    fn take(&mut self, line: &str, out: &mut Recorder) -> Option<()> {
        let row: ChatRow = json::object(line)?;
        out.set_time(row.timestamp);
        for call in row.tool_calls.list() {
            if self.known.insert(call.id.text().into_owned()) {
                out.start_call(TOOLS, call.id, &call.name.text(), input(call.args));
            }
        }
        // A result is with its call, or in the next message, or both.
        let results = row.tool_calls.list().iter().flat_map(|call| call.result.list());
        let answers =
            results.chain(row.content.list()).filter_map(|part| part.function_response.as_ref());
        let calls: Vec<_> = answers.filter_map(|answer| answered(answer, out)).collect();
        let usage = row.usage();
        if !calls.is_empty() || usage.is_some() {
            out.push(Kind::MessageEnded { calls, usage });
        } else if let Some(text) = row.prompt()
            && let Some(id) = row.id.owned()
            && self.known.insert(id)
        {
            out.push_prompt(&text);
        }
        Some(())
    }
}

fn answered(answer: &FunctionResponse, out: &mut Recorder) -> Option<Call> {
    let used = out.end_call(answer.id)?;
    Some(match answer.response.error.string() {
        Some(error) => tools::failed(&used, &error),
        None => tools::returned(&used, &answer.response.output.text(), None),
    })
}
