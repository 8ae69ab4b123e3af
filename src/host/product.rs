//! The plain facts about a host: its names, its folders and its command line.

use std::path::PathBuf;

/// Words that are followed by a name of the person's choosing, as in `codex --profile review`.
const NAMING_FLAGS: &[&str] = &["-p", "--profile", "-C", "--cd", "--add-dir", "--agent", "resume"];

pub struct Product {
    /// As `--host` and the `host` field of JSON spell it. It is also the client's command.
    pub id: &'static str,
    pub name: &'static str,
    /// Its npm package, by which `npx` starts it.
    pub package: &'static str,
    /// What its main thread is called.
    pub agent_name: &'static str,
    /// Commands are about this host unless they name another.
    pub is_default: bool,
    /// The command that opens a new session with the prompt that follows it.
    pub start_command: &'static str,
    /// The file in a project from which its agent reads standing instructions.
    pub instructions_file: &'static str,
    /// Whether `/retry-breaker` can be typed into its sessions.
    pub has_slash_command: bool,
    /// Whether it may end a loop by itself before that is parked, and then report success.
    pub ends_loops_in_silence: bool,
    /// The flags or subcommands that start the client without its terminal UI.
    pub unattended_words: &'static [&'static str],
    /// The flags or subcommands that tie it to a session which exists, or has a fixed id.
    pub resuming_words: &'static [&'static str],
    /// The flags that choose its model.
    pub model_flags: &'static [&'static str],
    /// The flags with which it writes no transcript.
    pub no_transcript_flags: &'static [&'static str],
    /// The variable that moves its config folder.
    pub home_variable: &'static str,
    /// The variable in which it tells a hook the folder where it was started.
    pub launch_variable: Option<&'static str>,
    /// The folder of the user's settings.
    pub config_dir: fn() -> Option<PathBuf>,
}

impl Product {
    pub fn is_unattended(&self, arguments: &[String]) -> bool {
        let is_value = |at: usize| at > 0 && NAMING_FLAGS.contains(&arguments[at - 1].as_str());
        let says_so = |at: usize| is_one_of(self.unattended_words, &arguments[at]);
        (0..arguments.len())
            .any(|at| says_so(at) && (arguments[at].starts_with('-') || !is_value(at)))
    }

    pub fn keeps_transcript(&self, arguments: &[String]) -> bool {
        !arguments.iter().any(|argument| is_one_of(self.no_transcript_flags, argument))
    }

    /// What names it on the binary's command line, after a space.
    pub fn flag(&self) -> String {
        if self.is_default { String::new() } else { format!(" --host {}", self.id) }
    }
}

/// A flag may come with its value, as in `--prompt=go`.
pub fn is_one_of(words: &[&str], argument: &str) -> bool {
    match argument.split_once('=') {
        Some((flag, _)) if flag.starts_with('-') => words.contains(&flag),
        _ => words.contains(&argument),
    }
}
