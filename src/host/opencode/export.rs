//! Reads what `opencode export` prints: one JSON document for a session.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Deserialize;
use tempfile::TempDir;

use super::product::{PRODUCT, data_dir};
use super::tools::{self, Info, MessagePart};
use crate::engine::event::{Kind, Usage};
use crate::host::json;
use crate::host::reading::{Lines, Listing, Opening, Reader, Recorder, Transcripts};

/// Each export starts the client, which takes a second or two.
const MAX_EXPORTED: &str = "20";

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Export<'a> {
    info: Info<'a>,
    messages: Vec<Message<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    info: Info<'a>,
    parts: Vec<MessagePart<'a>>,
}

#[derive(Deserialize)]
struct Listed {
    id: String,
    directory: PathBuf,
}

pub struct Exports;

impl Transcripts for Exports {
    /// Its sessions are in a database, which only the client reads.
    fn folder(&self) -> Option<PathBuf> {
        None
    }

    fn may_open_with(&self, first_line: &str) -> bool {
        first_line.trim() == "{" || first_line.contains("\"info\"")
    }

    fn opening(&self, path: &Path) -> io::Result<Option<Opening>> {
        let mut lines = Lines::glance(path)?;
        let mut start = String::new();
        while start.len() < 2
            && let Some(line) = lines.next_line()?
        {
            start.extend(line.chars().filter(|c| !c.is_whitespace()).take(8));
        }
        if !start.starts_with("{\"info\":") {
            return Ok(None);
        }
        let bytes = fs::read(path)?;
        let text = crate::host::intake::repair(&bytes);
        Ok(json::object(&text).map(|Export { info, .. }| Opening {
            session_id: info.id.owned(),
            cwd: info.directory.owned(),
            time: info.time.created,
            ..Opening::default()
        }))
    }

    fn reader(&self, _: &Path, _: &mut Recorder) -> Box<dyn Reader> {
        Box::<ExportReader>::default()
    }

    fn usage(&self, _: &str) -> Option<Usage> {
        None
    }

    fn files_of(&self, project: &Path) -> Option<Listing> {
        let exporter = Exporter::new()?;
        let arguments = ["session", "list", "--format", "json", "-n", MAX_EXPORTED];
        let list = fs::read(exporter.save(project, &arguments, "list")?).ok()?;
        let listed: Vec<Listed> = serde_json::from_slice(&list).ok()?;
        let own = listed.par_iter().filter(|session| session.directory.starts_with(project));
        let files = own.filter_map(|session| exporter.export(&session.id)).collect();
        Some(Listing { files, temporary: Some(exporter.folder) })
    }

    fn export(&self, session_id: &str) -> Option<Listing> {
        let exporter = Exporter::new()?;
        Some(Listing {
            files: vec![exporter.export(session_id)?],
            temporary: Some(exporter.folder),
        })
    }
}

/// Has the client print its sessions into a temporary folder.
struct Exporter {
    program: PathBuf,
    folder: Arc<TempDir>,
}

impl Exporter {
    fn new() -> Option<Self> {
        // Started where it has never been used, the client would set itself up.
        data_dir().filter(|data| data.is_dir())?;
        Some(Self {
            program: which::which(PRODUCT.id).ok()?,
            folder: Arc::new(TempDir::new().ok()?),
        })
    }

    /// Into a pipe, the client does not wait for all of a long output to be written.
    fn save(&self, cwd: &Path, arguments: &[&str], name: &str) -> Option<PathBuf> {
        let path = self.folder.path().join(format!("{name}.json"));
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(cwd).stdin(Stdio::null()).stderr(Stdio::null());
        let status = command.stdout(File::create(&path).ok()?).status().ok()?;
        Some(path).filter(|_| status.success())
    }

    fn export(&self, id: &str) -> Option<PathBuf> {
        if !id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return None;
        }
        self.save(self.folder.path(), &["export", id], id)
    }
}

#[derive(Default)]
struct ExportReader(String);

impl Reader for ExportReader {
    fn take(&mut self, line: &str, _: &mut Recorder) -> Option<()> {
        self.0.push_str(line);
        Some(())
    }

    fn finish(&mut self, out: &mut Recorder) -> Option<()> {
        let export: Export = json::object(&self.0)?;
        let cwd = export.info.directory.text();
        for Message { info, parts } in &export.messages {
            let read = |part: &MessagePart| part.state.outcome(part.tool, part.call_id, &cwd);
            let kind = if info.role.is("user") {
                tools::prompt(parts)
            } else {
                let calls = parts.iter().filter(|part| part.kind.is("tool")).map(read).collect();
                Kind::MessageEnded { calls, usage: info.usage() }
            };
            out.time = info.time.completed.unwrap_or(info.time.created);
            out.push(kind);
        }
        Some(())
    }
}
