//! Has the client export its sessions, which only it can read from its database.

use std::collections::HashSet;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::Deserialize;

use super::product::{PRODUCT, data_dir};
use super::tools::{self, Info, MessagePart};
use crate::engine::text::{decode, shown};
use crate::host::reading::{LeftOut, Source, Wanted};
use crate::host::{intake, json};

/// Each export starts the client, which takes a second or two.
const MAX_SESSIONS: usize = 20;
const CAUSE_WIDTH: usize = 160;

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Export<'a> {
    pub info: Info<'a>,
    pub messages: Vec<ExportedMessage<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct ExportedMessage<'a> {
    pub info: Info<'a>,
    pub parts: Vec<MessagePart<'a>>,
}

impl<'a> ExportedMessage<'a> {
    pub fn calls(&self) -> impl Iterator<Item = &MessagePart<'a>> {
        self.parts.iter().filter(|part| part.kind.is("tool"))
    }
}

#[derive(Deserialize)]
struct Listed {
    id: String,
    directory: String,
}

pub fn sessions(wanted: &Wanted, left_out: &mut LeftOut) -> Vec<Source> {
    // Started where it has never been used, the client would set itself up.
    let Some(data) = data_dir().filter(|data| data.is_dir()) else { return Vec::new() };
    let ids = match wanted {
        Wanted::Session(id) => Ok(vec![(*id).to_owned()]),
        Wanted::Project { root, holds } => list(root, holds, left_out),
        Wanted::All { here } => {
            let cause = "it lists a project's sessions only when it is run in that project";
            left_out.add("OpenCode's sessions in other projects", cause);
            list(here, &|_| true, left_out)
        }
    };
    let mut ids = ids.unwrap_or_else(|error| {
        left_out.add("OpenCode's sessions", format!("{error:#}"));
        Vec::new()
    });
    let mut sources = Vec::new();
    let mut known = HashSet::new();
    // A subagent is a session that no list has. The call that started it names it.
    while !ids.is_empty() {
        ids.retain(|id| known.insert(id.clone()));
        let exports: Vec<_> = ids.par_iter().map(|id| export(id, &data)).collect();
        for (id, exported) in std::mem::take(&mut ids).into_iter().zip(exports) {
            let name = format!("OpenCode's session {}", shown(&id, CAUSE_WIDTH));
            match exported {
                Ok((bytes, subagents)) => {
                    sources.push(Source::exported(name, bytes));
                    ids.extend(subagents);
                }
                Err(error) => left_out.add(name, format!("{error:#}")),
            }
        }
    }
    sources
}

/// The ids of a project's latest sessions.
fn list(root: &Path, holds: &dyn Fn(&str) -> bool, left_out: &mut LeftOut) -> Result<Vec<String>> {
    let printed = printed_by(&["session", "list", "--format", "json", "-n", "100000"], root)?;
    if printed.trim_ascii().is_empty() {
        return Ok(Vec::new());
    }
    let mut listed: Vec<Listed> =
        serde_json::from_slice(&printed).context("`opencode session list` printed no list")?;
    listed.retain(|session| holds(&session.directory));
    if listed.len() > MAX_SESSIONS {
        left_out.add(
            format!("the oldest {} of OpenCode's sessions", listed.len() - MAX_SESSIONS),
            format!("only {MAX_SESSIONS} are exported. Name the files of `opencode export ID`"),
        );
    }
    Ok(listed.into_iter().take(MAX_SESSIONS).map(|session| session.id).collect())
}

/// A session's document, and the ids of its subagents.
fn export(id: &str, cwd: &Path) -> Result<(Vec<u8>, Vec<String>)> {
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    ensure!(is_plain && !id.is_empty(), "that is not the id of a session");
    let bytes = printed_by(&["export", id], cwd)?;
    let text = intake::repair(&bytes);
    let export: Export = json::object(&text).context("`opencode export` printed no session")?;
    let calls = export.messages.iter().flat_map(ExportedMessage::calls);
    let tasks = calls.filter(|part| part.tool.is(tools::TASK));
    let subagents = tasks.filter_map(|part| part.state.subagent()).collect();
    Ok((bytes, subagents))
}

/// Into a pipe, the client does not wait for all of a long output to be written. This file has no
/// name, so no other user can open it, and it goes with the process however that ends.
fn printed_by(arguments: &[&str], cwd: &Path) -> Result<Vec<u8>> {
    let program = which::which(PRODUCT.id).ok().context("`opencode` is not on PATH")?;
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    let mut command = Command::new(program);
    command.args(arguments).current_dir(cwd).stdin(Stdio::null()).stdout(file.try_clone()?);
    let ended = command.output().context("cannot start `opencode`")?;
    let said = decode(&ended.stderr);
    let cause = said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it gave no reason");
    ensure!(
        ended.status.success(),
        "`opencode {}` failed: {}",
        arguments[0],
        shown(cause, CAUSE_WIDTH)
    );
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
