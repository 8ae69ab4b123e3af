//! One line of a rollout, which is Codex's transcript, and the forms of its tools' output.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use serde::Deserialize;
use serde_json::Value;

use crate::engine::event::{Tokens, TurnEnd};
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
    parent_thread_id: Field<'a>,
    pub forked_from_id: Field<'a>,
    pub turn_id: Field<'a>,
    /// When the thread began. A fork that copies the row keeps it.
    pub timestamp: Field<'a>,
    service_tier: Field<'a>,
    thread_settings: Nested<ThreadSettings<'a>>,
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
    error: Field<'a>,
    info: Nested<Counted>,
    usage: Option<Counts>,
    thread_token_usage: Option<Counts>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ThreadSettings<'a> {
    service_tier: Field<'a>,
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
pub struct Counts {
    /// With those from and for the cache.
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

impl Counts {
    pub fn tokens(self) -> Tokens {
        let tokens = Tokens {
            input: self.input_tokens,
            output: self.output_tokens,
            cache_written: self.cache_write_input_tokens,
            cache_read: self.cached_input_tokens,
            ..Tokens::default()
        };
        tokens.with_cache_in_input()
    }
}

impl Payload<'_> {
    /// For the row that ends a turn, if the model service did that.
    pub fn ended_by_api(&self) -> Option<TurnEnd> {
        let cause = self.error.parse::<Value>()?["codex_error_info"].take();
        // A cause is a name, or an object of one name with its details.
        let details = cause.as_object().and_then(|named| named.values().next());
        Some(TurnEnd::by_api(match cause.as_str() {
            Some("unauthorized") => 401,
            Some("usage_limit_exceeded") => 429,
            _ => details.and_then(|details| details["http_status_code"].as_u64()).unwrap_or(0),
        }))
    }

    /// The tokens of a request, and the thread's total with it.
    pub fn spent(&self) -> Option<(Tokens, Tokens)> {
        let (own, total) = match self.info.object() {
            Some(counted) => (counted.last_token_usage?, counted.total_token_usage?),
            None => (self.usage?, self.thread_token_usage?),
        };
        Some((own.tokens(), total.tokens()))
    }

    /// In a `session_meta`, the thread of which this one is a subagent.
    pub fn parent(&self) -> Option<String> {
        let source: Value = self.source.parse().unwrap_or_default();
        let spawner = source["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
        let session = self.session_id.owned().filter(|id| !self.id.is(id));
        session.or_else(|| self.parent_thread_id.owned()).or(spawner.map(str::to_owned))
    }

    /// Whether requests go to the faster tier from here on, if the row says.
    pub fn is_fast(&self) -> Option<bool> {
        let tier = self.thread_settings.object().map_or(self.service_tier, |it| it.service_tier);
        let is_stated = tier.raw().is_some() || self.thread_settings.object().is_some();
        Some(tier.is("priority") || tier.is("fast")).filter(|_| is_stated)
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

/// The error with which the model service ended a rollout's last turn. No hook hears of that.
pub fn last_turn_error(transcript: &str) -> Option<String> {
    last_row_with(transcript, "\"type\":\"task_", |row| Some(row.payload.ended_by_api()))??.error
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
