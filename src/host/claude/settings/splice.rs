//! Changes JSON text by cutting and pasting, so that removing what was appended gives back the same bytes.
//!
//! jsonc-parser's own editor spreads a one-line container over several lines, which cannot be undone.

use std::collections::HashMap;
use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::cst::CstInputValue;
use serde_json::Value;

const DEFAULT_INDENT: &str = "  ";

/// Valid JSON. Places in it are JSON pointers, and an edit of a place that does not exist does nothing.
pub struct Document(pub String);

/// A value, with the ranges of the text that it takes up.
struct Spot {
    /// Where it starts, counting its name if it has one.
    start: usize,
    value: Range<usize>,
    /// Its properties or elements.
    members: Vec<Range<usize>>,
}

fn members<'n, 't>(node: &'n Node<'t>) -> Vec<(String, Range<usize>, &'n Node<'t>)> {
    match node {
        Node::Object(object) => {
            let properties = object.properties.iter();
            properties
                .map(|each| (each.name.as_str().to_owned(), each.start()..each.end(), &each.value))
                .collect()
        }
        Node::Array(array) => array
            .elements
            .iter()
            .enumerate()
            .map(|(at, each)| (at.to_string(), each.start()..each.end(), each))
            .collect(),
        _ => Vec::new(),
    }
}

impl Document {
    pub fn get(&self, pointer: &str) -> Option<Value> {
        serde_json::from_str(&self.0[self.find(pointer)?.value]).ok()
    }

    /// The whitespace inside an empty object or array.
    pub fn hollow(&self, pointer: &str) -> Option<&str> {
        let spot = self.find(pointer).filter(|spot| spot.members.is_empty())?;
        self.0[spot.value].strip_prefix(['{', '['])?.strip_suffix(['}', ']'])
    }

    pub fn set_hollow(&mut self, pointer: &str, whitespace: &str) {
        if let Some(Spot { value, .. }) =
            self.find(pointer).filter(|_| whitespace.trim_ascii().is_empty())
        {
            self.0.replace_range(value.start + 1..value.end - 1, whitespace);
        }
    }

    /// The new string keeps the old one's escapes, such as `\u00e9` for `é`.
    pub fn set_string(&mut self, pointer: &str, text: &str) {
        if let Some(spot) = self.find(pointer) {
            let literal = spelled_like(text, &self.0[spot.value.clone()]);
            self.0.replace_range(spot.value, &literal);
        }
    }

    /// Adds a last member, laid out like its neighbour. An object's has a name.
    pub fn append(&mut self, pointer: &str, name: Option<&str>, value: &CstInputValue) {
        let Some(container) = self.find(pointer) else { return };
        let unit = self.indent_unit();
        let member = |lead: Option<&str>| render_member(name, value, lead, unit);
        let (range, text) = match container.members.last() {
            Some(last) => {
                let lead = self.line_lead(last.start);
                (last.end..last.end, format!(",{}{}", lead.unwrap_or(" "), member(lead)))
            }
            None => {
                let newline = if self.0.contains("\r\n") { "\r\n" } else { "\n" };
                let text = match if pointer.is_empty() {
                    Some(newline)
                } else {
                    self.line_lead(container.start)
                } {
                    Some(lead) => {
                        format!("{lead}{unit}{}{lead}", member(Some(&format!("{lead}{unit}"))))
                    }
                    None => member(None),
                };
                (container.value.start + 1..container.value.end - 1, text)
            }
        };
        self.0.replace_range(range, &text);
    }

    pub fn remove(&mut self, pointer: &str) {
        let parent = pointer.rsplit_once('/').and_then(|(parent, _)| self.find(parent));
        let (Some(spot), Some(Spot { value, members, .. })) = (self.find(pointer), parent) else {
            return;
        };
        let range = match members.iter().rfind(|member| member.end <= spot.start) {
            Some(previous) => previous.end..spot.value.end,
            None => {
                members.get(1).map_or(value.start + 1..value.end - 1, |next| spot.start..next.start)
            }
        };
        self.0.replace_range(range, "");
    }

    fn find(&self, pointer: &str) -> Option<Spot> {
        let root = jsonc_parser::parse_to_ast(&self.0, &Default::default(), &Default::default())
            .ok()?
            .value?;
        let (mut start, mut node) = (root.start(), &root);
        for step in pointer.split('/').skip(1) {
            // Of two properties with one name, Claude Code reads the last.
            let (_, range, value) = members(node).into_iter().rfind(|(name, ..)| name == step)?;
            (start, node) = (range.start, value);
        }
        let members = members(node).into_iter().map(|(_, range, _)| range).collect();
        Some(Spot { start, value: node.start()..node.end(), members })
    }

    /// The line break and indentation before a position, if it is the first thing on its line.
    fn line_lead(&self, position: usize) -> Option<&str> {
        let before = self.0[..position].trim_end_matches([' ', '\t']).strip_suffix('\n')?;
        Some(&self.0[before.strip_suffix('\r').unwrap_or(before).len()..position])
    }

    fn indent_unit(&self) -> &str {
        let lead = self.find("").and_then(|root| self.line_lead(root.members.first()?.start));
        lead.map_or(DEFAULT_INDENT, |lead| lead.trim_start_matches(['\r', '\n']))
    }
}

fn spelled_like(text: &str, model: &str) -> String {
    let (mut escapes, mut rest) = (HashMap::new(), model);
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

/// `lead` starts each line at the member's own depth. Without one, all goes on one line.
fn render_member(
    name: Option<&str>,
    value: &CstInputValue,
    lead: Option<&str>,
    unit: &str,
) -> String {
    let inner = lead.map(|lead| format!("{lead}{unit}"));
    let render = |name, value| render_member(name, value, inner.as_deref(), unit);
    let enclose = |open: char, members: Vec<String>, close: char| match (lead, &inner) {
        (Some(lead), Some(inner)) if !members.is_empty() => {
            format!("{open}{inner}{}{lead}{close}", members.join(&format!(",{inner}")))
        }
        _ => format!("{open}{}{close}", members.join(", ")),
    };
    let text = match value {
        CstInputValue::Object(fields) => enclose(
            '{',
            fields.iter().map(|(name, value)| render(Some(name.as_str()), value)).collect(),
            '}',
        ),
        CstInputValue::Array(items) => {
            enclose('[', items.iter().map(|item| render(None, item)).collect(), ']')
        }
        CstInputValue::String(text) => Value::from(text.as_str()).to_string(),
        CstInputValue::Number(number) => number.clone(),
        CstInputValue::Bool(flag) => flag.to_string(),
        CstInputValue::Null => "null".to_owned(),
    };
    name.map_or_else(|| text.clone(), |name| format!("{}: {text}", Value::from(name)))
}
