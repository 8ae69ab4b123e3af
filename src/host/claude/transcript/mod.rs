//! Where Claude Code keeps transcripts, and which files make up one session.

mod reader;
mod row;

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use super::product::config_dir;
use crate::engine::event::{Kind, Launch};
use crate::host::reading::{
    Layout, Nearby, Opening, PEEKED_LINES, Reader, Recorder, Source, Transcripts, folders_below,
};
use row::Row;

/// The client shortens a longer folder name and adds a hash of its own.
const MAX_SLUG: usize = 200;
const AGENT_PREFIX: &str = "agent-";
const UUID_BYTES: usize = 36;
const SUBAGENTS: &str = "subagents";

pub struct Projects;

impl Transcripts for Projects {
    fn folders(&self) -> Vec<PathBuf> {
        config_dir().map(|folder| folder.join("projects")).into_iter().collect()
    }

    /// Saved outputs, notes, an index, and what lies beside a subagent's or a workflow's files.
    fn is_companion(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_in = |folder| file.parent().is_some_and(|parent| parent.ends_with(folder));
        name.ends_with(".meta.json")
            || name == "sessions-index.json"
            || is_in("tool-results")
            || (is_in("memory") && name.ends_with(".md"))
            || (session_folder(file).is_some() && agent_of(file).is_none())
    }

    fn claims(&self, line: &str) -> bool {
        Row::parse(line).is_some_and(|row| row.is_own())
    }

    fn opening(&self, source: &Source) -> io::Result<Option<Opening>> {
        let mut lines = source.glance()?;
        let mut found: Option<Opening> = None;
        let mut may_be_agents = true;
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
                        if row.streamed_session_id.raw().is_some() {
                            opening.layout = Layout::Log;
                        }
                        may_be_agents = row.is_sidechain.parse() != Some(false);
                        break;
                    }
                }
                None if found.is_none() && number >= PEEKED_LINES => break,
                None => {}
            }
        }
        Ok(found.map(|opening| with_place(opening, &source.path, may_be_agents)))
    }

    fn reader(&self, path: &Path, _: Layout, out: &mut Recorder) -> Box<dyn Reader> {
        if let Some(agent_id) = out.agent_id.clone()
            && let Some(description) = description(path)
        {
            out.push_for(None, Kind::AgentLaunched(Launch { agent_id, description }));
        }
        Box::<reader::RowReader>::default()
    }

    fn shows_turn_ends(&self) -> bool {
        true
    }

    fn describe_agent(&self, main: &Path, agent_id: &str) -> Option<String> {
        description(&agent_file(main, agent_id)?)
    }

    /// In a folder of the session's own, or for older versions beside its file.
    fn nearby(&self, main: &Path) -> Nearby {
        let mut folders = folders_below(main.with_extension("").join(SUBAGENTS));
        folders.extend(main.parent().map(Path::to_owned));
        Nearby { folders, prefix: AGENT_PREFIX }
    }

    fn is_filed_under(&self, file: &Path, folder: &Path) -> bool {
        let dash = |c: char| {
            if c.is_ascii_alphanumeric() { c.to_string() } else { "-".repeat(c.len_utf16()) }
        };
        let slug: String = folder.to_string_lossy().chars().map(dash).collect();
        file.iter().map(|name| name.to_string_lossy()).any(|name| match slug.get(..MAX_SLUG) {
            Some(start) => name.starts_with(start),
            None => name == slug,
        })
    }
}

/// Adds whose file it is, which its name and its folder tell.
fn with_place(opening: Opening, path: &Path, may_be_agents: bool) -> Opening {
    let name = |part: &std::ffi::OsStr| part.to_string_lossy().into_owned();
    let by_folder = session_folder(path).and_then(Path::file_name).map(name);
    let by_rows = opening.session_id.clone().filter(|_| may_be_agents);
    match (agent_of(path), by_folder.or(by_rows)) {
        (Some(agent), parent @ Some(_)) => Opening { thread: agent.to_owned(), parent, ..opening },
        _ => Opening { thread: path.file_stem().map(name).unwrap_or_default(), ..opening },
    }
}

/// For a file in `SESSION/subagents`, or in a workflow's folder there, the folder `SESSION`.
fn session_folder(file: &Path) -> Option<&Path> {
    let session = file.ancestors().find(|folder| folder.ends_with(SUBAGENTS))?.parent()?;
    // People give that name to folders of their own too.
    let has_id = session.file_name().is_some_and(|name| name.len() == UUID_BYTES);
    (has_id || session.with_extension("jsonl").is_file()).then_some(session)
}

/// The id of the subagent whose file this is.
fn agent_of(path: &Path) -> Option<&str> {
    path.file_stem()?.to_str()?.strip_prefix(AGENT_PREFIX)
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
    plain.then(|| main.with_extension("").join(SUBAGENTS).join(format!("agent-{agent_id}.jsonl")))
}
