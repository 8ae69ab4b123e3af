//! Where Claude Code keeps transcripts, and which files make up one session.

mod reader;
mod row;

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use super::product::config_dir;
use crate::engine::event::{Kind, Launch, Usage};
use crate::host::reading::{Lines, Listing, Opening, Reader, Recorder, Transcripts, files_below};
use row::Row;

/// How many lines may pass before a file must have shown that it is a transcript.
const PEEKED_LINES: usize = 200;
/// The client shortens a longer folder name and adds a hash of its own.
const MAX_SLUG: usize = 200;

pub struct Projects;

impl Transcripts for Projects {
    fn folder(&self) -> Option<PathBuf> {
        Some(config_dir()?.join("projects"))
    }

    fn opening(&self, path: &Path) -> io::Result<Option<Opening>> {
        let mut lines = Lines::glance(path)?;
        let mut found: Option<Opening> = None;
        for number in 1.. {
            let Some(line) = lines.next_line()? else { break };
            match Row::parse(&line).filter(Row::is_own) {
                Some(row) => {
                    let opening = found.get_or_insert_default();
                    opening.cwd = row.cwd.owned().or(opening.cwd.take());
                    if row.kind.is("user") || row.kind.is("assistant") {
                        opening.session_id = row.session_id();
                        opening.time = row.timestamp.time().unwrap_or(0);
                        opening.presence = row.presence();
                        break;
                    }
                }
                None if found.is_none() && number >= PEEKED_LINES => break,
                None => {}
            }
        }
        Ok(found)
    }

    fn reader(&self, path: &Path, out: &mut Recorder) -> Box<dyn Reader> {
        out.agent_id = agent_of(path).map(str::to_owned);
        if let Some(agent_id) = out.agent_id.clone()
            && let Some(description) = description(path)
        {
            out.push_for(None, Kind::AgentLaunched(Launch { agent_id, description }));
        }
        Box::<reader::RowReader>::default()
    }

    fn usage(&self, line: &str) -> Option<Usage> {
        // Most rows are results, and large.
        memchr::memmem::find(line.as_bytes(), b"\"usage\"")?;
        let row = Row::parse(line).filter(|row| row.kind.is("assistant"))?;
        Some(Usage { time: row.timestamp.time(), ..row.message.object()?.usage(line)? })
    }

    fn shows_turn_ends(&self) -> bool {
        true
    }

    fn describe_agent(&self, main: &Path, agent_id: &str) -> Option<String> {
        description(&agent_file(main, agent_id)?)
    }

    /// Those in a session's own folder, as the client writes them now.
    fn subagent_files(&self, main: &Path) -> Vec<PathBuf> {
        let mut files = files_below(&main.with_extension("").join("subagents")).unwrap_or_default();
        files.retain(|file| agent_of(file).is_some());
        files
    }

    fn main_of(&self, agent_file: &Path) -> Option<PathBuf> {
        agent_of(agent_file)?;
        let mut main = match agent_file.ancestors().find(|folder| folder.ends_with("subagents")) {
            Some(subagents) => subagents.parent()?.as_os_str().to_owned(),
            None => {
                let session_id = self.opening(agent_file).ok()??.session_id?;
                agent_file
                    .with_file_name(crate::engine::text::file_name(&session_id))
                    .into_os_string()
            }
        };
        main.push(".jsonl");
        Some(main.into())
    }

    fn files_of(&self, project: &Path) -> Option<Listing> {
        let dash = |c: char| {
            if c.is_ascii_alphanumeric() { c.to_string() } else { "-".repeat(c.len_utf16()) }
        };
        let slug: String = project.to_string_lossy().chars().map(dash).collect();
        let started_inside = |file: &PathBuf| {
            let cwd = self.opening(file).ok().flatten().and_then(|opening| opening.cwd);
            cwd.is_some_and(|cwd| Path::new(&cwd).starts_with(project))
        };
        let mut files = Vec::new();
        for folder in fs::read_dir(self.folder()?).into_iter().flatten().flatten() {
            let name = folder.file_name().to_string_lossy().into_owned();
            if name.starts_with(&slug[..slug.len().min(MAX_SLUG)]) {
                let found = files_below(&folder.path()).unwrap_or_default();
                // `app-v2` and `app/v2` have one slug, so there the transcript must say which it
                // is.
                files.extend(found.into_iter().filter(|file| name == slug || started_inside(file)));
            }
        }
        Some(Listing { files, temporary: None })
    }
}

/// The id of the subagent whose file this is.
fn agent_of(path: &Path) -> Option<&str> {
    path.file_stem()?.to_str()?.strip_prefix("agent-")
}

/// The description that the client noted beside a subagent's transcript.
fn description(agent_file: &Path) -> Option<String> {
    #[derive(Deserialize)]
    struct Meta {
        description: String,
    }
    let path = agent_file.with_extension("meta.json");
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    serde_json::from_slice::<Meta>(&bytes).ok().map(|meta| meta.description)
}

fn agent_file(main: &Path, agent_id: &str) -> Option<PathBuf> {
    let plain = agent_id.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_');
    plain.then(|| main.with_extension("").join("subagents").join(format!("agent-{agent_id}.jsonl")))
}
