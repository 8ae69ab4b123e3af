//! `config`, and its shorthands `threshold`, `mode`, `on` and `off`.

use std::io::Write;

use anyhow::Result;
use serde_json::Value;

use crate::control::streaks;
use crate::engine::text::safe;
use crate::misuse::Misuse;
use crate::render::terminal::{complain, path, table};
use crate::store::config::{self, Key};
use crate::workspace::Workspace;

pub const EXAMPLES: &str = "Examples:
  retry-breaker config                                  list every setting
  retry-breaker config rules.repeat off
  retry-breaker config ignore 'make flash' 'mcp__browser__*'
  retry-breaker config budget.tokens 2M --project
  retry-breaker config scope --unset --project";

#[derive(clap::Args)]
pub struct Args {
    /// The setting to show or change
    key: Option<String>,
    /// Its new value. A list takes several
    #[arg(allow_negative_numbers = true)]
    value: Vec<String>,
    /// Remove the setting from the file
    #[arg(long, requires = "key", conflicts_with = "value")]
    unset: bool,
    /// Write the project's .claude/retry-breaker.json, not the user's config
    #[arg(long)]
    project: bool,
}

#[derive(clap::Args)]
pub struct ThresholdArgs {
    /// From 2 to 50
    #[arg(value_name = "N", allow_negative_numbers = true)]
    pub count: Option<String>,
    /// Set it for this project only
    #[arg(long)]
    pub project: bool,
}

#[derive(clap::Args)]
pub struct ModeArgs {
    /// observe warns, block also denies the looping call, pause parks the session at once
    pub mode: Option<String>,
    /// Set it for this project only
    #[arg(long)]
    pub project: bool,
}

#[derive(clap::Args)]
pub struct SwitchArgs {
    /// For this project only
    #[arg(long)]
    project: bool,
}

pub fn run(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let Some(name) = &args.key else { return list(workspace, out) };
    let key = Key::named(name).map_err(Misuse)?;
    match &args.value[..] {
        [] if !args.unset => {
            Ok(writeln!(out, "{}", shown(&key.get(&workspace.config().sound()?.settings)))?)
        }
        [] => change(key, None, args.project, workspace, out),
        words => change(key, Some(key.parse(words).map_err(Misuse)?), args.project, workspace, out),
    }
}

pub fn shorthand(
    key: Key,
    value: Option<String>,
    project: bool,
    workspace: &Workspace,
    out: &mut dyn Write,
) -> Result<()> {
    run(
        &Args { key: Some(key.name()), value: value.into_iter().collect(), unset: false, project },
        workspace,
        out,
    )
}

pub fn switch(
    on: bool,
    args: &SwitchArgs,
    workspace: &Workspace,
    out: &mut dyn Write,
) -> Result<()> {
    write(Key::Enabled, Some(&on.into()), args.project, workspace)?;
    let scope = if args.project { " for this project" } else { "" };
    if on {
        writeln!(out, "retry-breaker is on{scope}.")?;
    } else {
        let reset = if args.project { streaks::reset_project } else { streaks::reset_all };
        reset(workspace)?;
        writeln!(
            out,
            "retry-breaker is off{scope}, and the streaks are cleared. PAUSED files still work."
        )?;
    }
    warn_if_overridden(Key::Enabled, &on.into(), workspace, out)
}

fn change(
    key: Key,
    value: Option<Value>,
    project: bool,
    workspace: &Workspace,
    out: &mut dyn Write,
) -> Result<()> {
    let file = write(key, value.as_ref(), project, workspace)?;
    let Some(value) = value else {
        return Ok(writeln!(out, "{} is no longer set in {file}", key.name())?);
    };
    let reach = if project { "this project" } else { "every project" };
    writeln!(out, "{} is now {} for {reach} ({file})", key.name(), shown(&value))?;
    if !project && matches!(key, Key::Mode | Key::Threshold) {
        writeln!(out, "With --project it changes this project only.")?;
    }
    warn_if_overridden(key, &value, workspace, out)
}

/// Returns the file written.
fn write(key: Key, value: Option<&Value>, project: bool, workspace: &Workspace) -> Result<String> {
    if project && key == Key::Notify && value.is_some() {
        return Err(Misuse(
            "a project's config comes with a clone, so it cannot name a program to run: set \
             notify without --project"
                .to_owned(),
        )
        .into());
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
    if let Some(source) =
        config.source(key).filter(|_| key.get(&config.settings) != key.get(&wanted))
    {
        writeln!(
            out,
            "Here, though, {} is {}, because {} overrides it.",
            key.name(),
            shown(&key.get(&config.settings)),
            safe(source)
        )?;
    }
    config.faults.iter().for_each(|fault| complain(fault));
    Ok(())
}

fn list(workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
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
