//! Puts the binary's status line above the person's own, and takes it away again.

use std::path::Path;

use anyhow::{Context, Result};
use jsonc_parser::cst::CstStringLit;
use jsonc_parser::json;
use serde_json::Value;

use super::files::{FOLDER, SHARED_FILE, read, user_file};
use crate::host::launcher::{Author, Launcher, OwnCommand};
use crate::host::wiring::{Installation, Layer};
use crate::system::json_file::{JsonFile, member, member_or, properties_named, set_string};

const SETTING: &str = "statusLine";
/// By itself the client redraws the line neither after a slash command nor for a background
/// subagent.
const REFRESH_SECONDS: u32 = 3;

fn launch_in(command: &str) -> Option<OwnCommand> {
    OwnCommand::in_line(command, |arguments| {
        arguments.first().is_some_and(|verb| verb == "statusline")
    })
}

/// The person's own part of a status line: all of it, or what the binary's replaced. A line of
/// theirs that runs the binary too has none that could be shown below ours.
fn persons_part(command: &str) -> Option<String> {
    match launch_in(command) {
        None => Some(command.to_owned()),
        Some(launch) => launch.value_of("--then").map(str::to_owned),
    }
}

fn command_literal(file: &JsonFile) -> Option<CstStringLit> {
    member(&member(&file.root(), SETTING)?.as_object()?, "command")?.as_string_lit()
}

/// `below` is the line that this one replaces. Without one, it shows that of a lower layer.
fn command(launcher: &Launcher, layer: Layer, below: Option<&str>) -> String {
    match below {
        Some(line) => launcher.line(&["statusline", "--then", line], below),
        None if layer == Layer::User => launcher.line(&["statusline"], None),
        None => launcher.line(&["statusline", "--inherit"], None),
    }
}

/// A project's status line hides each person's own. The binary shows that one below its rows, but a
/// teammate who lacks the binary would see nothing. So the line is shared only where the project
/// already has one, which it can fall back on.
pub fn belongs_in_local_file(file: &JsonFile, request: &Installation) -> bool {
    let is_only_ours = |command| {
        launch_in(command).is_some_and(|it| it.author == Author::Install)
            && persons_part(command).is_none()
    };
    let is_wanted = match &file.value[SETTING] {
        Value::Null => request.status_line,
        setting => setting["command"].as_str().is_some_and(is_only_ours),
    };
    request.layer == Layer::Project && is_wanted
}

/// Brings a line that `install` wrote up to date, and adds one if the request asks for it.
pub fn wire(file: &JsonFile, request: &Installation, launch_folder: &Path) -> Result<()> {
    let Installation { launcher, layer, .. } = request;
    let current = file.value[SETTING]["command"].as_str();
    match current.and_then(launch_in).map(|launch| launch.author) {
        Some(Author::Person) => return Ok(()),
        None if !request.status_line => return Ok(()),
        _ => {}
    }
    if belongs_in_local_file(file, request) {
        unwire(file);
        return Ok(());
    }
    let line = command(launcher, *layer, current.and_then(persons_part).as_deref());
    // Someone else's line may be too slow to run on a timer.
    let setting = match inherited(launch_folder) {
        Some(_) => json!({"type": "command", "command": (line.as_str())}),
        None => json!({
            "type": "command", "command": (line.as_str()), "refreshInterval": REFRESH_SECONDS
        }),
    };
    member_or(&file.root(), SETTING, setting);
    let literal = command_literal(file)
        .context("\"statusLine\" has no \"command\". Give it one, or remove it")?;
    set_string(&literal, &line);
    Ok(())
}

pub fn unwire(file: &JsonFile) {
    let launch = file.value[SETTING]["command"].as_str().and_then(launch_in);
    let Some(launch) = launch.filter(|launch| launch.author == Author::Install) else { return };
    if let (Some(replaced), Some(literal)) = (launch.value_of("--then"), command_literal(file)) {
        set_string(&literal, replaced);
    } else if let Some(property) = properties_named(&file.root(), SETTING).pop() {
        property.remove();
    }
}

/// The status line that the binary's hides: the project's or the user's own.
pub fn inherited(launch_folder: &Path) -> Option<String> {
    let files = [Some(launch_folder.join(FOLDER).join(SHARED_FILE)), user_file()];
    files
        .into_iter()
        .flatten()
        .find_map(|file| persons_part(read(&file).ok()?[SETTING]["command"].as_str()?))
}
