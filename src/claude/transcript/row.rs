//! One line of a transcript, in the shapes that the client's versions have written.

use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::claude::event::{Text, borrowed};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Row<'a> {
    #[serde(rename = "type")]
    pub kind: Option<Text<'a>>,
    pub uuid: Option<Text<'a>>,
    pub parent_uuid: Option<Text<'a>>,
    pub session_id: Option<Text<'a>>,
    pub agent_id: Option<Text<'a>>,
    pub cwd: Option<Text<'a>>,
    pub timestamp: Option<Text<'a>>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub message: Option<Message<'a>>,
    pub tool_use_result: Option<&'a RawValue>,
    /// In a `progress` row, a subagent's own row.
    pub data: Option<Progress<'a>>,
    /// A prompt typed while the agent was working.
    pub attachment: Option<Attachment<'a>>,
    /// Present when the line is a recorded hook event instead.
    #[serde(rename = "hook_event_name")]
    pub hook_event: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Progress<'a> {
    pub agent_id: Option<Text<'a>>,
    pub message: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: Option<Text<'a>>,
    pub prompt: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Message<'a> {
    pub id: Option<Text<'a>>,
    pub content: Content<'a>,
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Usage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
}

/// Tokens of every kind, and how many of them were read from the cache.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    pub total: u64,
    pub cached: u64,
}

impl From<Usage> for Tokens {
    fn from(usage: Usage) -> Self {
        let kinds =
            [usage.input_tokens, usage.output_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens];
        Self {
            total: kinds.into_iter().flatten().fold(0, u64::saturating_add),
            cached: usage.cache_read_input_tokens.unwrap_or(0),
        }
    }
}

/// A message's blocks. A bare string is read as one text block.
#[derive(Default)]
pub struct Content<'a>(pub Vec<Block<'a>>);

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Option<Text<'a>>,
    pub text: Option<Text<'a>>,
    pub id: Option<Text<'a>>,
    pub name: Option<Text<'a>>,
    pub input: Option<&'a RawValue>,
    pub tool_use_id: Option<Text<'a>>,
    pub content: Option<&'a RawValue>,
    pub is_error: Option<bool>,
}

impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    // An untagged enum would buffer the message first, which is slow and cannot hold raw values.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<'a>(PhantomData<Content<'a>>);
        impl<'de: 'a, 'a> Visitor<'de> for Either<'a> {
            type Value = Content<'a>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("text or a list of blocks")
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Content(vec![Block { text: Some(Text(text.to_owned().into())), ..Block::default() }]))
            }

            fn visit_seq<S: SeqAccess<'de>>(self, blocks: S) -> Result<Self::Value, S::Error> {
                Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(blocks)).map(Content)
            }
        }
        deserializer.deserialize_any(Either(PhantomData))
    }
}

impl<'a> Row<'a> {
    /// `None` for a damaged line. Rows of other types may reuse a field's name in any way, and come back empty.
    pub fn parse(line: &'a str) -> Option<Self> {
        #[derive(Deserialize)]
        struct Typed {
            r#type: String,
        }
        if !line.trim_start().starts_with('{') {
            return None;
        }
        serde_json::from_str(line).ok().or_else(|| {
            let other = serde_json::from_str::<Typed>(line)
                .ok()
                .filter(|typed| typed.r#type != "user" && typed.r#type != "assistant")?;
            Some(Self { kind: Some(Text(other.r#type.into())), ..Self::default() })
        })
    }

    pub fn is(&self, kind: &str) -> bool {
        borrowed(&self.kind) == Some(kind)
    }

    /// Milliseconds since 1970.
    pub fn time(&self) -> Option<u64> {
        borrowed(&self.timestamp)?.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok()
    }
}
