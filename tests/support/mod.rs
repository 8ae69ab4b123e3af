//! Runs the real binary in a scratch home and project, with a cleared environment.

// Each test program uses its own part of this.
#![allow(dead_code)]

pub mod past;
pub mod state;
pub mod steps;
#[cfg(unix)]
pub mod terminal;

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_retry-breaker");
/// The session of an event that names none.
pub const SESSION: &str = "session-1";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A text file of the repository, whatever line endings it was checked out with.
pub fn page(path: impl AsRef<Path>) -> String {
    fs::read_to_string(repository().join(path)).unwrap().replace('\r', "")
}

/// The contents of the fenced blocks in one language.
pub fn code_blocks(markdown: &str, language: &str) -> Vec<String> {
    let (mut lines, mut blocks) = (markdown.lines(), Vec::new());
    while let Some(opening) = lines.find(|line| line.starts_with("```")) {
        let (fence, named) = opening.split_at(opening.rfind('`').unwrap() + 1);
        let block = lines.by_ref().take_while(|line| *line != fence).collect::<Vec<_>>().join("\n");
        blocks.extend((named == language).then_some(block));
    }
    blocks
}

pub struct Sandbox {
    pub binary: PathBuf,
    _scratch: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
    pub store: PathBuf,
    /// The whole environment of all that it runs.
    pub env: Vec<(String, OsString)>,
    /// What the binary's clock shows, in seconds since 1970. Until it is set, the real time.
    clock: Mutex<Option<i64>>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A command that reads no input may have closed it already.
        let _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Its stdout, having checked that it succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.stdout
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Sandbox {
    /// The project is marked as a repository's root, but holds no real repository until
    /// [`Sandbox::git`] makes one.
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = if cfg!(unix) {
            scratch.path().canonicalize().unwrap()
        } else {
            scratch.path().to_owned()
        };
        let (home, project, store) =
            (root.join("home"), root.join("project"), root.join("home").join("retry-breaker"));
        fs::create_dir_all(&home).unwrap();
        fs::create_dir_all(project.join(".git")).unwrap();
        let mut sandbox = Self {
            binary: BINARY.into(),
            _scratch: scratch,
            root,
            home,
            project,
            store,
            env: Vec::new(),
            clock: Mutex::default(),
        };
        // Only the system's own folders, so that no test can find a client which the developer has
        // installed.
        let system = if cfg!(unix) {
            vec!["/usr/bin".into(), "/bin".into()]
        } else {
            std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect()
        };
        let path = [
            vec![sandbox.root.join("bin"), Path::new(BINARY).parent().unwrap().to_owned()],
            system,
        ]
        .concat();
        sandbox.set("PATH", std::env::join_paths(path).unwrap());
        sandbox.set(if cfg!(windows) { "USERPROFILE" } else { "HOME" }, sandbox.home.clone());
        sandbox.set("CLAUDE_CONFIG_DIR", sandbox.home.join(".claude"));
        sandbox.set("CLAUDE_CODE_MANAGED_SETTINGS_PATH", sandbox.root.join("managed"));
        sandbox.set("RETRY_BREAKER_HOME", sandbox.store.clone());
        sandbox.set("GIT_CONFIG_NOSYSTEM", "1");
        sandbox.env.extend(["SystemRoot", "PATHEXT", "TEMP"].into_iter().filter_map(|name| {
            Some((name.to_owned(), std::env::var_os(name).filter(|_| cfg!(windows))?))
        }));
        sandbox
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.unset(name);
        self.env.push((name.to_owned(), value.into()));
    }

    pub fn unset(&mut self, name: &str) {
        self.env.retain(|(known, _)| known != name);
    }

    pub fn now(&self) -> i64 {
        self.clock.lock().unwrap().unwrap_or_else(|| jiff::Timestamp::now().as_second())
    }

    /// Stops the binary's clock at this time. The times of files stay real.
    pub fn set_clock(&self, seconds_since_1970: i64) {
        *self.clock.lock().unwrap() = Some(seconds_since_1970);
    }

    pub fn let_pass(&self, seconds: i64) {
        self.set_clock(self.now() + seconds);
    }

    /// Any program, set to run in the project.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env.iter().cloned()).current_dir(&self.project);
        // Set even when empty, since the hook tells two wirings apart by the variables' names.
        let clock = self.clock.lock().unwrap().map(|time| time.to_string());
        command.env("RETRY_BREAKER_TEST_CLOCK", clock.unwrap_or_default());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(&self.binary);
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args), b"")
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Ran::of(
            self.program("git")
                .args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"])
                .args(args),
            b"",
        )
        .ok()
    }

    /// Writes a file, by a path that is absolute or inside the project.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// An executable shell script that comes first on PATH.
    #[cfg(unix)]
    pub fn script(&self, name: &str, body: &str) {
        // Written by another process: a file that this one had open might be too busy to run.
        let write = r#"mkdir -p "$0" && cat >"$0/$1" && chmod +x "$0/$1""#;
        let mut command = self.program("/bin/sh");
        command.args(["-c", write]).arg(self.root.join("bin")).arg(name);
        Ran::of(&mut command, format!("#!/bin/sh\n{body}\n").as_bytes()).ok();
    }

    /// A `claude` that only knows its version.
    #[cfg(unix)]
    pub fn stand_in_client(&self, version: &str) {
        self.script("claude", &format!("echo '{version} (Claude Code)'"));
    }

    /// Leaves on PATH only what `npm install --global` does when it runs no install script.
    #[cfg(unix)]
    pub fn install_as_npm_does(&mut self) {
        let script = r#"package=lib/node_modules/retry-breaker
            own=$package/node_modules/@retry-breaker/linux-x64
            mkdir -p bin $package/bin $own
            cp "$0" $own
            install "$1" $package/bin/retry-breaker.exe
            ln -s ../$package/bin/retry-breaker.exe bin/retry-breaker"#;
        let mut shell = self.program("sh");
        shell.args(["-ec", script, BINARY]).arg(repository().join("packaging/npm/stand-in.sh"));
        Ran::of(shell.current_dir(&self.root), b"").ok();
        self.binary = self.root.join("bin/retry-breaker");
        self.set("PATH", format!("{}/bin:/usr/bin:/bin", self.root.display()));
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    /// An event with the fields that every event has, unless it has its own.
    pub fn complete(&self, event: &Value) -> Value {
        let mut whole = json!({"session_id": SESSION, "transcript_path": self.home.join("transcript.jsonl"), "cwd": self.project});
        whole.as_object_mut().unwrap().extend(event.as_object().unwrap().clone());
        whole
    }

    pub fn hook_command(&self) -> Command {
        let mut command = self.command(&["hook"]);
        command.env("CLAUDE_PROJECT_DIR", &self.project);
        command
    }

    /// The hook's reply, or null for silence. Whatever the event, it must exit 0 and keep stderr
    /// empty.
    #[track_caller]
    pub fn hook(&self, event: &Value) -> Value {
        let ran = Ran::of(&mut self.hook_command(), self.complete(event).to_string().as_bytes());
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
        ran.json_lines().pop().unwrap_or_default()
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.run(&["status", "--json"]).ok()).unwrap()
    }

    /// The logged incidents, the newest first.
    pub fn log(&self) -> Vec<Value> {
        self.run(&["log", "--json"]).json_lines()
    }
}
