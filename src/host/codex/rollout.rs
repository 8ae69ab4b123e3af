//! One line of a rollout, which is Codex's transcript, and the forms of its tools' output.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use serde::Deserialize;

use crate::engine::call::Hash;
use crate::engine::event::{Tokens, Usage};
use crate::host::intake::repair;
use crate::host::json::{self, Field, Nested};

/// A command's row holds up to 64 KiB of output, and rows of parallel calls may follow it.
const TAIL_BYTES: [u64; 2] = [16 << 10, 2 << 20];

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct RolloutRow<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub timestamp: Field<'a>,
    pub payload: Payload<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Payload<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    /// Of a thread. Its session's is that of the first thread.
    pub id: Field<'a>,
    pub session_id: Field<'a>,
    /// What started the thread.
    pub source: Field<'a>,
    pub history_mode: Field<'a>,
    pub cwd: Field<'a>,
    pub model: Field<'a>,
    pub message: Field<'a>,
    pub call_id: Field<'a>,
    pub namespace: Field<'a>,
    pub name: Field<'a>,
    pub arguments: Field<'a>,
    pub input: Field<'a>,
    pub output: Field<'a>,
    pub item: Nested<Item<'a>>,
    pub rate_limits: Field<'a>,
    info: Nested<Counted>,
    usage: Option<Counts>,
    thread_token_usage: Option<Counts>,
}

/// What newer versions record of each call that ran, also from within a script.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Item<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub id: Field<'a>,
    pub status: Field<'a>,
    pub content: Field<'a>,
    pub command: Field<'a>,
    pub cwd: Field<'a>,
    pub exit_code: Field<'a>,
    pub aggregated_output: Field<'a>,
    pub changes: Field<'a>,
    pub stderr: Field<'a>,
    pub server: Field<'a>,
    pub tool: Field<'a>,
    pub arguments: Field<'a>,
    pub result: Field<'a>,
    pub error: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counted {
    total_token_usage: Option<Counts>,
    last_token_usage: Option<Counts>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Counts {
    /// With those from and for the cache.
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

impl RolloutRow<'_> {
    /// Two kinds of row report a request. The thread's total so far shows that it is the same one.
    pub fn usage(&self) -> Option<Usage> {
        let payload = &self.payload;
        let (own, total) = match payload.info.object() {
            Some(counted) => (counted.last_token_usage?, counted.total_token_usage?),
            None => (payload.usage?, payload.thread_token_usage?),
        };
        let cached = own.cached_input_tokens.saturating_add(own.cache_write_input_tokens);
        Some(Usage {
            message: Hash::of(total.input_tokens.to_le_bytes())
                .then(total.output_tokens.to_le_bytes()),
            model: payload.model.owned(),
            tokens: Tokens {
                input: own.input_tokens.saturating_sub(cached),
                output: own.output_tokens,
                cache_written: own.cache_write_input_tokens,
                cache_read: own.cached_input_tokens,
                ..Tokens::default()
            },
            time: self.timestamp.time(),
        })
    }
}

/// The exit code and output of a command that has just ended.
pub fn finished_command(transcript: &str, id: &str) -> Option<(i64, String)> {
    last_row_with(transcript, id, |row| {
        let item = row.payload.item.object().filter(|item| item.id.is(id))?;
        Some((item.exit_code.parse()?, item.aggregated_output.text().into_owned()))
    })
}

/// What `read` makes of the last row near the end that holds `text` and that it has a use for.
pub fn last_row_with<T>(
    transcript: &str,
    text: &str,
    read: impl Fn(RolloutRow) -> Option<T>,
) -> Option<T> {
    if !std::path::Path::new(transcript).is_file() {
        return None;
    }
    let mut file = File::open(transcript).ok()?;
    let size = file.metadata().ok()?.len();
    TAIL_BYTES.into_iter().find_map(|length| {
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(size.saturating_sub(length))).ok()?;
        (&file).take(length).read_to_end(&mut tail).ok()?;
        let lines = tail.rsplit(|&byte| byte == b'\n');
        let mut lines = lines.filter(|line| memchr::memmem::find(line, text.as_bytes()).is_some());
        lines.find_map(|line| read(json::object(&repair(line))?))
    })
}

/// The text of a result, which for an MCP tool lies one level down.
pub fn result_text(result: Field<'_>) -> Cow<'_, str> {
    #[derive(Deserialize)]
    struct Wrapped<'a> {
        #[serde(borrow)]
        content: Field<'a>,
    }
    let wrapped = result.raw().and_then(json::object::<Wrapped>);
    wrapped
        .map(|wrapped| wrapped.content)
        .filter(|inner| inner.raw().is_some())
        .unwrap_or(result)
        .text()
}

/// Codex opens an output with lines of its own, among them the time taken.
pub fn preamble(output: &str) -> &str {
    const END: &str = "\nOutput:\n";
    let end = output.find(END).filter(|end| output[..*end].lines().count() <= 5);
    end.map(|end| &output[..end + END.len()]).filter(|own| own.contains("Wall time")).unwrap_or("")
}

pub fn without_preamble(output: &str) -> &str {
    &output[preamble(output).len()..]
}
