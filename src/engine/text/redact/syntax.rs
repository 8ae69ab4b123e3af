//! The ways in which a secret follows its name: in shells, config files, code, SQL and messages.

use std::ops::Range;

use super::names::{self, Names};
use super::value::{Value, is_quoting, is_reference, run_end, skip_spaces};
use crate::engine::text::cut::{prefix, suffix};
use crate::engine::text::lists::listed;

/// A word this long is no English one.
const MIN_LONG_VALUE: usize = 16;
/// Room for `IDENTIFIED WITH caching_sha2_password`.
const LOOK_BACK: usize = 48;
/// Room for the rest of a form field's name, and its id.
const MAX_FIELD_GAP: usize = 80;
/// What makes a secret of a "key" in a sentence.
const KEY_KINDS: &[&str] = &["api ", "access ", "secret ", "private ", "license ", "auth "];

/// The value that belongs to the name at `span`, if it is a secret. `lower` is the text in lower
/// case.
pub fn named_value(text: &str, lower: &str, span: Range<usize>) -> Option<Range<usize>> {
    let word = &lower[span.clone()];
    let before = suffix(&lower[..span.start], LOOK_BACK);
    if word == "by" && before.contains("identified") {
        return quoted_after(text, span.end)?.secret();
    }
    if !names::may_matter(word) {
        return None;
    }
    let in_query = before.ends_with(['?', '&'])
        && (listed(&["key", "sig"], word) || word.ends_with("signature"));
    let is_spoken_key = word == "key"
        && (KEY_KINDS.iter().any(|kind| before.ends_with(kind))
            || text[span.end..].starts_with(" is"));
    let names = if in_query || is_spoken_key {
        Names::Token
    } else {
        names::judge(&text[span.clone()], word)?
    };
    let name = Name { text, word, names, span };
    if let Some((sign, value_at)) = sign_after(text, name.span.end) {
        return name.assigned(sign, value_at);
    }
    if word.starts_with('-') {
        return name.flag_argument();
    }
    name.element()
        .or_else(|| name.listed_value())
        .or_else(|| name.typed_value())
        .or_else(|| name.call_argument())
        .or_else(|| name.spoken())
}

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Equals,
    Colon,
}

/// The `=`, `:`, `:=` or `=>` after a name, its closing quote and bracket, and where its value is.
fn sign_after(text: &str, end: usize) -> Option<(Sign, usize)> {
    let closed = run_end(text, end, is_quoting);
    let at =
        skip_spaces(text, closed + usize::from(closed > end && text[closed..].starts_with(']')));
    let (sign, length) = match text.as_bytes()[at..] {
        [b':', b':' | b'/', ..] | [b'=', b'=', ..] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => (Sign::Equals, 2),
        [b'=', ..] => (Sign::Equals, 1),
        [b':', ..] => (Sign::Colon, 1),
        _ => return None,
    };
    Some((sign, skip_spaces(text, at + length)))
}

/// A value in quotes after a space. A quote that a space follows is one that closes.
fn quoted_after(text: &str, end: usize) -> Option<Value<'_>> {
    let start = skip_spaces(text, end);
    let value = Value::at(text, start);
    let opens = start > end && value.is_quoted() && !value.judged.starts_with([' ', ')', ',']);
    if opens { Some(value) } else { None }
}

struct Name<'a> {
    text: &'a str,
    /// In lower case.
    word: &'a str,
    names: Names,
    span: Range<usize>,
}

impl Name<'_> {
    /// `DB_PASS=x`, `"token": "x"`, `Authorization: Basic x`.
    fn assigned(&self, sign: Sign, at: usize) -> Option<Range<usize>> {
        let value = Value::at(self.text, at);
        // `password: str = "x"`.
        if sign == Sign::Colon && self.text[value.judged_end()..].starts_with(" = ") {
            return quoted_after(self.text, value.judged_end() + " =".len())?.secret();
        }
        let is_bare = !value.is_quoted();
        // In `print("token:", token)` the quote is one that closes.
        if !is_bare && value.judged.starts_with(", ") {
            return None;
        }
        // In `TOKEN= make` nothing is assigned, and `token = next(tokens)` is code.
        let is_spaced = sign == Sign::Equals && self.text[..at].ends_with(' ');
        if is_spaced && is_bare && (self.text[self.span.end..].starts_with('=') || is_call(value)) {
            return None;
        }
        let may_be_message = sign == Sign::Colon && is_bare;
        let is_secret = match self.names {
            Names::Header => return self.header(at),
            // A test's name is followed by its message.
            _ if may_be_message && self.word.starts_with("test") => value.looks_random(),
            Names::Password => !(may_be_message && value.judged.ends_with(':')),
            Names::Token if may_be_message => {
                let is_name = value.judged.ends_with("Error") || value.judged.contains("/secrets/");
                !is_name && (value.looks_made_up() || value.judged.len() >= MIN_LONG_VALUE)
            }
            // A parser's token: `Unexpected token: '}'`.
            Names::Token if sign == Sign::Colon => value.judged.contains(char::is_alphanumeric),
            Names::Token => true,
            // Go writes `--- PASS: TestX1`.
            Names::Abbreviation if sign == Sign::Colon => {
                self.text[self.span.clone()] == *self.word && value.looks_made_up()
            }
            Names::Abbreviation => !is_count_or_folder(value.judged) && !is_call(value),
            Names::Perhaps => value.looks_random(),
        };
        if is_secret { value.secret() } else { None }
    }

    fn header(&self, at: usize) -> Option<Range<usize>> {
        let value = Value::rest_of_line(self.text, at);
        // `Bearer $TOKEN` gives nothing away.
        let scheme = value.judged.split_once(' ').map(|(scheme, _)| scheme);
        let scheme = scheme.filter(|scheme| scheme.bytes().all(|b| b.is_ascii_alphabetic()));
        let credential = value.after(scheme.map_or(0, |scheme| scheme.len() + 1));
        if is_reference(credential.judged) || Value::at(self.text, at).is_prose() {
            return None;
        }
        Some(value.range())
    }

    /// `--password x`.
    fn flag_argument(&self) -> Option<Range<usize>> {
        let value = Value::argument_after(self.text, self.span.end)?;
        // A usage line has `--api-key API_KEY`.
        let placeholder = self.word.trim_start_matches('-').replace('-', "_").to_ascii_uppercase();
        let is_secret = match self.names {
            Names::Perhaps => value.looks_random(),
            _ => value.judged.trim_end_matches(']') != placeholder,
        };
        if is_secret { value.secret() } else { None }
    }

    /// `<password>x</password>`.
    fn element(&self) -> Option<Range<usize>> {
        let content = self.text[self.span.end..].strip_prefix('>')?;
        if !self.text[..self.span.start].ends_with('<') {
            return None;
        }
        let start = self.text.len() - content.len();
        let end = run_end(self.text, start, |b| b != b'<' && b != b'\n');
        if self.text[end..].starts_with("</") { Some(start..end) } else { None }
    }

    /// `name: DB_PASSWORD` and then `value: x`, as Kubernetes and many APIs list variables.
    fn listed_value(&self) -> Option<Range<usize>> {
        let is_gap = |b: u8| is_quoting(b) || b.is_ascii_whitespace() || b == b',';
        let key = run_end(self.text, self.span.end, is_gap);
        let is_variable = self.text[self.span.clone()].contains('_');
        if !is_variable || !self.text[key..].starts_with("value") {
            return None;
        }
        let (sign, at) = sign_after(self.text, key + "value".len())?;
        self.assigned(sign, at)
    }

    /// What a browser's tool is told to type: `{"element":"Password field","text":"x"}`.
    fn typed_value(&self) -> Option<Range<usize>> {
        let rest = prefix(&self.text[self.span.end..], MAX_FIELD_GAP).split('}').next()?;
        let end_of = |key: &str| Some(self.span.end + rest.find(key)? + key.len());
        let at = ["\"text\":", "\"value\":"].into_iter().find_map(end_of)?;
        Value::at(self.text, skip_spaces(self.text, at))
            .secret()
            .filter(|_| self.word == "password")
    }

    /// `setPassword("x")`, `setenv("API_KEY", "x")`.
    fn call_argument(&self) -> Option<Range<usize>> {
        let value = match self.text.as_bytes()[self.span.end..] {
            [b'(', ..] => Value::at(self.text, self.span.end + 1),
            [b'"' | b'\'', b',', ..] => Value::argument_after(self.text, self.span.end)?,
            _ => return None,
        };
        let is_secret = value.is_quoted() && value.looks_made_up() && !value.judged.contains('_');
        if is_secret && self.names != Names::Perhaps { value.secret() } else { None }
    }

    /// `PASSWORD 'x'`, `Bearer x`, `config set auth_token x`, "the key is x". With no sign, most
    /// of what follows a name is the rest of a sentence.
    fn spoken(&self) -> Option<Range<usize>> {
        if self.word == "password"
            && let Some(value) = quoted_after(self.text, self.span.end)
        {
            return value.secret();
        }
        let rest = &self.text[self.span.end..];
        let leads = [" is: ", " is ", " provided: ", " "];
        let lead = leads.into_iter().find(|lead| rest.starts_with(lead))?;
        let value = Value::at(self.text, self.span.end + lead.len());
        let is_long = value.judged.len() >= MIN_LONG_VALUE;
        let is_long_word = is_long && !value.judged.trim_end_matches('=').contains('=');
        let is_path = value.judged.contains('/') && value.judged.contains('.');
        let is_secret = match self.names {
            Names::Header | Names::Abbreviation | Names::Perhaps => false,
            _ if listed(&["bearer", "aws_secret_access_key"], self.word) => {
                is_long_word || value.looks_made_up()
            }
            Names::Password => value.looks_made_up() && !is_path,
            Names::Token => {
                value.looks_random()
                    && !value.judged.contains('/')
                    && (is_long || lead != " " || self.word.contains('_'))
            }
        };
        if is_secret { value.secret() } else { None }
    }
}

fn is_call(value: Value) -> bool {
    let is_in_path = |c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '.' | ':');
    value.judged.trim_start_matches(is_in_path).starts_with(['(', '['])
}

/// `pass=12`, `PWD=/home/me`.
fn is_count_or_folder(value: &str) -> bool {
    let is_count = value.trim_end_matches(',').parse::<u16>().is_ok();
    is_count || value.starts_with('/') || value.get(1..2) == Some(":")
}
