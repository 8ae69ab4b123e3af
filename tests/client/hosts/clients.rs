//! Each of the other hosts' real clients, set up in a sandbox to talk to the scripted model only.

use std::io::{BufRead, BufReader, Lines, Write};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::model::{SUBAGENT_TASK, Turn};
use crate::stage::Stage;
use crate::support::Ran;

/// The `node_modules` folder of a scratch copy of the clients.
const FOLDER_VARIABLE: &str = "RETRY_BREAKER_TEST_HOSTS";
pub const PROMPT: &str = "Do the task.";

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Codex,
    Gemini,
    OpenCode,
    Copilot,
}

impl Host {
    pub fn id(self) -> &'static str {
        self.command_line()[0]
    }

    pub fn command_line(self) -> &'static [&'static str] {
        match self {
            Host::Codex => &["codex", "exec", PROMPT],
            Host::Gemini => &["gemini", "--yolo", "-p", PROMPT],
            Host::OpenCode => &["opencode", "run", PROMPT],
            Host::Copilot => &["copilot", "--allow-all-tools", "-p", PROMPT],
        }
    }
}

pub struct Client {
    pub host: Host,
    pub stage: Stage,
}

impl Client {
    pub fn unwired(host: Host) -> Self {
        let modules = PathBuf::from(std::env::var_os(FOLDER_VARIABLE).unwrap_or_else(|| {
            panic!("set {FOLDER_VARIABLE} to a scratch copy of the clients, as .ci/run does")
        }));
        let program = match host {
            Host::OpenCode => modules.join("opencode-linux-x64/bin/opencode"),
            _ => modules.join(".bin").join(host.id()),
        };
        let stage = Stage::with_client(program.to_str().unwrap().to_owned());
        let mut client = Self { host, stage };
        let bin = client.stage.sandbox.root.join("bin");
        std::fs::create_dir_all(&bin).unwrap();
        symlink(program, bin.join(host.id())).unwrap();
        symlink(which::which("node").unwrap(), bin.join("node")).unwrap();
        client.configure();
        client
    }

    pub fn in_mode(host: Host, mode: &str) -> Self {
        let client = Self::unwired(host);
        client.stage.sandbox.run(&["install", "--host", host.id()]).ok();
        client.stage.sandbox.run(&["mode", mode]).ok();
        client.trust_hooks();
        client
    }

    pub fn play(&self, script: Vec<Turn>) -> Ran {
        self.stage.model.play(script);
        Ran::of(
            self.stage.sandbox.program(self.host.id()).args(&self.host.command_line()[1..]),
            b"",
        )
    }

    pub fn shell(&self, line: &str) -> Turn {
        match self.host {
            Host::Codex => Turn::Call("exec_command", json!({"cmd": line})),
            Host::Gemini => Turn::Call("run_shell_command", json!({"command": line})),
            _ => Turn::Call("bash", json!({"command": line, "description": "a step"})),
        }
    }

    /// Starts a subagent, and waits for it.
    pub fn delegate(&self) -> Vec<Turn> {
        let task = SUBAGENT_TASK;
        match self.host {
            Host::Codex => vec![
                Turn::Call(
                    "collaboration.spawn_agent",
                    json!({"task_name": "chore", "message": task, "fork_turns": "all"}),
                ),
                Turn::Call("collaboration.wait_agent", json!({"timeout_ms": 120_000})),
            ],
            Host::Gemini => {
                vec![Turn::Call(
                    "invoke_agent",
                    json!({"agent_name": "generalist", "prompt": task}),
                )]
            }
            Host::OpenCode => vec![Turn::Call(
                "task",
                json!({"description": "chore", "prompt": task, "subagent_type": "general"}),
            )],
            Host::Copilot => vec![Turn::Call(
                "task",
                json!({"name": "chore", "description": "chore", "prompt": task,
                    "agent_type": "general-purpose", "mode": "sync"}),
            )],
        }
    }

    /// Replaces one whole line.
    pub fn edit(&self, file: &str, old: &str, new: &str) -> Turn {
        let path = self.stage.sandbox.project.join(file);
        match self.host {
            Host::Codex => {
                let hunk = format!("*** Update File: {file}\n@@\n-{old}\n+{new}");
                Turn::Call("apply_patch", format!("*** Begin Patch\n{hunk}\n*** End Patch").into())
            }
            Host::Gemini => Turn::Call(
                "replace",
                json!({"file_path": file, "old_string": old, "new_string": new, "instruction": "x"}),
            ),
            Host::OpenCode => {
                Turn::Call("edit", json!({"filePath": path, "oldString": old, "newString": new}))
            }
            Host::Copilot => {
                Turn::Call("edit", json!({"path": path, "old_str": old, "new_str": new}))
            }
        }
    }

    fn configure(&mut self) {
        let url = self.stage.model.url();
        let sandbox = &mut self.stage.sandbox;
        let project = sandbox.project.display().to_string();
        let (files, variables): (Vec<_>, Vec<(&str, &str)>) = match self.host {
            Host::Codex => (vec![(".codex/config.toml", codex_config(&url, &project))], vec![]),
            Host::Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
                    "privacy": {"usageStatisticsEnabled": false},
                    "model": {"name": "gemini-2.5-pro"},
                });
                let trusted = json!({project: "TRUST_FOLDER"});
                (
                    vec![
                        (".gemini/settings.json", settings.to_string()),
                        (".gemini/trustedFolders.json", trusted.to_string()),
                    ],
                    vec![("GEMINI_API_KEY", "not-a-key"), ("GOOGLE_GEMINI_BASE_URL", &url)],
                )
            }
            Host::OpenCode => {
                let config = json!({
                    "model": "scripted/model",
                    "enabled_providers": ["scripted"],
                    "provider": {"scripted": {
                        "npm": "@ai-sdk/anthropic",
                        "options": {"baseURL": format!("{url}/v1"), "apiKey": "not-a-key"},
                        "models": {"model": {"limit": {"context": 100_000, "output": 4000}}},
                    }},
                    "autoupdate": false,
                    "share": "disabled",
                });
                (
                    vec![(".config/opencode/opencode.json", config.to_string())],
                    vec![
                        ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
                        ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
                        ("npm_config_offline", "true"),
                    ],
                )
            }
            Host::Copilot => (
                vec![(".copilot/config.json", json!({"trustedFolders": [project]}).to_string())],
                vec![
                    ("COPILOT_OFFLINE", "true"),
                    ("COPILOT_AUTO_UPDATE", "false"),
                    ("COPILOT_MODEL", "claude-sonnet-4.5"),
                    ("COPILOT_PROVIDER_TYPE", "anthropic"),
                    ("COPILOT_PROVIDER_BASE_URL", &url),
                    ("COPILOT_PROVIDER_API_KEY", "not-a-key"),
                ],
            ),
        };
        for (file, text) in files {
            sandbox.write(sandbox.home.join(file), text);
        }
        for (name, value) in variables {
            sandbox.set(name, value);
        }
    }

    /// Stores what Codex stores when the person accepts the hooks. Only it knows their hashes.
    pub fn trust_hooks(&self) {
        if self.host != Host::Codex {
            return;
        }
        let sandbox = &self.stage.sandbox;
        let mut server =
            AppServer::start(sandbox.program("codex").arg("app-server").stderr(Stdio::null()));
        let listed = server.ask("hooks/list", json!({"cwds": [sandbox.project]}));
        server.close();
        let config = sandbox.home.join(".codex/config.toml");
        let mut text = sandbox.read(&config);
        for hook in listed["result"]["data"][0]["hooks"].as_array().unwrap() {
            text +=
                &format!("[hooks.state.{}]\ntrusted_hash = {}\n", hook["key"], hook["currentHash"]);
        }
        sandbox.write(config, text);
    }
}

/// Codex as its terminal UI and editors drive it.
pub struct AppServer {
    process: Child,
    messages: Lines<BufReader<ChildStdout>>,
}

impl AppServer {
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let messages = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut server = Self { process, messages };
        server.ask("initialize", json!({"clientInfo": {"name": "tests", "version": "1"}}));
        server
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let request = json!({"id": method, "method": method, "params": params});
        writeln!(self.process.stdin.as_ref().unwrap(), "{request}").unwrap();
        self.next_where(|answer| answer["id"] == method)
    }

    pub fn next_where(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        self.messages.by_ref().map(|line| line.unwrap().parse().unwrap()).find(wanted).unwrap()
    }

    /// Leaves its input open, and returns its exit code.
    pub fn wait_for_end(mut self) -> Option<i32> {
        self.messages.by_ref().for_each(drop);
        self.process.wait().unwrap().code()
    }

    pub fn close(mut self) {
        drop(self.process.stdin.take());
        self.wait_for_end();
    }
}

fn codex_config(url: &str, project: &str) -> String {
    format!(
        r#"
model_provider = "scripted"
model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1" }}
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ apps = false, plugins = false }}
projects."{project}".trust_level = "trusted"
"#
    )
}
