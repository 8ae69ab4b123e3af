//! OpenCode's tools, and the parts of a message, which its events and exports share.

use serde::Deserialize;
use serde_json::Value;

use crate::engine::call::{Call, Hash, Response};
use crate::engine::event::{Kind, Launch, Prompt, SIGNATURE, Sender, Tokens, TurnEnd, Usage};
use crate::host::json::{Field, Nested};
use crate::host::tools::{self, Tool, ToolUse, Tools};

const TOOLS: Tools = &[
    (&["bash"], Tool::Shell { command: "command" }),
    (
        &["edit"],
        Tool::Edit { path: "filePath", old: "oldString", new: "newString", all: "replaceAll" },
    ),
    (&["write"], Tool::Write { path: "filePath", content: "content" }),
    (&["read"], Tool::Read { path: "filePath" }),
    (&["apply_patch", "patch"], Tool::Patch { text: "patchText" }),
    (
        &[
            "grep", "glob", "list", "lsp", "webfetch", "websearch", "codesearch", "todowrite",
            "todoread", "skill",
        ],
        Tool::Look,
    ),
    (&["question"], Tool::Poll),
];
/// A call of a tool that does not exist becomes a call of this one, which succeeds.
const INVALID: &str = "invalid";
/// The tool that starts a subagent.
pub const TASK: &str = "task";

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct MessagePart<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    text: Field<'a>,
    synthetic: Field<'a>,
    pub tool: Field<'a>,
    #[serde(rename = "callID")]
    pub call_id: Field<'a>,
    pub state: CallState<'a>,
    /// This and the next two are set on the part that ends a step.
    pub id: Field<'a>,
    pub reason: Field<'a>,
    pub tokens: Nested<Counts>,
}

/// Where a call stands. With no `status` it has succeeded.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct CallState<'a> {
    pub status: Field<'a>,
    #[serde(alias = "args")]
    pub input: Field<'a>,
    output: Field<'a>,
    /// In place of `output`, from an MCP tool.
    content: Field<'a>,
    error: Field<'a>,
    metadata: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    /// None after a timeout.
    exit: Option<i64>,
    /// That of the subagent that a task started.
    session_id: Option<String>,
}

/// What is known of a message besides its parts.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Info<'a> {
    pub id: Field<'a>,
    pub role: Field<'a>,
    pub directory: Field<'a>,
    /// Of a subagent's session. In a message it names the prompt that is answered.
    #[serde(rename = "parentID")]
    pub parent_id: Field<'a>,
    pub time: Times,
    #[serde(rename = "modelID")]
    model: Field<'a>,
    tokens: Nested<Counts>,
    pub error: Field<'a>,
}

/// The end of a turn that failed with this error, if that is the model service's.
pub fn ended_by_api(error: Field) -> Option<Kind> {
    let error: Value = error.parse()?;
    let status = match error["name"].as_str()? {
        "APIError" => error["data"]["statusCode"].as_u64().unwrap_or(0),
        "ProviderAuthError" => 401,
        _ => return None,
    };
    Some(Kind::TurnEnded(TurnEnd::by_api(status)))
}

/// Milliseconds since 1970.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Times {
    pub created: u64,
    pub completed: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Counts {
    total: u64,
    input: u64,
    output: u64,
    reasoning: u64,
    cache: CacheCounts,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CacheCounts {
    read: u64,
    write: u64,
}

impl Counts {
    /// In some versions `output` includes `reasoning`, which only `total` shows.
    pub fn tokens(&self) -> Tokens {
        let mut tokens = Tokens {
            input: self.input,
            output: self.output.saturating_add(self.reasoning),
            cache_written: self.cache.write,
            cache_read: self.cache.read,
            ..Tokens::default()
        };
        if self.total > 0 {
            tokens.output = self.total.saturating_sub(tokens.prompt()).max(self.output);
            // Any excess that is left is the cache, counted as input too.
            let excess = tokens.total().saturating_sub(self.total);
            tokens.input = tokens.input.saturating_sub(excess);
        }
        tokens
    }
}

impl Info<'_> {
    pub fn usage(&self) -> Option<Usage> {
        let tokens = self.tokens.object()?.tokens();
        // A fork gives its copies new ids, and leaves the rest as it was.
        let kept = [self.time.created, self.time.completed.unwrap_or(0), tokens.total()];
        Some(Usage {
            // An export that was redacted for sharing can have one id for several messages.
            message: Hash::of(&*self.id.text()).then(self.time.created.to_le_bytes()),
            identity: Hash::of(kept.map(u64::to_le_bytes).concat()),
            model: self.model.owned(),
            tokens,
            time: self.time.completed,
            is_sum: false,
        })
    }
}

/// A message of nothing but the client's own parts is not the person's.
pub fn prompt(parts: &[MessagePart]) -> Kind {
    let typed = parts.iter().filter(|part| part.kind.is("text") && !part.synthetic.is_true());
    let texts: Vec<_> = typed.map(|part| part.text.text()).collect();
    let sender = if texts.is_empty() { Sender::Machine } else { Sender::Person };
    Kind::Prompt(Prompt::new(sender, &texts.join("\n")))
}

impl CallState<'_> {
    pub fn tool_use(&self, tool: Field, id: Field, cwd: &str) -> ToolUse {
        ToolUse::new(TOOLS, id.owned(), &tool.text(), tools::input(self.input), cwd)
    }

    pub fn outcome(&self, tool: Field, id: Field, cwd: &str) -> Call {
        let used = self.tool_use(tool, id, cwd);
        if let Some(error) = self.error.string() {
            return match without_warning(&error) {
                error if error.contains("The user rejected") => {
                    used.call(&Response::RefusedByPerson)
                }
                error if error.contains("Tool execution aborted") => used.pending(),
                error => used.failed(error),
            };
        }
        let whole = self.output.text() + self.content.text();
        let output = without_warning(&whole);
        match (used.tool, self.metadata().exit) {
            _ if self.status.string().is_some_and(|status| status != "completed") => used.pending(),
            _ if used.name == INVALID => used.failed(output),
            (Tool::Shell { .. }, Some(code)) => used.exited(code, output),
            (Tool::Shell { .. }, None) => {
                used.call(&Response::Failed { output, status: "Timed out" })
            }
            _ => used.succeeded(output),
        }
    }

    /// The session of the subagent that it started.
    pub fn subagent(&self) -> Option<String> {
        self.metadata().session_id
    }

    pub fn launched(&self) -> Option<Launch> {
        let description = self.input.parse::<serde_json::Value>();
        let agent_id = self.subagent()?;
        Some(Launch { agent_id, description: description?["description"].as_str()?.to_owned() })
    }

    fn metadata(&self) -> Metadata {
        self.metadata.parse().unwrap_or_default()
    }
}

/// The plugin adds the breaker's warnings to a tool's output, and the session keeps them there.
fn without_warning(output: &str) -> &str {
    output.split(&format!("\n\n{SIGNATURE}")).next().unwrap_or(output)
}
