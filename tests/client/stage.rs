//! The real client in a sandbox, talking to the scripted model.

use std::fs;

use serde_json::{Value, json};

use crate::model::{Model, TOKENS_PER_TURN, Turn, bash};
use crate::support::state::everything_under;
use crate::support::{Ran, Sandbox, repository};

const CLIENT_VARIABLE: &str = "RETRY_BREAKER_TEST_CLIENT";
pub const API_KEY: &str = "not-a-key";
/// The last version that ignores a settings file for one unknown event.
const OLD_CLIENT_VARIABLE: &str = "RETRY_BREAKER_TEST_OLD_CLIENT";
/// How each of the breaker's messages starts.
pub const SIGNATURE: &str = "retry-breaker: ";
pub const WARNING: &str = "failed 3 times in a row";

fn client_named_by(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| {
        panic!("set {variable} to a scratch copy of the client, as .ci/run does")
    })
}

pub struct Stage {
    pub sandbox: Sandbox,
    pub model: Model,
    pub client: String,
}

impl Stage {
    pub fn unwired() -> Self {
        Self::with_client(client_named_by(CLIENT_VARIABLE))
    }

    pub fn with_old_client() -> Self {
        let stage = Self::with_client(client_named_by(OLD_CLIENT_VARIABLE));
        // It runs on Node, whose own folder may hold another client.
        let node = which::which("node").unwrap();
        stage.sandbox.script("node", &format!("exec '{}' \"$@\"", node.display()));
        stage
    }

    /// So that `install` and `doctor` can ask it for its version.
    pub fn put_client_on_path(&self) {
        self.sandbox.script("claude", &format!("exec '{}' \"$@\"", self.client));
    }

    pub fn with_client(client: String) -> Self {
        let (mut sandbox, model) = (Sandbox::new(), Model::start());
        sandbox.git(&["init", "--quiet"]);
        let temporary = sandbox.root.join("tmp");
        fs::create_dir(&temporary).unwrap();
        for name in ["TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"] {
            sandbox.set(name, &temporary);
        }
        sandbox.set("SHELL", "/bin/bash");
        sandbox.set("ANTHROPIC_BASE_URL", model.url());
        sandbox.set("ANTHROPIC_API_KEY", API_KEY);
        sandbox.set("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1");
        sandbox.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        let permissions = json!({"permissions": {"defaultMode": "default", "allow": ["Bash", "Read", "Edit", "Agent"]}});
        sandbox.write(sandbox.home.join(".claude/settings.json"), permissions.to_string());
        sandbox.write(
            "build.sh",
            "echo ran >> ../runs\necho 'error: the widget is broken' >&2\nexit 1\n",
        );
        sandbox.write("notes.txt", "some notes\n");
        Self { sandbox, model, client }
    }

    pub fn in_mode(mode: &str) -> Self {
        let stage = Self::unwired();
        stage.sandbox.run(&["install"]).ok();
        stage.sandbox.run(&["mode", mode]).ok();
        stage
    }

    /// A copy, since the client writes its type declarations into a plugin that it loads.
    pub fn copy_of_plugin(&self) -> String {
        let copy = self.sandbox.root.join("plugin");
        let mut command = self.sandbox.program("cp");
        Ran::of(command.arg("-R").arg(repository().join("plugin")).arg(&copy), b"").ok();
        copy.to_str().unwrap().to_owned()
    }

    pub fn claude(&self, args: &[&str]) -> Ran {
        Ran::of(self.sandbox.program(&self.client).args(args), b"")
    }

    /// Runs `claude -p` on a script, and returns its stream of events, which holds all that a
    /// person would be shown.
    pub fn ask(&self, prompt: &str, flags: &[&str], script: Vec<Turn>) -> String {
        self.model.play(script);
        self.claude(
            &[&["-p", prompt, "--output-format", "stream-json", "--verbose"], flags].concat(),
        )
        .ok()
    }

    pub fn play(&self, script: Vec<Turn>) -> String {
        self.ask("Do the task.", &[], script)
    }

    /// How many of the commands that leave a mark have run.
    pub fn runs(&self) -> usize {
        fs::read_to_string(self.sandbox.root.join("runs")).unwrap_or_default().lines().count()
    }

    /// The first request, counted from 1, in which the model could read this.
    pub fn first_request_with(&self, text: &str) -> Option<usize> {
        self.model.requests().iter().position(|request| request.contains(text)).map(|at| at + 1)
    }

    /// For the one session so far, which had a subagent and ran under a token budget.
    #[track_caller]
    pub fn assert_every_request_is_counted_once(&self) {
        self.assert_requests_are_counted(0);
    }

    /// The client may write down `late` requests after its last hook, where no budget sees them.
    pub fn assert_requests_are_counted(&self, late: u64) {
        let subagents = self.model.subagent_requests().len();
        assert!(subagents > 1, "the subagent made {subagents} requests");
        let made = (self.model.requests().len() + subagents) as u64 * TOKENS_PER_TURN;
        let mut stored = everything_under(&self.sandbox.store);
        stored.retain(|file| file.ends_with("tokens.json"));
        let [meter] = &stored[..] else { panic!("one session, not {stored:?}") };
        let meter: Value = self.sandbox.read(meter).parse().unwrap();
        let said = |command| self.sandbox.run(&[command, "--json"]).json_lines()[0].clone();
        let counts =
            json!({"usage": said("usage")["latest"], "report": said("report")["totals"]["tokens"]});
        assert_eq!(counts, json!({"usage": made, "report": made}));
        let budget = meter["total"]["tokens"].as_u64().unwrap();
        assert!((made - late * TOKENS_PER_TURN..=made).contains(&budget), "{budget} of {made}");
    }

    pub fn check(&self) -> i32 {
        self.sandbox.run(&["check"]).code
    }

    /// Edits of a string that is not in the file, which the client rejects before any PreToolUse.
    pub fn invalid_edits(&self, count: usize) -> Vec<Turn> {
        let file = self.sandbox.project.join("notes.txt");
        vec![
            Turn::Call(
                "Edit",
                json!({"file_path": file, "old_string": "absent", "new_string": "present"})
            );
            count
        ]
    }
}

pub fn failures(count: usize) -> Vec<Turn> {
    vec![bash("sh build.sh"); count]
}

pub fn successes(count: usize) -> Vec<Turn> {
    (0..count).map(|step| bash(&format!("echo step {step} | tee -a ../runs"))).collect()
}

/// Prints the count too, for `--nocapture`.
#[track_caller]
pub fn assert_requests(scenario: &str, requests: &[String], at_most: usize) {
    println!("{scenario}: {} model requests", requests.len());
    assert!(
        (1..=at_most).contains(&requests.len()),
        "{scenario}: {} model requests",
        requests.len()
    );
}
