//! A call as its simple commands, and which of them an error is about.

use std::sync::Arc;

use super::hash::Hash;
use super::shell::{CommandLine, Joint, Part, Role};
use crate::engine::text::{listed, safe};

/// Stands for words that are left out.
pub const GAP: &str = "…";
const KEYWORDS: &[&str] = &["if", "then", "else", "elif", "do", "while", "until", "!", "{"];
const TEXT_WRITERS: &[&str] = &["cat", "tee", "echo", "printf"];
const MAX_WORDS: usize = 24;
/// A longer word, like one of several lines, is a script or a message.
const MAX_WORD_BYTES: usize = 200;

/// One simple command of a shell line, or the call of another tool.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Command {
    /// As they were typed. A tool's name comes first.
    pub words: Vec<String>,
    /// Seen through its wrappers, or the tool's name.
    pub program: String,
    pub subcommands: Vec<String>,
    /// `None` outside the shell.
    pub role: Option<Role>,
    pub folder: String,
    /// It only trims another's output.
    pub is_filter: bool,
    /// It is a check that also makes what a later command may run.
    pub builds: bool,
    /// If it had failed, the call would be known to have failed.
    pub shows_failure: bool,
    /// It stands beside `||`, so it may have failed or never run in a call that passed.
    pub is_optional: bool,
    head_length: usize,
}

/// The commands of a call as they were typed, secrets and all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RawCommands(Arc<[Command]>);

impl RawCommands {
    pub(super) fn of_line(line: &CommandLine) -> Self {
        let read = |(at, part): (usize, &Part)| {
            let ends_the_line = line.parts[at + 1..].iter().all(|it| it.simple.joint == Joint::And);
            // A check's failure is read from its output, even behind a pipe.
            let shows_failure =
                part.simple.joint != Joint::Or && (ends_the_line || part.run.role == Role::Check);
            let mut after = line.parts[at + 1..].iter().map(|it| it.simple.joint);
            let is_optional = part.simple.joint == Joint::Or
                || after.find(|joint| *joint != Joint::Pipe) == Some(Joint::Or);
            Command { shows_failure, is_optional, ..Command::of_part(part) }
        };
        let parts = line.parts.iter().enumerate();
        Self(parts.filter(|(_, part)| !part.run.program.is_empty()).map(read).collect())
    }

    /// To compare and to hash, and never to show.
    pub fn unredacted(&self) -> &[Command] {
        &self.0
    }

    /// Whether no program among them does more than look. A tool's effect is the call's to say.
    pub fn only_look(&self) -> bool {
        self.0.iter().all(|it| !it.does_work() || it.role.is_none_or(|role| role == Role::Look))
    }

    pub(super) fn of_tool(tool: &str, subject: &str, on_file: bool) -> Self {
        Self([Command::of_tool(tool, subject, on_file)].into())
    }

    /// A secret is known by the words around it, so the line is redacted whole. A word that is
    /// missing from that `safe_line` becomes a gap.
    pub(super) fn redacted(&self, safe_line: &str) -> Vec<Command> {
        let mut commands = self.0.to_vec();
        commands.retain(|command| safe_line.contains(&command.program));
        for command in &mut commands {
            command.folder = safe(&command.folder);
            for word in command.words.iter_mut().chain(&mut command.subcommands) {
                if !safe_line.contains(&*word) {
                    GAP.clone_into(word);
                }
            }
        }
        commands
    }
}

impl Command {
    fn of_part(part: &Part) -> Self {
        // What is left of a command's grammar would be no command to run.
        let keywords = part.simple.typed.iter().take_while(|it| listed(KEYWORDS, it)).count();
        let typed = &part.simple.typed[keywords..];
        let mut words: Vec<String> = typed.iter().take(MAX_WORDS).map(|it| word(it)).collect();
        if typed.len() > MAX_WORDS {
            words.push(GAP.to_owned());
        }
        // What matters in `cat > a.py` is the text, which is the agent's work and no command.
        let writes_text = part.run.role == Role::Change && listed(TEXT_WRITERS, part.run.program);
        let run = &part.run;
        let subcommands = run.subcommands();
        let chosen = if run.role == Role::Script && run.script() != run.program {
            run.operands().next()
        } else {
            subcommands.last().copied()
        };
        let choosing_args =
            run.args.iter().position(|arg| Some(&**arg) == chosen).map_or(0, |at| at + 1);
        Self {
            head_length: (typed.len().saturating_sub(run.args.len()) + choosing_args)
                .min(words.len()),
            words,
            program: word(run.program),
            subcommands: subcommands.into_iter().map(word).collect(),
            role: Some(if writes_text { Role::NoOp } else { run.role }),
            folder: part.folder.clone(),
            is_filter: part.filter,
            builds: run.builds(),
            ..Self::default()
        }
    }

    fn of_tool(tool: &str, subject: &str, on_file: bool) -> Self {
        let mut words = vec![word(tool)];
        match subject {
            "" => {}
            // Anything longer than a name is a question or a whole input, which is never the same.
            _ if on_file || !subject.contains([' ', '{']) => words.push(word(subject)),
            _ => words.push(GAP.to_owned()),
        }
        Self { program: word(tool), words, head_length: 1, ..Self::default() }
    }

    /// The one that the error names most clearly, or else the first that does the most.
    pub fn blamed<'a>(commands: &'a [Self], error: &str) -> Option<&'a Self> {
        let acting = commands.iter().rev().filter(|command| command.role != Some(Role::NoOp));
        acting.max_by_key(|command| (command.mentions_in(error), command.weight()))
    }

    /// Its words up to the program and what chooses its job: `uv run pytest`, `gh pr diff`.
    pub fn head(&self) -> &[String] {
        &self.words[..self.head_length]
    }

    /// The same for one program that is asked for the same thing.
    pub fn job(&self) -> Hash {
        let script = self.head().last().filter(|_| self.role == Some(Role::Script));
        self.subcommands.iter().chain(script).fold(Hash::of(&self.program), Hash::then)
    }

    /// Whether it runs the project's code or the agent's own, whose failures are the work.
    pub fn runs_code(&self) -> bool {
        matches!(self.role, Some(Role::Check | Role::Script | Role::Snippet))
    }

    /// As opposed to preparing, pacing or announcing it.
    pub fn does_work(&self) -> bool {
        !self.is_filter && !matches!(self.role, Some(Role::NoOp | Role::Setup | Role::Wait))
    }

    /// The first word that sets no variable: the program as it was typed, or its wrapper.
    pub fn name(&self) -> &str {
        self.words.get(self.name_index()).unwrap_or(&self.program)
    }

    pub fn name_index(&self) -> usize {
        self.words.iter().take_while(|word| word.contains('=')).count()
    }

    pub fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    /// An error opens with the program that it is from or about, and quotes what it objects to.
    fn mentions_in(&self, error: &str) -> (bool, bool) {
        let mut subjects = terms(error)
            .take(2)
            .chain(terms(error).last().filter(|_| error.contains("not found: ")));
        let is_subject = subjects.any(|term| term == self.program || term == self.name());
        let is_quoted = |word: &String| {
            let word = word.trim_matches(['\'', '"']);
            word.len() > 1 && terms(error).any(|term| term == word)
        };
        let mut own_words = self.words.iter().filter(|word| !self.subcommands.contains(word));
        // A filter such as `grep error` quotes the error by design.
        (is_subject, !self.is_filter && own_words.any(is_quoted))
    }

    fn weight(&self) -> u8 {
        match self.role {
            _ if !self.does_work() => 0,
            Some(Role::Look) => 1,
            _ => 2,
        }
    }
}

/// An error's words, without the quotes and the punctuation around them.
pub fn terms(error: &str) -> impl Iterator<Item = &str> {
    let is_mark = |c: char| "'\"`‘’“”«»:;,()[]<>".contains(c);
    let bare = error.split_whitespace().map(move |word| {
        // A sentence ends in one dot, and `./...` is a path.
        let stops = |c| (c == '.' && !word.contains("..")) || c == '?';
        word.trim_start_matches(is_mark).trim_end_matches(|c| is_mark(c) || stops(c))
    });
    bare.filter(|term| !term.is_empty())
}

fn word(typed: &str) -> String {
    let is_text = typed.len() > MAX_WORD_BYTES || typed.contains(['\n', '\t']);
    if is_text || typed.ends_with(GAP) { GAP } else { typed }.to_owned()
}
