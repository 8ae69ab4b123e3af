//! Finds the client in the command that `run` was given, behind any wrapper or in a shell's script.

use crate::engine::call::shell::programs::SHELLS;
use crate::engine::call::shell::{Invocation, parse, program_name};
use crate::engine::text::listed;
use crate::host::{self, Host};

pub struct Client {
    pub host: &'static dyn Host,
    /// The command is the client or a plain wrapper such as `timeout`, so it is sure to start.
    pub is_certain: bool,
    /// Its place among the command's words, unless it is in a script.
    pub position: Option<usize>,
    /// The words of its own simple command, with its wrappers and variables.
    pub words: Vec<String>,
    own_start: usize,
}

impl Client {
    /// In the order in which they are written.
    pub fn all_in(command: &[String]) -> Vec<Self> {
        if let Some(client) = Self::among(command) {
            return vec![client];
        }
        let script = script_position(command).map(|at| parse(&command[at])).unwrap_or_default();
        let clients = script.iter().filter_map(|simple| Self::among(&simple.words));
        clients.map(|client| Self { is_certain: false, position: None, ..client }).collect()
    }

    /// No list of wrappers is complete, so a client's name counts anywhere if what follows starts
    /// it unattended. Without that, as in `./nightly.sh codex`, it is only an argument.
    fn among(words: &[String]) -> Option<Self> {
        let line = shlex::try_join(words.iter().map(String::as_str)).ok()?;
        let program_at =
            words.len().checked_sub(Invocation::of(parse(&line).first()?).args.len() + 1);
        words.iter().enumerate().find_map(|(at, word)| {
            let host = started_by(word)?;
            let is_certain = Some(at) == program_at;
            (is_certain || host.product().is_unattended(&words[at + 1..])).then(|| Self {
                host,
                is_certain,
                position: Some(at),
                words: words.to_vec(),
                own_start: at + 1,
            })
        })
    }

    /// Its arguments up to `--`, after which it takes them for the prompt.
    pub fn options(&self) -> &[String] {
        self.words[self.own_start..].split(|word| word == "--").next().unwrap_or_default()
    }
}

/// The host whose command or npm package this is.
fn started_by(word: &str) -> Option<&'static dyn Host> {
    let unversioned = word.rsplit_once('@').filter(|(name, _)| !name.is_empty());
    let package = unversioned.map_or(word, |(name, _)| name);
    host::named(program_name(word))
        .or_else(|| host::ALL.iter().copied().find(|host| host.product().package == package))
}

/// Where the script stands in `bash -euo pipefail -c SCRIPT`.
pub fn script_position(command: &[String]) -> Option<usize> {
    let shell = command.iter().position(|word| listed(SHELLS, program_name(word)))?;
    let takes_script =
        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    let flag = shell + command[shell..].iter().position(takes_script)?;
    (flag..command.len()).find(|&at| !command[at].starts_with('-'))
}
