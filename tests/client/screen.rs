//! The client's terminal UI, in a tmux server of the test's own.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::stage::Stage;
use crate::support::Ran;

/// Only ever reached by a test that fails, so it can allow for a loaded machine.
const PATIENCE: Duration = Duration::from_secs(150);
const POLL: Duration = Duration::from_millis(200);
const ROWS: &str = "50";
/// Shown under the prompt box once the client takes input.
const READY: &str = "for shortcuts";
const BAND_HAS_FOCUS: &str = "esc to leave";

pub struct Screen<'a> {
    stage: &'a Stage,
    tmux: std::path::PathBuf,
}

impl<'a> Screen<'a> {
    pub fn open(stage: &'a Stage, columns: u16, flags: &[&str]) -> Self {
        Self::open_until(stage, columns, flags, READY)
    }

    /// Opens it, and waits for these words.
    pub fn open_until(stage: &'a Stage, columns: u16, flags: &[&str], words: &str) -> Self {
        let sandbox = &stage.sandbox;
        let first_run_answers = json!({
            "hasCompletedOnboarding": true,
            "hasSeenAutoDefaultNudge": true,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [crate::stage::API_KEY], "rejected": []},
            "projects": {sandbox.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        sandbox.write(sandbox.home.join(".claude/.claude.json"), first_run_answers.to_string());
        let screen = Self { stage, tmux: which::which("tmux").expect("these tests need tmux") };
        let width = columns.to_string();
        let session = ["new-session", "-d", "-x", &width, "-y", ROWS];
        screen
            .tmux(
                &[&session[..], &[stage.client.as_str(), "--permission-mode", "default"], flags]
                    .concat(),
            )
            .ok();
        screen.wait_for(words);
        screen
    }

    fn tmux(&self, args: &[&str]) -> Ran {
        let sandbox = &self.stage.sandbox;
        let mut command = sandbox.program(&self.tmux);
        command.env("LANG", "C.UTF-8").args(["-u", "-f", "/dev/null", "-S"]);
        Ran::of(command.arg(sandbox.root.join("tmux")).args(args), b"")
    }

    pub fn text(&self) -> String {
        self.tmux(&["capture-pane", "-p"]).ok()
    }

    /// What stands between the two rules around the prompt box, as one line.
    pub fn prompt_box(&self) -> String {
        let text = self.text();
        let is_rule = |line: &&str| line.starts_with("────");
        let below = text.lines().rev().skip_while(|line| !is_rule(line)).skip(1);
        let mut lines: Vec<&str> = below.take_while(|line| !is_rule(line)).collect();
        lines.reverse();
        unwrapped(lines.join(" ").trim_start_matches('❯'))
    }

    /// How often the screen shows these words, wherever their lines are wrapped.
    pub fn count(&self, words: &str) -> usize {
        unwrapped(&self.text()).matches(words).count()
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl Fn() -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !holds() {
            assert!(Instant::now() < deadline, "waited in vain for {what}:\n{}", self.text());
            std::thread::sleep(POLL);
        }
    }

    #[track_caller]
    pub fn wait_for(&self, words: &str) {
        self.wait_until(words, || self.count(words) > 0);
    }

    #[track_caller]
    pub fn wait_until_gone(&self, words: &str) {
        self.wait_until(&format!("{words} to go"), || self.count(words) == 0);
    }

    pub fn key(&self, name: &str) {
        self.tmux(&["send-keys", name]).ok();
    }

    #[track_caller]
    pub fn send(&self, prompt: &str) {
        self.tmux(&["send-keys", "-l", prompt]).ok();
        // An Enter that arrives together with the text is taken for part of a paste.
        self.wait_until("the typed text", || self.prompt_box().starts_with(prompt));
        self.key("Enter");
    }

    /// Moves the keyboard to the band, and presses a button by its key.
    #[track_caller]
    pub fn press(&self, hotkey: &str) {
        if self.count(BAND_HAS_FOCUS) == 0 {
            self.key("C-x");
            self.key("Tab");
            self.wait_for(BAND_HAS_FOCUS);
        }
        self.key(hotkey);
    }

    #[track_caller]
    pub fn leave_band(&self) {
        self.key("Escape");
        self.wait_until_gone(BAND_HAS_FOCUS);
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
