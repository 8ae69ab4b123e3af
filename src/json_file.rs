//! Edits a person's JSON file and keeps all else: order, layout, line endings, encoding, symlink and mode.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use crate::encoding::{self, BOM};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// What Claude Code reads. It ignores a whole settings file for one comment or trailing comma.
    Strict,
    Commented,
}

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16,
}

pub struct JsonFile {
    pub path: PathBuf,
    /// `None` when there is no file.
    pub original: Option<String>,
    /// The contents when it was opened.
    pub value: Value,
    encoding: Encoding,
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
    pub fn open(path: &Path, dialect: Dialect) -> Result<Self> {
        let bytes = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Ok(found) if !found.is_file() => bail!("{} is not a file", path.display()),
            _ => Some(fs::read(path).with_context(|| format!("cannot read {}", path.display()))?),
        };
        Self::from_bytes(path, bytes.as_deref(), dialect)
            .map_err(|cause| anyhow!("{} was left as it is: {cause}", path.display()))
    }

    pub fn from_bytes(path: &Path, bytes: Option<&[u8]>, dialect: Dialect) -> Result<Self, String> {
        let encoding = match bytes.unwrap_or_default() {
            [0xff, 0xfe, ..] => Encoding::Utf16,
            bytes if encoding::is_utf16(bytes) && dialect == Dialect::Strict => {
                return Err(
                    "it is in a form of UTF-16 that Claude Code does not read. Save it as UTF-8"
                        .to_owned(),
                );
            }
            bytes if encoding::is_utf16(bytes) => Encoding::Utf16,
            bytes => match std::str::from_utf8(bytes)
                .map_err(|error| format!("it is not UTF-8 ({error}). Save it as UTF-8"))?
            {
                text if text.starts_with(BOM) => Encoding::Utf8WithBom,
                _ => Encoding::Utf8,
            },
        };
        let original = bytes.map(encoding::decode_lossy);
        let text = original.as_deref().filter(|text| !text.trim().is_empty()).unwrap_or("{}\n");
        let value = match (serde_json::from_str(text), dialect) {
            (Ok(value), _) => value,
            (Err(_), Dialect::Commented) => parse_forgivingly(text)?,
            (Err(error), Dialect::Strict) if parse_forgivingly(text).is_ok() => {
                return Err(format!(
                    "it has a comment or a trailing comma, with which Claude Code ignores the whole file ({error}). Remove that"
                ));
            }
            (Err(error), Dialect::Strict) => {
                return Err(format!("it is not valid JSON ({error}). Correct that"));
            }
        };
        if !value.is_object() {
            return Err("it must hold one JSON object, from line 1 column 1".to_owned());
        }
        let tree = CstRootNode::parse(text, &parse_options()).map_err(|error| error.to_string())?;
        Ok(Self { path: path.to_owned(), original, value, encoding, tree })
    }

    pub fn exists(&self) -> bool {
        self.original.is_some()
    }

    pub fn root(&self) -> CstObject {
        self.tree.object_value_or_set()
    }

    /// The text with the edits made so far.
    pub fn text(&self) -> String {
        self.tree.to_string()
    }

    pub fn save(&self, text: &str) -> Result<()> {
        let bytes = match self.encoding {
            Encoding::Utf8 => text.as_bytes().to_vec(),
            Encoding::Utf8WithBom => format!("{BOM}{text}").into_bytes(),
            Encoding::Utf16 => {
                format!("{BOM}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
        };
        replace_keeping_mode(&self.path, &bytes)
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn replace_keeping_mode(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    // A link's target is replaced, even one that does not exist yet, and the link stays.
    let target = fs::canonicalize(path)
        .or_else(|_| fs::read_link(path).map(|link| path.with_file_name("").join(link)))
        .unwrap_or_else(|_| path.to_owned());
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    let temporary = target.with_extension(format!("tmp{}", std::process::id()));
    let written = fs::File::create(&temporary).and_then(|mut file| {
        if let Ok(existing) = target.metadata() {
            file.set_permissions(existing.permissions())?;
        }
        file.write_all(bytes)?;
        file.sync_all()
    });
    written
        .and_then(|()| fs::rename(&temporary, &target))
        .inspect_err(|_| drop(fs::remove_file(&temporary)))
}
