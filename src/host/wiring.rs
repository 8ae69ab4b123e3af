//! How a client is connected to the binary, as `install`, `uninstall`, `doctor`, `statusline` and
//! `run` need to know it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::bundle::Bundle;
use super::launcher::{Launcher, OwnCommand, PROGRAM};
use super::original_file::OriginalFile;
use super::product::Product;
use crate::system;
use crate::system::user_file::UserFile;

/// A client that runs on Node can take seconds to start on a busy machine.
const VERSION_PATIENCE: Duration = Duration::from_secs(10);

pub trait Wiring: Sync {
    /// The file that holds a layer's wiring. `None` if the client has no such layer, or if it
    /// would be in a home folder and there is none.
    fn file(&self, layer: Layer, folders: &Folders) -> Option<PathBuf>;

    /// The file's text with the wiring in it and up to date. Doing that twice changes nothing.
    fn wire(&self, file: &UserFile, request: &Installation) -> Result<String>;

    /// The part of a request that must not go into the shared `file`: the local file to put it in,
    /// and that file's new text.
    fn wire_locally(
        &self,
        _file: &UserFile,
        _request: &Installation,
    ) -> Result<Option<(UserFile, String)>> {
        Ok(None)
    }

    /// The file's text without the wiring, or `None` if the file should go.
    fn unwire(&self, file: &UserFile, before: &OriginalFile) -> Result<Option<String>>;

    /// What a client started in these folders would make of all its settings.
    fn survey(&self, folders: &Folders, start: &Startup) -> Survey;

    /// The event that reports a failed shell command to the hook, in a made-up session in `folder`.
    fn made_up_failure(&self, folder: &Path, attempt: u32) -> Value;

    /// A folder that must exist, even empty, for the client to read the project's file.
    fn needed_folder(&self, _folders: &Folders) -> Option<PathBuf> {
        None
    }

    /// The folder that the command line tells the client to work in.
    fn chosen_folder<'a>(&self, _start: &Startup<'a>) -> Option<&'a str> {
        None
    }

    /// The path and the text of the file that defines `/retry-breaker` for the wiring in `file`.
    fn slash_command(&self, _file: &Path) -> Option<(PathBuf, String)> {
        None
    }

    /// The band that goes with the wiring in `file`, if the client can draw one. It brings a slash
    /// command of its own.
    fn band(&self, _file: &Path, _launcher: &Launcher) -> Option<Bundle> {
        None
    }

    /// What the person should know or do once the request is carried out, such as a trust step.
    fn advice(&self, request: &Installation) -> Vec<String>;

    /// What is wrong with this version of the client.
    fn version_fault(&self, _version: Version) -> Option<Fault> {
        None
    }

    /// The command of the status line that the binary's hides, for a client started in `launch`.
    fn inherited_status_line(&self, _launch: &Path) -> Option<String> {
        None
    }

    /// A line for the shell in which the client runs commands.
    fn shell(&self, line: &str) -> Command {
        system::shell(line, None)
    }

    /// The layer in which to wire the binary by its own path, which is not for sharing.
    fn private_layer(&self, folders: &Folders) -> Layer {
        if self.file(Layer::Local, folders).is_some() { Layer::Local } else { Layer::User }
    }

    /// Wiring that does not work counts too, in a file that does not parse for instance.
    fn is_in_any_file(&self, folders: &Folders) -> bool {
        // A worktree may hold a file of its own, although the client reads the main checkout's.
        let alone = Folders { main_checkout: None, ..folders.clone() };
        let files = Layer::ALL
            .into_iter()
            .flat_map(|layer| [folders, &alone].map(|it| self.file(layer, it)))
            .flatten();
        let mut texts = files.filter_map(|file| UserFile::open(&file).ok()?.text);
        texts.any(|text| text.contains(PROGRAM))
            || self.survey(folders, &Startup::default()).source.is_some()
    }

    fn is_wired(&self, file: &UserFile) -> bool {
        let without = self.unwire(file, &OriginalFile::default());
        file.text.is_some() && without.is_ok_and(|text| text != file.text)
    }
}

/// The settings files, from the lowest precedence to the highest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    User,
    /// Shared through git.
    Project,
    /// In the project, but not shared.
    Local,
}

impl Layer {
    pub const ALL: [Self; 3] = [Self::User, Self::Project, Self::Local];

    /// The `install` or `uninstall` that acts on this layer of a host, in backticks.
    pub fn command(self, verb: &str, host: &Product) -> String {
        let flag = match self {
            Self::User => " --user",
            Self::Project => "",
            Self::Local => " --local",
        };
        format!("`{PROGRAM} {verb}{}{flag}`", host.flag())
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::User => "the user's settings",
            Self::Project => "the project's settings",
            Self::Local => "the project's local settings",
        }
    }
}

/// Where a client would be started.
#[derive(Clone)]
pub struct Folders {
    /// The working folder.
    pub start: PathBuf,
    /// The root of the project around that.
    pub root: PathBuf,
    /// In a repository, its main checkout. That is `root`, unless `root` is a linked worktree.
    pub main_checkout: Option<PathBuf>,
}

impl Folders {
    /// What the last commit has at a path, which is what a new worktree would have there.
    pub fn committed(&self, path: &str) -> Option<String> {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.root).args(["show", &format!("HEAD:{path}")]);
        let output = git.output().ok().filter(|output| output.status.success())?;
        Some(crate::engine::text::decode(&output.stdout).into_owned())
    }
}

/// How a client would be started, as far as that is known.
#[derive(Default)]
pub struct Startup<'a> {
    pub version: Option<Version>,
    pub arguments: &'a [String],
}

impl<'a> Startup<'a> {
    /// Each of these flags on the command line, with what is probably its value.
    pub fn flags(&self, names: &[&str]) -> impl Iterator<Item = (&'a str, &'a str)> {
        let arguments = self.arguments;
        arguments.iter().enumerate().filter_map(move |(at, argument)| {
            let next = arguments.get(at + 1).map_or("", String::as_str);
            let (name, value) = argument.split_once('=').unwrap_or((argument, next));
            Some((name, value)).filter(|_| names.contains(&name))
        })
    }

    pub fn has_flag(&self, name: &str) -> bool {
        self.flags(&[name]).next().is_some()
    }

    /// A variable as the client would get it, also from `env NAME=value CLIENT`.
    pub fn variable(&self, name: &str) -> Option<String> {
        let assigned =
            self.arguments.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
        assigned
            .map(str::to_owned)
            .or_else(|| std::env::var(name).ok())
            .filter(|value| !value.is_empty())
    }
}

/// What `install` was asked for.
pub struct Installation<'a> {
    pub folders: &'a Folders,
    pub layer: Layer,
    pub launcher: Launcher,
    /// The installed client's.
    pub version: Option<Version>,
    pub status_line: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Version(pub [u32; 3]);

impl Version {
    /// Asks the client on PATH.
    pub fn installed(host: &Product) -> Option<Self> {
        let mut command = Command::new(which::which(host.id).ok()?);
        command.arg("--version");
        let said = system::capture(command, b"", VERSION_PATIENCE).ok()?.output;
        said.split_whitespace().find_map(Self::parse)
    }

    /// Reads `2.1.358`, also as `v2.1.358`, with a suffix, or at the end of a sentence.
    fn parse(word: &str) -> Option<Self> {
        let mut numbers = word.trim_start_matches('v').split(['.', '-', '+']).map(str::parse);
        Some(Self([numbers.next()?.ok()?, numbers.next()?.ok()?, numbers.next()?.ok()?]))
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

/// What a client's settings say about the wiring.
#[derive(Default)]
pub struct Survey {
    /// What the wiring comes through, such as "the user's settings". `None` if there is none.
    pub source: Option<String>,
    /// The different commands that start the hook.
    pub commands: Vec<HookCommand>,
    /// A cause comes before its consequences.
    pub faults: Vec<Fault>,
}

#[derive(Debug)]
pub struct HookCommand {
    /// The layer in which `install` would mend it.
    pub layer: Layer,
    /// A shell line, or with `arguments` a program.
    pub command: String,
    pub arguments: Option<Vec<String>>,
    pub launch: OwnCommand,
}

#[derive(Debug)]
pub struct Fault {
    pub harm: Harm,
    pub detail: String,
    pub fix: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harm {
    /// The hook does not run, or cannot stop anything.
    Unguarded,
    /// It guards, but sees less or costs more than it should.
    Impaired,
}

impl Fault {
    pub fn new(harm: Harm, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { harm, detail: detail.into(), fix: fix.into() }
    }

    pub fn unguarded(detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(Harm::Unguarded, detail, fix)
    }

    pub fn impaired(detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(Harm::Impaired, detail, fix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_read_as_clients_print_it() {
        for word in ["1.0.102", "v1.0.102", "1.0.102.", "1.0.102-preview.1"] {
            assert_eq!(Version::parse(word), Some(Version([1, 0, 102])), "{word}");
        }
        assert_eq!(["1.0", "codex-cli", ""].map(Version::parse), [None; 3]);
    }
}
