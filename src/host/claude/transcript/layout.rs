//! Where Claude Code keeps transcripts, and which files make up one session.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use super::lines::Lines;
use super::row::Row;

/// How many lines may pass before a file must have shown what it is.
const PEEKED_LINES: usize = 200;
/// The client shortens a longer folder name and adds a hash of its own.
const MAX_SLUG: usize = 200;

/// A session's main file and its subagents' files. Either may be missing.
#[derive(Clone, Debug, Default)]
pub struct SessionFiles {
    pub main: Option<PathBuf>,
    pub agents: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Format {
    #[default]
    Empty,
    Transcript,
    HookEvents,
    Other,
}

/// What a file's first lines say about it.
#[derive(Debug, Default)]
pub struct Peek {
    pub format: Format,
    pub session_id: Option<String>,
    pub cwd: Option<String>,
    pub time: u64,
}

pub fn peek(path: &Path) -> io::Result<Peek> {
    let (mut lines, mut found) = (Lines::glance(path)?, Peek::default());
    for _ in 0..PEEKED_LINES {
        let Some(line) = lines.next_line()? else { break };
        let row = Row::parse(&line).unwrap_or_default();
        if !row.hook_event.is_empty() {
            return Ok(Peek { format: Format::HookEvents, ..found });
        }
        let known = !row.kind.is_empty()
            && (!row.session_id.is_empty()
                || row.message.is_some()
                || matches!(&*row.kind, "summary" | "file-history-snapshot"));
        found.format = if known || found.format == Format::Transcript {
            Format::Transcript
        } else {
            Format::Other
        };
        if known && matches!(&*row.kind, "user" | "assistant") {
            let owned = |text: &str| (!text.is_empty()).then(|| text.to_owned());
            return Ok(Peek {
                session_id: owned(&row.session_id),
                cwd: owned(&row.cwd),
                time: row.time().unwrap_or(0),
                ..found
            });
        }
    }
    Ok(found)
}

/// The id of the subagent whose file this is.
pub fn agent_of(path: &Path) -> Option<&str> {
    path.file_stem()?.to_str()?.strip_prefix("agent-")
}

/// The `.jsonl` files at any depth below a folder, in order.
pub fn files_below(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut files = Vec::new();
    for entry in entries {
        if entry.file_type()?.is_dir() {
            files.extend(files_below(&entry.path())?);
        } else if entry.path().extension().is_some_and(|extension| extension == "jsonl") {
            files.push(entry.path());
        }
    }
    Ok(files)
}

/// The subagents' files in a session's own folder, as the client writes them now.
pub fn subagent_files(main: &Path) -> Vec<PathBuf> {
    let mut files = files_below(&main.with_extension("").join("subagents")).unwrap_or_default();
    files.retain(|file| agent_of(file).is_some());
    files
}

/// The main file that a subagent's file belongs to.
fn main_of(agent_file: &Path) -> Option<PathBuf> {
    agent_of(agent_file)?;
    let mut main = match agent_file.ancestors().find(|folder| folder.ends_with("subagents")) {
        Some(subagents) => subagents.parent()?.as_os_str().to_owned(),
        None => agent_file
            .with_file_name(crate::text::file_name(&peek(agent_file).ok()?.session_id?))
            .into_os_string(),
    };
    main.push(".jsonl");
    Some(main.into())
}

pub fn group(files: Vec<PathBuf>) -> Vec<SessionFiles> {
    let mut sessions = BTreeMap::<PathBuf, SessionFiles>::new();
    for file in files {
        match main_of(&file) {
            Some(main) => {
                let agents = &mut sessions.entry(main).or_default().agents;
                if !agents.contains(&file) {
                    agents.push(file);
                }
            }
            None => sessions.entry(file.clone()).or_default().main = Some(file.clone()),
        }
    }
    sessions.into_values().collect()
}

impl SessionFiles {
    /// One transcript with its subagents' files, in either layout.
    pub fn of(main: &Path) -> Self {
        if agent_of(main).is_some() {
            return Self { main: None, agents: vec![main.to_owned()] };
        }
        let folder =
            main.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let beside = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| main.with_file_name(entry.file_name()));
        let mut agents: Vec<PathBuf> = beside
            .filter(|file| {
                file.extension() == main.extension()
                    && main_of(file).is_some_and(|owner| owner.file_name() == main.file_name())
            })
            .collect();
        agents.extend(subagent_files(main));
        Self { main: Some(main.to_owned()), agents }
    }

    pub fn all(&self) -> impl Iterator<Item = &PathBuf> {
        self.main.iter().chain(&self.agents)
    }
}

/// The sessions launched in a project or in one of its subfolders.
pub fn sessions_of(config_dir: &Path, project: &Path) -> Vec<SessionFiles> {
    let dash =
        |c: char| if c.is_ascii_alphanumeric() { c.to_string() } else { "-".repeat(c.len_utf16()) };
    let slug: String = project.to_string_lossy().chars().map(dash).collect();
    let mut sessions = Vec::new();
    for folder in fs::read_dir(config_dir.join("projects")).into_iter().flatten().flatten() {
        let name = folder.file_name().to_string_lossy().into_owned();
        if name.starts_with(&slug[..slug.len().min(MAX_SLUG)]) {
            // `app-v2` and `app/v2` have one slug, so for longer names the transcript must say which it is.
            let inside = |files: &SessionFiles| {
                files
                    .all()
                    .filter_map(|file| peek(file).ok()?.cwd)
                    .next()
                    .is_some_and(|cwd| Path::new(&cwd).starts_with(project))
            };
            sessions.extend(
                group(files_below(&folder.path()).unwrap_or_default())
                    .into_iter()
                    .filter(|files| name == slug || inside(files)),
            );
        }
    }
    sessions
}

/// A session's transcript, at the path that was recorded or else in any project's folder.
pub fn find(config_dir: Option<&Path>, recorded: &str, session_id: &str) -> Option<PathBuf> {
    let projects = config_dir
        .into_iter()
        .flat_map(|folder| fs::read_dir(folder.join("projects")))
        .flatten()
        .flatten();
    let name = format!("{}.jsonl", crate::text::file_name(session_id));
    std::iter::once(PathBuf::from(recorded))
        .chain(projects.map(|project| project.path().join(&name)))
        .find(|path| path.is_file())
}

/// The description that the client noted beside a subagent's transcript.
pub fn description(agent_file: &Path) -> Option<String> {
    #[derive(Deserialize)]
    struct Meta {
        description: String,
    }
    let path = agent_file.with_extension("meta.json");
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    serde_json::from_slice::<Meta>(&bytes).ok().map(|meta| meta.description)
}

pub fn agent_file(main: &Path, agent_id: &str) -> Option<PathBuf> {
    let plain = agent_id.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_');
    plain.then(|| main.with_extension("").join("subagents").join(format!("agent-{agent_id}.jsonl")))
}
