//! `config`, and its shorthands `threshold`, `mode`, `on` and `off`.

use std::io::Write;

use anyhow::{Result, bail};
use serde_json::Value;

use super::streaks;
use crate::engine::text::safe;
use crate::exit::Misuse;
use crate::render::terminal::{complain, path, table};
use crate::store::config::{self, Key};
use crate::workspace::Workspace;

/// Shows a setting if there are no `words`, and else sets it. `project` chooses the project's file.
pub fn show_or_set(
    key: Key,
    words: &[String],
    project: bool,
    workspace: &Workspace,
    out: &mut dyn Write,
) -> Result<()> {
    if words.is_empty() {
        return Ok(writeln!(out, "{}", shown(&key.get(&workspace.config().sound()?.settings)))?);
    }
    let value = key.parse(words).map_err(Misuse)?;
    let file = write(key, Some(&value), project, workspace)?;
    let reach = if project { "this project" } else { "every project" };
    writeln!(out, "{} is now {} for {reach} ({file})", key.name(), shown(&value))?;
    if !project && matches!(key, Key::Mode | Key::Threshold) {
        writeln!(out, "With --project it changes this project only.")?;
    }
    warn_if_overridden(key, &value, workspace, out)
}

pub fn unset(key: Key, project: bool, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let file = write(key, None, project, workspace)?;
    Ok(writeln!(out, "{} is no longer set in {file}", key.name())?)
}

pub fn switch(on: bool, project: bool, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    write(Key::Enabled, Some(&on.into()), project, workspace)?;
    let scope = if project { " for this project" } else { "" };
    if on {
        writeln!(out, "retry-breaker is on{scope}.")?;
    } else {
        let reset = if project { streaks::reset_project } else { streaks::reset_all };
        reset(workspace)?;
        writeln!(
            out,
            "retry-breaker is off{scope}, and the streaks are cleared. PAUSED files still work."
        )?;
    }
    warn_if_overridden(Key::Enabled, &on.into(), workspace, out)
}

/// Returns the file written.
fn write(key: Key, value: Option<&Value>, project: bool, workspace: &Workspace) -> Result<String> {
    if project && key == Key::Notify && value.is_some() {
        bail!(Misuse(
            "a project's config comes with a clone, so it cannot name a program to run: set \
             notify without --project"
                .to_owned()
        ));
    }
    let file =
        if project { workspace.project.config_file() } else { workspace.store()?.config_file() };
    config::set(&file, key, value, !project).map(|()| path(&file))
}

fn warn_if_overridden(
    key: Key,
    value: &Value,
    workspace: &Workspace,
    out: &mut dyn Write,
) -> Result<()> {
    let config = workspace.config();
    let mut wanted = crate::engine::Settings::default();
    key.apply(value, &mut wanted).map_err(Misuse)?;
    let in_force = key.get(&config.settings);
    if let Some(source) = config.source(key).filter(|_| in_force != key.get(&wanted)) {
        let setting = format!("{} is {}", key.name(), shown(&in_force));
        writeln!(out, "Here, though, {setting}, because {} overrides it.", safe(source))?;
    }
    config.faults.iter().for_each(|fault| complain(fault));
    Ok(())
}

pub fn list(workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let config = workspace.config().sound()?;
    let row = |key: Key| {
        vec![
            key.name(),
            shown(&key.get(&config.settings)),
            config.source(key).map(|source| format!("({})", safe(source))).unwrap_or_default(),
        ]
    };
    writeln!(out, "{}", table(&Key::all().map(row).collect::<Vec<_>>()).join("\n"))?;
    config.ignored_keys.iter().for_each(|ignored| complain(ignored));
    Ok(())
}

fn shown(value: &Value) -> String {
    safe(&value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}
