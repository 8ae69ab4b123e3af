//! Runs the hook and the commands inside this process, on a sandbox's real files.

use std::env;

use retry_breaker::{cli, host};
use serde_json::Value;

use crate::support::steps::{Said, play_step};
use crate::support::{Sandbox, repository};

/// While it lives, the process has the sandbox's environment and working folder. So there can be
/// only one at a time.
pub struct InProcess {
    pub sandbox: Sandbox,
}

impl InProcess {
    pub fn new(mode: &str) -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.set("RETRY_BREAKER_MODE", mode);
        sandbox.set("CLAUDE_PROJECT_DIR", sandbox.project.clone());
        for (name, _) in env::vars_os().filter(|(name, _)| name != "TMPDIR") {
            // SAFETY: the cases run one after another, on the main thread.
            unsafe { env::remove_var(name) };
        }
        for (name, value) in &sandbox.env {
            // SAFETY: as above.
            unsafe { env::set_var(name, value) };
        }
        env::set_current_dir(&sandbox.project).unwrap();
        Self { sandbox }
    }

    /// As `run --name` does.
    pub fn name_job(&self, name: Option<&str>) {
        // SAFETY: the cases run one after another, on the main thread.
        unsafe { env::set_var("RETRY_BREAKER_JOB", name.unwrap_or_default()) };
    }

    pub fn play(&self, steps: &[Value]) -> Vec<Said> {
        steps.iter().map(|step| play_step(step, |event| self.hook(event))).collect()
    }

    /// The hook's reply, or null for silence.
    fn hook(&self, event: &Value) -> Value {
        let json = self.sandbox.complete(event).to_string();
        let mut reply = Vec::new();
        assert!(cli::hook::answer(host::DEFAULT, json.as_bytes(), &mut reply));
        if reply.is_empty() { Value::Null } else { serde_json::from_slice(&reply).unwrap() }
    }

    /// What a command prints with `--json`, a value for each line.
    pub fn json_lines(&self, args: &[&str]) -> Vec<Value> {
        let mut out = Vec::new();
        cli::run_words(&[&["retry-breaker"], args, &["--json"]].concat(), &mut out).unwrap();
        String::from_utf8(out).unwrap().lines().map(|line| line.parse().unwrap()).collect()
    }
}

impl Drop for InProcess {
    /// Windows cannot remove a process's working folder.
    fn drop(&mut self) {
        env::set_current_dir(repository()).unwrap();
    }
}
