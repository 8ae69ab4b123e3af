//! Examines the way from Claude Code to the binary: the settings, the wired command and the client.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::Report;
use crate::cli::output::path;
use crate::cli::place::Place;
use crate::host::claude::settings::wiring::{EVENTS, Launcher, PROGRAM};
use crate::host::claude::settings::{self, Layer, Survey};
use crate::system;
use crate::text::shown;

/// The first version of the client that sends PostToolBatch.
const FIRST_WITH_BATCHES: [u32; 3] = [2, 1, 145];
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) fn examine(place: &Place, report: &mut Report) {
    let folder = place.project.settings_folder();
    let survey = settings::survey(&folder);
    if let Some(home) = survey.only_when_started_in(&folder, &place.project.start) {
        report.fault(
            "hooks",
            format!("wired only for a Claude Code started in {}, not for one started here", path(home)),
            "start it there, or move the wiring: `retry-breaker uninstall`, then `retry-breaker install --local`",
        );
    }
    examine_hooks(&survey, report);
    let plugin_hook = survey.plugin_enabled.then(|| json!({"command": Launcher::shared_command()}));
    let wired = survey.wired.iter().map(|wired| (&wired.hook, wired.layer));
    let mut tried = Vec::new();
    for (hook, layer) in wired.chain(plugin_hook.iter().map(|hook| (hook, Layer::Project))) {
        if tried.contains(&&hook["command"]) {
            continue;
        }
        tried.push(&hook["command"]);
        let command = hook["command"].as_str().unwrap_or_default();
        match try_out(hook, folder.parent().unwrap_or(&folder)) {
            Ok(()) => {}
            Err(_) if command == Launcher::shared_command() && which::which(PROGRAM).is_err() => {
                report.fault(
                    "command",
                    "the wiring looks for retry-breaker on PATH, and it is not there",
                    "add its folder to PATH, or run `retry-breaker install --local`",
                )
            }
            Err(cause) => report.fault(
                "command",
                format!("`{command}` {cause}"),
                format!("run `retry-breaker install{}` again", layer.flag()),
            ),
        }
    }
    if !tried.is_empty() {
        report.otherwise("command", "the wired command warns of a made-up loop");
    }
    examine_client(report);
}

fn examine_hooks(survey: &Survey, report: &mut Report) {
    for cause in &survey.unreadable {
        report.fault("hooks", cause, "correct that file, as Claude Code reads no hooks from it");
    }
    let missing: Vec<String> = EVENTS
        .into_iter()
        .filter(|event| !survey.is_wired(*event))
        .map(|event| event.name())
        .collect();
    let flag = survey.wired.first().map_or("", |wired| wired.layer.flag());
    if missing.len() == EVENTS.len() {
        report.fault("hooks", "not wired into any settings file", "run `retry-breaker install`");
    } else if !missing.is_empty() {
        report.fault(
            "hooks",
            format!("only partly wired: {} missing", missing.join(", ")),
            format!("run `retry-breaker install{flag}`"),
        );
    }
    // The client runs one command once, however many files name it.
    let doubled = survey.wired.iter().find(|wired| {
        survey.plugin_enabled
            || survey.wired.iter().any(|other| {
                other.event == wired.event
                    && !std::ptr::eq(other, *wired)
                    && (other.hook != wired.hook || other.layer == wired.layer)
            })
    });
    if let Some(wired) = doubled {
        let in_one_file =
            !survey.plugin_enabled && survey.wired.iter().all(|other| other.layer == wired.layer);
        let fix = format!(
            "run `retry-breaker {}{}`",
            if in_one_file { "install" } else { "uninstall" },
            wired.layer.flag()
        );
        report.fault(
            "hooks",
            format!("{} is wired twice, so the hook runs twice", wired.event.name()),
            fix,
        );
    }
    if survey.wired.iter().any(|wired| wired.hook["async"] == true) {
        report.fault(
            "hooks",
            "wired with \"async\": true, so it can neither deny nor stop",
            format!("run `retry-breaker install{flag}`"),
        );
    }
    if let Some(file) = &survey.disabled_by {
        report.fault(
            "hooks",
            format!("disabled by disableAllHooks in {}", path(file)),
            "remove that setting",
        );
    }
    let through = match survey.wired.first().map(|wired| wired.layer) {
        None => "the plugin",
        Some(Layer::User) => "the user's settings",
        Some(Layer::Project) => "the project's settings",
        Some(Layer::Local) => "the project's local settings",
    };
    report.otherwise("hooks", format!("wired through {through}"));
}

/// Runs a wired command as the client would, on two failures, in a scratch store whose threshold is two.
fn try_out(hook: &Value, project: &Path) -> Result<(), String> {
    let scratch = tempfile::tempdir().map_err(|error| format!("could not be tried: {error}"))?;
    let line = ["${CLAUDE_PROJECT_DIR}", "$CLAUDE_PROJECT_DIR"]
        .iter()
        .fold(hook["command"].as_str().unwrap_or_default().to_owned(), |line, name| {
            line.replace(name, &project.to_string_lossy())
        });
    let mut said = String::new();
    for attempt in 0..2 {
        let mut command = match hook["args"].as_array() {
            Some(args) => {
                let mut command = Command::new(&line);
                command.args(args.iter().filter_map(Value::as_str));
                command
            }
            None => system::shell(&line),
        };
        command
            .envs(
                ["RETRY_BREAKER_HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR"]
                    .map(|name| (name, scratch.path())),
            )
            .env("RETRY_BREAKER_THRESHOLD", "2")
            .env("RETRY_BREAKER_MODE", "observe");
        let event = json!({"hook_event_name": "PostToolUseFailure", "session_id": "doctor", "cwd": scratch.path(), "tool_name": "Bash",
            "tool_input": {"command": "doctor"}, "tool_use_id": format!("doctor_{attempt}"), "error": "Exit code 1\nerror: made up"});
        said = system::capture(command, event.to_string().as_bytes(), PATIENCE)
            .map_err(|error| format!("does not start: {error}"))?
            .output;
    }
    match said.trim() {
        said if said.contains("additionalContext") => Ok(()),
        "" => Err("said nothing of a made-up loop, so it does not reach the binary".to_owned()),
        said => Err(format!("did not warn of a made-up loop, but said: {}", shown(said, 200))),
    }
}

fn examine_client(report: &mut Report) {
    let mut command = Command::new(which::which("claude").unwrap_or_else(|_| "claude".into()));
    command.arg("--version");
    let said =
        system::capture(command, b"", PATIENCE).map(|captured| captured.output).unwrap_or_default();
    let parse = |word: &str| {
        word.split('.')
            .map(|part| part.parse().ok())
            .collect::<Option<Vec<u32>>>()
            .filter(|parts| parts.len() == 3)
    };
    match said.split_whitespace().find_map(|word| Some((word, parse(word)?))) {
        Some((name, version)) if version[..] < FIRST_WITH_BATCHES[..] => {
            report.fault(
                "client",
                format!("Claude Code {name} is too old to send PostToolBatch, so invalid and denied calls go unseen"),
                "run `claude update`",
            );
        }
        Some((name, _)) => report.otherwise("client", format!("Claude Code {name}")),
        None => report.otherwise("client", "version unknown, as no `claude` on PATH gave one"),
    }
}
