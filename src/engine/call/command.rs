//! A call as its simple commands, and which of them an error is about.

use super::shell::{CommandLine, Part, Role};
use crate::engine::text::listed;

/// Stands for words that are left out.
pub const GAP: &str = "…";
const KEYWORDS: &[&str] = &["if", "then", "else", "elif", "do", "while", "until", "!", "{"];
/// A wait inside a loop is another thing than a wait, and its length does not matter.
const POLLING_LOOP: &[&str] = &["until", "…;", "do", "sleep", "…;", "done"];
const TEXT_WRITERS: &[&str] = &["cat", "tee", "echo", "printf"];
const MAX_WORDS: usize = 24;
/// A longer word, like one of several lines, is a script or a message.
const MAX_WORD_BYTES: usize = 200;

/// One simple command of a shell line, or the call of another tool.
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    /// As they were typed. A tool's name comes first.
    pub words: Vec<String>,
    /// Seen through its wrappers, or the tool's name.
    pub program: String,
    pub subcommands: Vec<String>,
    /// `None` outside the shell.
    pub role: Option<Role>,
}

/// The commands of a call as they were typed, which only leave here redacted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RawCommands(Vec<Command>);

impl RawCommands {
    /// Without those that only trim another's output.
    pub(super) fn of_line(line: &CommandLine) -> Self {
        let acts = |part: &&Part| !part.filter && !part.run.program.is_empty();
        Self(line.parts.iter().filter(acts).map(Command::of_part).collect())
    }

    pub(super) fn of_tool(tool: &str, subject: &str, on_file: bool) -> Self {
        Self(vec![Command::of_tool(tool, subject, on_file)])
    }

    /// A secret is known by the words around it, so the line is redacted whole. A word that is
    /// missing from that `safe_line` becomes a gap.
    pub(super) fn redacted(&self, safe_line: &str) -> Vec<Command> {
        let mut commands = self.0.clone();
        commands.retain(|command| safe_line.contains(&command.program));
        for command in &mut commands {
            for word in command.words.iter_mut().chain(&mut command.subcommands) {
                if !safe_line.contains(&*word) && !listed(POLLING_LOOP, word) {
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
        let typed = match part.simple.typed.split_at(keywords) {
            (["do"], _) if part.run.role == Role::Wait => POLLING_LOOP,
            (_, command) => command,
        };
        let mut words: Vec<String> = typed.iter().take(MAX_WORDS).map(|it| word(it)).collect();
        if typed.len() > MAX_WORDS {
            words.push(GAP.to_owned());
        }
        // What matters in `cat > a.py` is the text, which is the agent's work and no command.
        let writes_text = part.run.role == Role::Change && listed(TEXT_WRITERS, part.run.program);
        Self {
            words,
            program: word(part.run.program),
            subcommands: part.run.subcommands().into_iter().map(word).collect(),
            role: Some(if writes_text { Role::NoOp } else { part.run.role }),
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
        Self { program: word(tool), words, subcommands: Vec::new(), role: None }
    }

    /// The one that the error names most clearly, or else the first that does the most.
    pub fn blamed<'a>(commands: &'a [Self], error: &str) -> Option<&'a Self> {
        let acting = commands.iter().rev().filter(|command| command.role != Some(Role::NoOp));
        acting.max_by_key(|command| (command.mentions_in(error), command.weight()))
    }

    /// Whether both are the same program, asked for the same thing.
    pub fn does_the_same_as(&self, other: &Self) -> bool {
        self.program == other.program && self.subcommands == other.subcommands
    }

    /// Whether it runs the project's code or the agent's own, whose failures are the work.
    pub fn runs_code(&self) -> bool {
        matches!(self.role, Some(Role::Check | Role::Script | Role::Snippet))
    }

    /// As opposed to preparing, pacing or announcing it.
    pub fn does_work(&self) -> bool {
        !matches!(self.role, Some(Role::NoOp | Role::Setup | Role::Wait))
    }

    /// The first word that sets no variable: the program as it was typed, or its wrapper.
    pub fn name(&self) -> &str {
        self.words.iter().find(|word| !word.contains('=')).unwrap_or(&self.program)
    }

    pub fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    /// An error opens with the program that it is from or about, and quotes what it objects to.
    fn mentions_in(&self, error: &str) -> (bool, bool) {
        let is_subject = terms(error).take(2).any(|term| term == self.program);
        let is_quoted = |word: &String| {
            let word = word.trim_matches(['\'', '"']);
            word.len() > 1 && terms(error).any(|term| term == word)
        };
        let mut own_words = self.words.iter().filter(|word| !self.subcommands.contains(word));
        (is_subject, own_words.any(is_quoted))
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
