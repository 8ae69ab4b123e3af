//! One simple command: its program, flags and operands.

use super::programs::*;
use crate::engine::call::failure::is_runner;
use crate::engine::text::{file_name, listed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    NoOp,
    Setup,
    Wait,
    Look,
    /// A test runner, compiler or linter.
    Check,
    /// A program of the project's own, run from a file.
    Script,
    /// Code given on the command line or on stdin.
    Snippet,
    Change,
    Unknown,
}

/// A simple command seen through its wrappers: `sudo env A=1 python -m pytest -q` is `pytest -q`.
#[derive(Debug)]
pub struct Invocation<'a> {
    pub program: &'a str,
    pub args: &'a [String],
    pub role: Role,
}

impl<'a> Invocation<'a> {
    /// The arguments that are not flags or flags' values.
    pub fn operands(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let args = self.args;
        let passes_tasks = listed(TASK_RUNNERS, self.program);
        let has_subcommands =
            passes_tasks || self.program == "git" || listed(SUBCOMMAND_TOOLS, self.program);
        let mut subcommand_seen = false;
        args.iter().enumerate().filter_map(move |(at, arg)| {
            let is_value = has_subcommands
                && (passes_tasks || !subcommand_seen)
                && at > 0
                && listed(VALUE_FLAGS, &args[at - 1]);
            let is_operand = !arg.starts_with('-') && !is_value;
            subcommand_seen |= is_operand;
            if is_operand { Some(arg.as_str()) } else { None }
        })
    }

    /// The words that choose what a known program does: `pr merge` for `gh`, a task for `make`.
    pub fn subcommands(&self) -> Vec<&'a str> {
        match self.program {
            "gh" | "glab" if !self.has_flag(&["api"]) => self.operands().take(2).collect(),
            program if listed(TASK_RUNNERS, program) => self.tasks(),
            program if program == "git" || listed(SUBCOMMAND_TOOLS, program) => {
                self.operands().take(1).collect()
            }
            _ => Vec::new(),
        }
    }

    /// `commit` for `git -C web commit -m x`, and `None` for any other program.
    pub fn git_verb(&self) -> Option<&'a str> {
        if self.program == "git" { self.operands().next() } else { None }
    }

    pub fn has_flag(&self, flags: &[&str]) -> bool {
        self.args.iter().any(|arg| listed(flags, arg))
    }

    /// Whether a one-letter flag is given, alone or in a cluster such as `-rf`.
    pub fn has_letter(&self, letter: char) -> bool {
        let clusters = self.args.iter().filter_map(|arg| arg.strip_prefix('-'));
        clusters.map(|cluster| cluster.split('.').next().unwrap_or_default()).any(|cluster| {
            cluster.len() <= 4
                && cluster.bytes().all(|b| b.is_ascii_alphanumeric())
                && cluster.contains(letter)
        })
    }

    pub fn edits_in_place(&self) -> bool {
        // Perl's `-Ilib` and `-Mlib` carry a value, and are no clusters.
        let is_flag = |arg: &String| {
            let letters = arg.strip_prefix('-').unwrap_or_default();
            let mut cluster = letters
                .chars()
                .take_while(|c| c.is_ascii_alphanumeric() && !matches!(c, 'I' | 'M'));
            arg.starts_with("--in-place") || arg == "--inplace" || cluster.any(|c| c == 'i')
        };
        match self.program {
            "sed" | "gsed" | "perl" | "yq" => self.args.iter().any(is_flag),
            "awk" | "gawk" => self.has_flag(&["inplace", "-iinplace", "--include=inplace"]),
            _ => false,
        }
    }

    /// The tasks that a task runner is asked for.
    pub fn tasks(&self) -> Vec<&'a str> {
        let count = if listed(ONE_TASK_RUNNERS, self.program) { 1 } else { usize::MAX };
        self.operands()
            .filter(|task| !listed(&["run", "run-script"], task) && !task.contains('='))
            .take(count)
            .collect()
    }

    /// The file that a [`Role::Script`] runs.
    pub fn script(&self) -> &'a str {
        let interpreted = listed(INTERPRETERS, self.program)
            || listed(&["go", "cargo", "bun", "deno", "dotnet"], self.program);
        self.operands()
            .find(|operand| *operand != "run")
            .filter(|_| interpreted)
            .map_or(self.program, file_name)
    }

    /// Whether its arguments hold a command for a shell or another machine to run.
    pub fn hands_on(&self) -> bool {
        listed(REMOTE_RUNNERS, self.program) || self.is_shell_snippet()
    }

    /// As in `sh -c SCRIPT`.
    pub fn is_shell_snippet(&self) -> bool {
        self.role == Role::Snippet && listed(SHELLS, self.program)
    }

    /// The words inside its arguments.
    pub fn inner_words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.args.iter().flat_map(|arg| arg.split([' ', '\n', ';', '&', '|']))
    }
}

/// Whether any word of a task's or file's name is in the list.
pub fn is_named(name: &str, list: &[&str]) -> bool {
    task_words(name).any(|word| listed(list, &word))
}

/// The lower-case words of a task's or file's name, split at punctuation and camel case.
pub fn task_words(name: &str) -> impl Iterator<Item = String> {
    let mut rest = name.as_bytes();
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(u8::is_ascii_alphanumeric)?..];
        let ends = |pair: &[u8]| {
            !pair[1].is_ascii_alphanumeric()
                || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        };
        let (word, after) =
            rest.split_at(rest.windows(2).position(ends).map_or(rest.len(), |at| at + 1));
        rest = after;
        String::from_utf8(word.to_ascii_lowercase()).ok()
    })
}

pub(super) fn program_of(words: &[String]) -> &str {
    unwrap(words).first().map_or("", |path| program_name(path))
}

pub fn program_name(path: &str) -> &str {
    let name = file_name(path);
    let name = [".exe", ".cmd", ".bat"]
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(name);
    if name.starts_with("python") {
        return "python";
    }
    // PowerShell reads its commands in any letter case.
    CMDLETS.iter().find(|cmdlet| cmdlet.eq_ignore_ascii_case(name)).map_or(name, |cmdlet| cmdlet)
}

pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
    })
}

/// The words of a command, without the variables, keywords and wrappers in front of its program.
pub(super) fn unwrap(mut words: &[String]) -> &[String] {
    loop {
        words = match words {
            [first, rest @ ..] if is_assignment(first) || listed(KEYWORDS, first) => rest,
            [first, rest @ ..] if listed(WRAPPERS, first) && !rest.is_empty() => skip_flags(rest),
            [first, verb, rest @ ..]
                if listed(RUN_WRAPPERS, first) && listed(&["run", "exec"], verb) =>
            {
                skip_flags(rest)
            }
            [first, verb, rest @ ..]
                if listed(&["npm", "pnpm", "yarn", "bun", "mise"], first)
                    && listed(&["exec", "dlx", "x"], verb) =>
            {
                skip_flags(rest)
            }
            [first, rest @ ..]
                if listed(&["pnpm", "yarn"], first)
                    && rest.first().is_some_and(|tool| is_runner(tool)) =>
            {
                rest
            }
            [first, rest @ ..]
                if first == "command"
                    && rest.first().is_some_and(|next| !next.starts_with('-')) =>
            {
                rest
            }
            [first, flag, rest @ ..] if flag == "-m" && program_name(first) == "python" => rest,
            _ => return words,
        };
    }
}

/// Skips a wrapper's own flags, and `timeout`'s duration.
fn skip_flags(mut words: &[String]) -> &[String] {
    loop {
        words = match words {
            [flag, _, rest @ ..] if listed(WRAPPER_VALUE_FLAGS, flag) => rest,
            [word, rest @ ..] if word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => rest,
            _ => return words,
        };
    }
}
