//! Finds the clients in the command that `run` was given, behind wrappers or in a shell's script.

use crate::engine::call::shell::{Invocation, parse, program_name};
use crate::host::{self, Host};

pub struct Client {
    pub host: &'static dyn Host,
    /// It is its command's program, or follows a known wrapper such as `timeout`. Otherwise its name
    /// may be a mere argument.
    pub is_program: bool,
    /// Its place among the command's words, unless it is in a script.
    pub position: Option<usize>,
    /// The words of its own simple command, with its wrappers and variables.
    pub words: Vec<String>,
    first_argument: usize,
}

impl Client {
    /// In the order in which they are written.
    pub fn all_in(command: &[String]) -> Vec<Self> {
        if let Some(client) = Self::among(command) {
            return vec![client];
        }
        let script = script_position(command).map(|at| parse(&command[at])).unwrap_or_default();
        let clients = script.iter().filter_map(|simple| Self::among(&simple.words));
        clients.map(|client| Self { position: None, ..client }).collect()
    }

    /// No list of wrappers is complete, so a client's name counts anywhere but as a flag's value.
    fn among(words: &[String]) -> Option<Self> {
        let line = shlex::try_join(words.iter().map(String::as_str)).ok()?;
        let arguments = Invocation::of(parse(&line).first()?).args.len();
        let program = words.len().checked_sub(arguments + 1)?;
        let is_value = |at: usize| words[at - 1].len() > 2 && words[at - 1].starts_with("--");
        let later = (program + 1..words.len()).rev().filter(|at| !is_value(*at));
        std::iter::once(program).chain(later).find_map(|at| {
            Some(Self {
                host: started_by(&words[at])?,
                is_program: at == program,
                position: Some(at),
                words: words.to_vec(),
                first_argument: at + 1,
            })
        })
    }

    /// The command is this client, so it is sure to start.
    pub fn is_certain(&self) -> bool {
        self.is_program && self.position.is_some()
    }

    /// Whether it is started for a session, unlike `codex --version` or `./nightly.sh codex`.
    pub fn does_work(&self) -> bool {
        self.is_certain() || self.host.product().is_unattended(self.options())
    }

    /// Its arguments up to `--`, after which it takes them for the prompt.
    pub fn options(&self) -> &[String] {
        self.words[self.first_argument..].split(|word| word == "--").next().unwrap_or_default()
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
    let is_shell = |name: &str| name.ends_with("sh") && !name.contains('.') && name != "ssh";
    let shell = command.iter().position(|word| is_shell(program_name(word)))?;
    let is_option = |at: usize| {
        let before = &command[at - 1];
        command[at].starts_with('-') || (before.starts_with('-') && before.ends_with('o'))
    };
    let operand = (shell + 1..command.len()).find(|at| !is_option(*at))?;
    let mut clusters = command[shell..operand].iter().filter(|word| !word.starts_with("--"));
    clusters.any(|word| word.starts_with('-') && word.contains('c')).then_some(operand)
}
