//! Claude Code's settings files, and the binary's wiring in them.

mod band;
mod files;
mod invalid;
mod status_line;
mod survey;
mod switches;
mod wiring;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::product::PRODUCT;
use crate::host::bundle::Bundle;
use crate::host::hooks_file;
use crate::host::launcher::Launcher;
use crate::host::original_file::OriginalFile;
use crate::host::wiring::{Fault, Folders, Installation, Layer, Startup, Survey, Version, Wiring};
use crate::system::env_path;
use crate::system::json_file::{Dialect, JsonFile};
use crate::system::user_file::UserFile;
use files::{FOLDER, LOCAL_FILE, SHARED_FILE, launch_folder, user_file};
use survey::InForce;
use wiring::{FIRST_TO_SKIP_UNKNOWN_EVENTS, FIRST_WITH_ARGUMENTS, FIRST_WITH_BATCHES, is_at_least};

/// The user's settings start the binary with no shell, which is quicker. A project's cannot, since
/// Copilot CLI runs them too, and denies every tool when a hook's program is missing.
fn entry(request: &Installation) -> Value {
    match (&request.launcher, request.layer) {
        (Launcher::Absolute(path), Layer::User)
            if is_at_least(request.version, FIRST_WITH_ARGUMENTS) =>
        {
            json!({"type": "command", "command": path, "args": ["hook"]})
        }
        (launcher, _) => {
            json!({"type": "command", "command": hooks_file::command(launcher, PRODUCT)})
        }
    }
}

fn version_advice(request: &Installation) -> Option<String> {
    let older = format!(
        "Claude Code {FIRST_TO_SKIP_UNKNOWN_EVENTS} or later: an older one ignores the whole \
         file, permission rules included."
    );
    match (request.version, request.layer) {
        (Some(version), _) if version < FIRST_TO_SKIP_UNKNOWN_EVENTS => Some(format!(
            "Only the events that Claude Code {version} knows are wired. Install again after \
             `claude update`."
        )),
        (_, Layer::Project) => Some(format!("Everyone who shares that wiring needs {older}")),
        (None, _) => {
            Some(format!("No `claude` on PATH gave its version. The wiring needs {older}"))
        }
        (Some(_), _) => None,
    }
}

pub struct SettingsWiring;

impl Wiring for SettingsWiring {
    fn file(&self, layer: Layer, folders: &Folders) -> Option<PathBuf> {
        let folder = launch_folder(folders).join(FOLDER);
        match layer {
            Layer::User => user_file(),
            Layer::Project => Some(folder.join(SHARED_FILE)),
            Layer::Local => Some(folder.join(LOCAL_FILE)),
        }
    }

    fn wire(&self, file: &UserFile, request: &Installation) -> Result<String> {
        let settings = JsonFile::read(file, Dialect::Strict)?;
        hooks_file::wire(&settings, &wiring::subscriptions(request.version), &entry(request))?;
        status_line::wire(&settings, request, launch_folder(request.folders))?;
        Ok(settings.text())
    }

    fn wire_locally(
        &self,
        file: &UserFile,
        request: &Installation,
    ) -> Result<Option<(UserFile, String)>> {
        if !status_line::belongs_in_local_file(&JsonFile::read(file, Dialect::Strict)?, request) {
            return Ok(None);
        }
        let local = UserFile::open(&file.path.with_file_name(LOCAL_FILE))?;
        let settings =
            JsonFile::read(&local, Dialect::Strict).with_context(|| local.left_alone())?;
        let request = Installation {
            layer: Layer::Local,
            launcher: request.launcher.clone(),
            status_line: true,
            ..*request
        };
        status_line::wire(&settings, &request, launch_folder(request.folders))
            .with_context(|| local.left_alone())?;
        Ok(Some((local, settings.text())))
    }

    fn unwire(&self, file: &UserFile, before: &OriginalFile) -> Result<Option<String>> {
        hooks_file::unwire(file, Dialect::Strict, before, status_line::unwire)
    }

    fn survey(&self, folders: &Folders, start: &Startup) -> Survey {
        survey::survey(folders, start)
    }

    fn made_up_failure(&self, folder: &Path, attempt: u32) -> Value {
        json!({
            "hook_event_name": "PostToolUseFailure",
            "session_id": "doctor",
            "cwd": folder,
            "tool_name": "Bash",
            "tool_input": {"command": "doctor"},
            "tool_use_id": format!("doctor_{attempt}"),
            "error": "Exit code 1\nerror: made up",
        })
    }

    fn slash_command(&self, file: &Path) -> Option<(PathBuf, String)> {
        Some((file.with_file_name("commands").join("retry-breaker.md"), wiring::slash_command()))
    }

    fn band(&self, file: &Path, launcher: &Launcher) -> Option<Bundle> {
        Some(band::beside(file, launcher))
    }

    fn advice(&self, request: &Installation) -> Vec<String> {
        let Installation { folders, version, .. } = *request;
        let start = Startup { version, arguments: &[] };
        let found = InForce::read(launch_folder(folders), folders, &start);
        let mut advice: Vec<String> = version_advice(request).into_iter().collect();
        advice.extend(
            found.ignored.iter().map(|(cause, fix)| format!("Beware: {cause}. Fix: {fix}.")),
        );
        if let Some((setting, file)) = &found.disabled_by {
            let file = file.display();
            advice.push(format!("It will not run until {setting} is removed from {file}."));
        } else if !found.wired.is_empty() {
            advice.push(match survey::only_when_started_in(folders, &start) {
                Some(home) => {
                    format!("Claude Code sessions started in {} will use it.", home.display())
                }
                None => "New Claude Code sessions will use it.".to_owned(),
            });
        }
        advice
    }

    fn version_fault(&self, version: Version) -> Option<Fault> {
        let detail = format!(
            "Claude Code {version} is too old to send PostToolBatch, so invalid and denied calls \
             go unseen"
        );
        Some(Fault::impaired(detail, "run `claude update`"))
            .filter(|_| version < FIRST_WITH_BATCHES)
    }

    fn inherited_status_line(&self, launch: &Path) -> Option<String> {
        status_line::inherited(launch)
    }

    fn shell(&self, line: &str) -> Command {
        let git_bash = env_path("CLAUDE_CODE_GIT_BASH_PATH").filter(|_| cfg!(windows));
        crate::system::shell(line, git_bash)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// JSON with the next of `gaps` at each place where whitespace may stand.
    fn lay_out<'a>(value: &Value, gaps: &mut impl Iterator<Item = &'a str>) -> String {
        let (open, members, close): (_, Vec<String>, _) = match value {
            Value::Object(fields) => (
                '{',
                fields
                    .iter()
                    .map(|(name, value)| format!("{}:{}", json!(name), lay_out(value, gaps)))
                    .collect(),
                '}',
            ),
            Value::Array(items) => {
                ('[', items.iter().map(|item| lay_out(item, gaps)).collect(), ']')
            }
            scalar => return format!("{}{scalar}", gaps.next().unwrap()),
        };
        let members: Vec<String> =
            members.iter().map(|member| format!("{}{member}", gaps.next().unwrap())).collect();
        format!(
            "{open}{}{}{close}{}",
            members.join(","),
            gaps.next().unwrap(),
            gaps.next().unwrap()
        )
    }

    fn settings() -> impl Strategy<Value = String> {
        let other_hook =
            json!([{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}]);
        let hooks = prop::sample::select(vec![
            json!({}),
            json!({"Stop": [], "Notification": []}),
            json!({"Stop": [{"hooks": []}]}),
            json!({"PreToolUse": other_hook, "Notification": other_hook}),
        ]);
        let status_line = "\\PC{1,20}"
            .prop_filter("someone else's", |command| !command.contains("retry-breaker"));
        let gap = prop::sample::select(vec!["", "", " ", "\n", "\n  ", "\r\n\t", " \n\n    "]);
        (
            prop::collection::btree_map("[a-z]{1,4}", "\\PC{0,6}", 0..3),
            prop::option::of(hooks),
            prop::option::of(status_line),
            prop::collection::vec(gap, 1..12),
        )
            .prop_map(|(others, hooks, status_line, gaps)| {
                let mut value = json!(others);
                let fields = value.as_object_mut().unwrap();
                fields.extend(hooks.map(|hooks| ("hooks".to_owned(), hooks)));
                fields.extend(status_line.map(|command| {
                    (
                        "statusLine".to_owned(),
                        json!({"type": "command", "command": command, "padding": 1}),
                    )
                }));
                lay_out(&value, &mut gaps.into_iter().cycle())
            })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 96, ..crate::seeded() })]

        #[test]
        fn install_is_idempotent_and_uninstall_restores_the_file(
            original in settings(),
            shared in any::<bool>(),
        ) {
            let absolute = Launcher::Absolute("/my tools/retry-breaker".to_owned());
            let launcher = if shared { Launcher::Path } else { absolute };
            let installed = install(&original, &launcher);
            let read: Value = serde_json::from_str(&installed).unwrap();
            for subscription in wiring::subscriptions(None) {
                let group = read["hooks"][subscription.event].as_array().unwrap().last().unwrap();
                let command = hooks_file::command(&launcher, PRODUCT);
                prop_assert_eq!(&group["hooks"][0]["command"], &command);
            }
            prop_assert_eq!(&install(&installed, &launcher), &installed);
            let before = OriginalFile::of(Some(&original));
            let restored = SettingsWiring.unwire(&file(&installed), &before);
            prop_assert_eq!(restored.unwrap(), Some(original));
        }
    }

    fn file(text: &str) -> UserFile {
        UserFile { path: PathBuf::new(), text: Some(text.to_owned()), marked_as: None }
    }

    fn install(text: &str, launcher: &Launcher) -> String {
        let folders = Folders { start: "/none".into(), root: "/none".into(), main_checkout: None };
        let request = Installation {
            folders: &folders,
            layer: Layer::Project,
            launcher: launcher.clone(),
            version: None,
            status_line: true,
        };
        SettingsWiring.wire(&file(text), &request).unwrap()
    }

    #[test]
    fn a_windows_path_is_recognised() {
        let launcher = Launcher::Absolute(r"C:\Program Files\retry-breaker.exe".to_owned());
        let restored =
            SettingsWiring.unwire(&file(&install("{}", &launcher)), &OriginalFile::default());
        assert_eq!(restored.unwrap().as_deref(), Some("{}"));
    }
}
