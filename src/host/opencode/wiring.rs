//! The plugin, which is a file of the binary's own.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::product::{PRODUCT, config_dir};
use crate::host::launcher::{Author, Launcher, OwnCommand};
use crate::host::original_file::OriginalFile;
use crate::host::wiring::{
    Fault, Folders, HookCommand, Installation, Layer, Startup, Survey, Wiring,
};
use crate::system::user_file::UserFile;

const PLUGIN: &str = include_str!("plugin.ts");
const FILE: &str = "plugins/retry-breaker.ts";
/// Opens the line that names the binary, by which the file is also known to be the plugin.
const BINARY_LINE: &str = "const RETRY_BREAKER: string = ";

fn plugin(program: &str) -> String {
    let line = |program: &str| format!("{BINARY_LINE}{};", json!(program));
    PLUGIN.replace("\r\n", "\n").replace(&line(Launcher::Path.program()), &line(program))
}

fn program_in(plugin: &str) -> Option<String> {
    let line = plugin.lines().find_map(|line| line.strip_prefix(BINARY_LINE))?;
    serde_json::from_str(line.trim_end().trim_end_matches(';')).ok()
}

pub struct Plugin;

fn plugin_skipped(start: &Startup, only_in_project: bool) -> Option<Fault> {
    let is_set = |name| {
        start.variable(name).is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
    };
    let (detail, fix) = if start.has_flag("--pure") {
        ("--pure makes OpenCode skip all plugins", "leave it out".to_owned())
    } else if is_set("OPENCODE_PURE") {
        ("OPENCODE_PURE makes OpenCode skip all plugins", "unset it".to_owned())
    } else if only_in_project && is_set("OPENCODE_DISABLE_PROJECT_CONFIG") {
        (
            "OPENCODE_DISABLE_PROJECT_CONFIG makes OpenCode skip the project's plugins",
            format!("unset it, or run {}", Layer::User.command("install", PRODUCT)),
        )
    } else {
        return None;
    };
    Some(Fault::unguarded(detail, fix))
}

impl Wiring for Plugin {
    fn file(&self, layer: Layer, folders: &Folders) -> Option<PathBuf> {
        match layer {
            Layer::User => Some(config_dir()?.join(FILE)),
            Layer::Project => Some(folders.root.join(".opencode").join(FILE)),
            Layer::Local => None,
        }
    }

    fn wire(&self, file: &UserFile, request: &Installation) -> Result<String> {
        ensure!(
            file.text.as_deref().is_none_or(|text| program_in(text).is_some()),
            "a plugin of your own has that name. Rename it"
        );
        Ok(plugin(request.launcher.program()))
    }

    fn unwire(&self, file: &UserFile, _: &OriginalFile) -> Result<Option<String>> {
        Ok(file.text.clone().filter(|text| program_in(text).is_none()))
    }

    fn survey(&self, folders: &Folders, start: &Startup) -> Survey {
        let mut survey = Survey::default();
        let install = |layer: Layer| format!("run {}", layer.command("install", PRODUCT));
        for layer in Layer::ALL {
            let text = self.file(layer, folders).and_then(|path| UserFile::open(&path).ok()?.text);
            let Some(program) = text.as_deref().and_then(program_in) else { continue };
            if text.is_some_and(|text| text.replace("\r\n", "\n") != plugin(&program)) {
                let detail = "the plugin is not this release's";
                survey.faults.push(Fault::impaired(detail, install(layer)));
            }
            let arguments = ["hook", "--host", PRODUCT.id].map(str::to_owned).to_vec();
            survey.source.get_or_insert_with(|| layer.describe().to_owned());
            survey.commands.push(HookCommand {
                layer,
                command: program.clone(),
                arguments: Some(arguments.clone()),
                launch: OwnCommand { program, arguments, author: Author::Install },
            });
        }
        if survey.source.is_none() {
            let detail = "not wired into any plugin folder";
            survey.faults.push(Fault::unguarded(detail, install(Layer::Project)));
        }
        let only_in_project = survey.commands.iter().all(|hook| hook.layer == Layer::Project);
        if let Some(fault) = plugin_skipped(start, only_in_project) {
            survey.faults.insert(0, fault);
        }
        survey
    }

    fn chosen_folder<'a>(&self, start: &Startup<'a>) -> Option<&'a str> {
        start.flags(&["--dir"]).last().map(|(_, folder)| folder)
    }

    fn made_up_failure(&self, folder: &Path, attempt: u32) -> Value {
        json!({
            "hook": "tool.execute.after",
            "directory": folder,
            "input": {
                "tool": "bash",
                "sessionID": "doctor",
                "callID": format!("doctor_{attempt}"),
                "args": {"command": "doctor"},
            },
            "output": {"output": "error: made up", "metadata": {"exit": 1}},
        })
    }

    fn advice(&self, _: &Installation) -> Vec<String> {
        vec!["New OpenCode sessions will use it.".to_owned()]
    }
}
