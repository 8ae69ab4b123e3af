//! Turns Gemini CLI's chats into records. A message is written again each time that it changes.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::log::{self, LogReader};
use super::product::config_dir;
use super::tools::{self, TOOLS};
use crate::engine::call::{Call, Hash};
use crate::engine::event::{Kind, Tokens};
use crate::engine::text::file_name;
use crate::host::json::{self, Field, Nested};
use crate::host::reading::{
    Layout, Nearby, Opening, Reader, Recorder, Source, Transcripts, is_json_lines,
};
use crate::host::tools::input;

const CHATS: &str = "chats";
const PROJECT_NOTE: &str = ".project_root";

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
    /// All of them, in a chat that is one document.
    messages: Nested<Box<ChatRow<'a>>>,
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

    fn tokens(&self) -> Option<Tokens> {
        let counts = self.tokens.as_ref()?;
        Some(Tokens {
            input: counts.input.saturating_sub(counts.cached).saturating_add(counts.tool),
            output: counts.output.saturating_add(counts.thoughts),
            cache_read: counts.cached,
            ..Tokens::default()
        })
    }

    /// `None` for any but a chat's first row.
    fn opening(&self, path: &Path, layout: Layout) -> Option<Opening> {
        self.project_hash.raw()?;
        // A subagent's file lies in a folder named after its session.
        let folder = path.parent().filter(|it| it.parent().is_some_and(|up| up.ends_with(CHATS)));
        let name = |part: &std::ffi::OsStr| part.to_string_lossy().into_owned();
        let parent = folder.and_then(Path::file_name).map(name);
        let own_name = path.file_stem().filter(|_| parent.is_some()).map(name);
        Some(Opening {
            session_id: self.session_id.owned(),
            thread: own_name.or(self.session_id.owned()).unwrap_or_default(),
            parent,
            cwd: project_of(path),
            time: self.start_time.time().unwrap_or(0),
            layout,
            ..Opening::default()
        })
    }
}

/// The client notes the project beside the folder of its chats.
fn project_of(chat: &Path) -> Option<String> {
    let chats = chat.ancestors().find(|folder| folder.ends_with(CHATS))?;
    let noted = fs::read_to_string(chats.with_file_name(PROJECT_NOTE)).ok()?;
    Some(noted.trim().to_owned())
}

pub struct Chats;

impl Transcripts for Chats {
    fn folders(&self) -> Vec<PathBuf> {
        config_dir().map(|folder| folder.join("tmp")).into_iter().collect()
    }

    /// Older versions keep a chat as one document, in a `.json` file.
    fn has_own_name(&self, file: &Path) -> bool {
        file.ancestors().take(3).any(|folder| folder.ends_with(CHATS))
            && (is_json_lines(file) || file.extension().is_some_and(|ending| ending == "json"))
    }

    fn is_companion(&self, file: &Path) -> bool {
        file.ends_with(PROJECT_NOTE)
    }

    fn claims(&self, line: &str) -> bool {
        line.contains("\"projectHash\"") || log::opening_in(line).is_some()
    }

    fn opening(&self, source: &Source) -> io::Result<Option<Opening>> {
        let mut lines = source.glance()?;
        let line = lines.next_line()?.unwrap_or_default();
        if line.trim() == "{" {
            let document = source.document()?;
            let chat = json::object::<ChatRow>(&document);
            return Ok(chat.and_then(|chat| chat.opening(&source.path, Layout::Document)));
        }
        let row = json::object::<ChatRow>(&line);
        match row.and_then(|row| row.opening(&source.path, Layout::Rows)) {
            None => source.first_match(log::opening_in),
            opening => Ok(opening),
        }
    }

    fn reader(&self, _: &Path, layout: Layout, _: &mut Recorder) -> Box<dyn Reader> {
        match layout {
            Layout::Log => Box::<LogReader>::default(),
            _ => Box::<ChatReader>::default(),
        }
    }

    fn nearby(&self, main: &Path) -> Nearby {
        let opening = main.is_file().then(|| self.opening(&Source::file(main)).ok().flatten());
        let session_id = opening.flatten().and_then(|opening| opening.session_id);
        let folder = session_id.map(|id| main.with_file_name(file_name(&id)));
        Nearby { folders: folder.into_iter().collect(), prefix: "" }
    }

    /// Older versions name a project's folder by the SHA-256 of its path, and note nothing in it.
    fn is_filed_under(&self, file: &Path, folder: &Path) -> bool {
        let digest = Sha256::digest(folder.as_os_str().as_encoded_bytes());
        let name: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
        file.iter().any(|part| *part == *name)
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
        self.take_row(&row, out);
        for message in row.messages.list() {
            self.take_row(message, out);
        }
        Some(())
    }
}

impl ChatReader {
    fn take_row(&mut self, row: &ChatRow, out: &mut Recorder) {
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
        let message = Hash::of(&*row.id.text());
        let usage = row.tokens().map(|tokens| out.usage(message, row.model.owned(), tokens));
        if !calls.is_empty() || usage.is_some() {
            out.push(Kind::MessageEnded { calls, usage });
        } else if let Some(text) = row.prompt()
            && let Some(id) = row.id.owned()
            && self.known.insert(id)
        {
            out.push_prompt(&text);
        }
    }
}

fn answered(answer: &FunctionResponse, out: &mut Recorder) -> Option<Call> {
    let used = out.end_call(answer.id)?;
    Some(match answer.response.error.string() {
        Some(error) => tools::failed(&used, &error),
        None => tools::returned(&used, &answer.response.output.text(), None),
    })
}
