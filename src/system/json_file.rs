//! Edits a person's JSON and keeps all else: order, layout, comments and line endings.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{
    CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode, CstStringLit,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::engine::call::Hash;
use crate::system::user_file::UserFile;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// For a client that ignores a whole file for one comment or trailing comma.
    Strict,
    Commented,
}

pub struct JsonFile {
    /// The contents when it was read.
    pub value: Value,
    tree: CstRootNode,
}

fn parse_options() -> ParseOptions {
    ParseOptions {
        allow_missing_commas: false,
        allow_loose_object_property_names: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    }
}

/// JSON with comments and trailing commas. A blank text is an empty object.
pub fn parse_forgivingly(text: &str) -> Result<Value, String> {
    let value: Option<Value> = jsonc_parser::parse_to_serde_value(text, &parse_options())
        .map_err(|error| error.to_string())?;
    Ok(value.unwrap_or_else(|| serde_json::json!({})))
}

/// A client's own file, for looking something up. One that is missing or broken holds nothing.
pub fn read_or_null(path: &Path) -> Value {
    let text = UserFile::open(path).ok().and_then(|file| file.text);
    text.and_then(|text| parse_forgivingly(&text).ok()).unwrap_or_default()
}

pub fn input_value(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input_value).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(name, value)| (name.clone(), input_value(value))).collect(),
        ),
    }
}

impl JsonFile {
    /// A file that is blank or missing holds an empty object.
    pub fn read(file: &UserFile, dialect: Dialect) -> Result<Self> {
        ensure!(
            dialect == Dialect::Commented || file.marked_as != Some(encoding_rs::UTF_16BE),
            "it is in a form of UTF-16 that the client does not read. Save it as UTF-8"
        );
        Self::parse(file.text.as_deref().unwrap_or_default(), dialect)
    }

    pub fn parse(text: &str, dialect: Dialect) -> Result<Self> {
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let value: Value = match (serde_json::from_str(text), dialect) {
            (Ok(value), _) => value,
            (Err(_), Dialect::Commented) => {
                parse_forgivingly(text).map_err(|cause| anyhow!(cause))?
            }
            (Err(error), Dialect::Strict) if parse_forgivingly(text).is_ok() => bail!(
                "it has a comment or a trailing comma, with which the client ignores the whole \
                 file ({error}). Remove that"
            ),
            (Err(error), Dialect::Strict) => bail!("it is not valid JSON ({error}). Correct that"),
        };
        ensure!(value.is_object(), "it must hold one JSON object, from line 1 column 1");
        Ok(Self { value, tree: CstRootNode::parse(text, &parse_options())? })
    }

    pub fn root(&self) -> CstObject {
        self.tree.object_value_or_set()
    }

    /// The text with the edits made so far.
    pub fn text(&self) -> String {
        self.tree.to_string()
    }

    pub fn layout(&self) -> Spacing {
        let (tokens, gaps) = self.tokens_and_gaps();
        Spacing { tokens: Hash::of(tokens.concat()), gaps }
    }

    /// The text, spaced as `layout` says if that was taken from the same contents.
    pub fn text_in(&self, layout: &Spacing) -> String {
        let (tokens, _) = self.tokens_and_gaps();
        let fits = Hash::of(tokens.concat()) == layout.tokens
            && layout.gaps.len() == tokens.len() + 1
            && layout.gaps.iter().all(|gap| gap.trim().is_empty());
        if !fits {
            return self.text();
        }
        let spaced = tokens.iter().zip(&layout.gaps[1..]).flat_map(|(token, gap)| [token, gap]);
        layout.gaps[..1].iter().chain(spaced).map(String::as_str).collect()
    }

    /// There is a gap before each token, and one after the last.
    fn tokens_and_gaps(&self) -> (Vec<String>, Vec<String>) {
        let mut tokens = Vec::new();
        let mut gaps = Vec::new();
        let mut gap = String::new();
        for leaf in self.tree.children().iter().flat_map(leaves) {
            if leaf.is_whitespace() || leaf.is_newline() {
                gap += &leaf.to_string();
            } else {
                tokens.push(leaf.to_string());
                gaps.push(std::mem::take(&mut gap));
            }
        }
        gaps.push(gap);
        (tokens, gaps)
    }
}

/// A document's whitespace, and nothing of what it says. The editor tidies the lines around each
/// edit, so undoing the edit does not bring the same bytes back without this.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Spacing {
    tokens: Hash,
    gaps: Vec<String>,
}

fn leaves(node: &CstNode) -> Vec<CstNode> {
    match node {
        CstNode::Container(container) => container.children().iter().flat_map(leaves).collect(),
        CstNode::Leaf(_) => vec![node.clone()],
    }
}

/// A name may stand twice in an object. Readers take the last.
pub fn properties_named(object: &CstObject, name: &str) -> Vec<CstObjectProp> {
    let mut properties = object.properties();
    properties.retain(|property| property.decoded_name().as_deref() == Some(name));
    properties
}

/// The value in force for a name.
pub fn member(object: &CstObject, name: &str) -> Option<CstNode> {
    properties_named(object, name).pop()?.value()
}

/// The value in force for a name, which is added with `otherwise` if there is none.
pub fn member_or(object: &CstObject, name: &str, otherwise: CstInputValue) -> Option<CstNode> {
    if member(object, name).is_none() {
        keeping_one_line(&object.clone().into(), || drop(object.append(name, otherwise)));
    }
    member(object, name)
}

pub fn push(list: &CstArray, value: CstInputValue) {
    keeping_one_line(&list.clone().into(), || drop(list.append(value)));
}

/// Runs `add`, and keeps a container that was written on one line on one line. The editor would
/// spread the addition over several.
fn keeping_one_line(container: &CstNode, add: impl FnOnce()) {
    let has_members = |node: &CstNode| !node.children_exclude_trivia_and_tokens().is_empty();
    let enclosing = container.ancestors().map(CstNode::from);
    let model = std::iter::once(container.clone())
        .chain(enclosing)
        .filter(|node| node.as_object().is_some() || node.as_array().is_some())
        .find(has_members);
    let on_one_line = model.is_some_and(|model| !model.to_string().contains('\n'));
    add();
    if !on_one_line {
        return;
    }
    for newline in leaves(container).into_iter().filter(CstNode::is_newline) {
        let after_comma = newline.previous_sibling().is_some_and(|node| node.is_comma());
        let indent = newline.next_siblings().map_while(|node| node.as_whitespace());
        for (at, space) in indent.collect::<Vec<_>>().into_iter().enumerate() {
            space.set_value(if after_comma && at == 0 { " " } else { "" }.to_owned());
        }
        newline.remove();
    }
}

/// The new string keeps the old one's escapes, such as `\u00e9` for `é`.
pub fn set_string(literal: &CstStringLit, text: &str) {
    literal.set_raw_value(spelled_like(text, &literal.raw_value()));
}

fn spelled_like(text: &str, model: &str) -> String {
    let mut escapes = HashMap::new();
    let mut rest = model;
    while let Some(at) = rest.find('\\') {
        let (escape, after) =
            rest[at..].split_at(if rest[at..].starts_with("\\u") { 6 } else { 2 });
        let unit = if escape == "\\/" {
            Some(b'/'.into())
        } else {
            u16::from_str_radix(&escape[2..], 16).ok()
        };
        escapes.extend(unit.map(|unit| (unit, escape)));
        rest = after;
    }
    let spell = |c: char| {
        let escaped: Option<String> =
            c.encode_utf16(&mut [0; 2]).iter().map(|unit| escapes.get(unit).copied()).collect();
        escaped.unwrap_or_else(|| {
            let literal = Value::from(c.to_string()).to_string();
            literal[1..literal.len() - 1].to_owned()
        })
    };
    format!("\"{}\"", text.chars().map(spell).collect::<String>())
}
