//! Follows a line's own `cd`s, to tell in which folder each of its commands runs.

use std::borrow::Cow;

use super::invocation::Invocation;
use super::parse::{Simple, parse};
use crate::engine::text::{mentions, resolve};

/// Stands for a folder that only the shell knows. Like every such path, it starts with `$`.
pub const UNKNOWN: &str = "$OLDPWD";

/// Only the shell knows where a path leads that starts with a variable.
pub fn is_known(path: &str) -> bool {
    !path.starts_with('$') && !path.contains(UNKNOWN)
}

pub fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// As [`resolve`], knowing the other ways in which Windows and its Unix shells spell `C:\app`.
pub fn locate(folder: &str, path: &str) -> String {
    let whole = resolve(folder, path);
    if !has_drive(folder) {
        return whole;
    }
    let short = whole.strip_prefix("/?/").or(whole.strip_prefix("/cygdrive")).unwrap_or(&whole);
    match short.as_bytes() {
        [b'/', letter] | [b'/', letter, b'/', ..] | [letter, b':', ..]
            if letter.is_ascii_alphabetic() =>
        {
            format!("{}:{}", letter.to_ascii_uppercase() as char, &short[2..])
        }
        _ => whole,
    }
}

#[derive(Clone)]
struct Shell {
    folder: String,
    pushed: Vec<String>,
}

/// Where the shell is, from one command of a line to the next.
pub(super) struct Walk {
    shell: Shell,
    /// The shells around the subshell that it is in.
    outer: Vec<Shell>,
}

impl Walk {
    pub fn starting_in(folder: &str) -> Self {
        Self { shell: Shell { folder: folder.to_owned(), pushed: Vec::new() }, outer: Vec::new() }
    }

    /// The folder in which this command runs.
    pub fn step(&mut self, simple: &Simple, run: &Invocation) -> String {
        self.leave(simple.subshells_ended);
        self.outer.extend(std::iter::repeat_n(&self.shell, simple.subshells_started).cloned());
        let here = self.shell.folder.clone();
        let target = || match run.operands().next() {
            Some(path) => locate(&here, path),
            None if run.args.is_empty() => "~".to_owned(),
            None => UNKNOWN.to_owned(),
        };
        match run.program {
            "cd" | "Set-Location" => self.shell.folder = target(),
            "pushd" | "Push-Location" => {
                self.shell.folder = target();
                self.shell.pushed.push(here.clone());
            }
            "popd" | "Pop-Location" => {
                self.shell.folder = self.shell.pushed.pop().unwrap_or_else(|| UNKNOWN.to_owned());
            }
            _ => {}
        }
        here
    }

    fn leave(&mut self, subshells: usize) {
        let remaining = self.outer.len().saturating_sub(subshells);
        if let Some(shell) = self.outer.drain(remaining..).next() {
            self.shell = shell;
        }
    }
}

/// The folder in which a line started, given the one in which the host found its shell afterwards.
///
/// A host may also put the shell back where it was. So `cd web` is taken to have moved it only if
/// it is now in a folder of that name. What `cd ..` left behind has no name here, which matters
/// only to the commands before it.
pub fn start_of<'a>(line: &str, end: &'a str) -> Cow<'a, str> {
    if !mentions(line, &["cd ", "pushd ", "ocation "]) {
        return end.into();
    }
    let mut walk = Walk::starting_in("");
    for simple in &parse(line) {
        walk.step(simple, &Invocation::of(simple));
    }
    walk.leave(usize::MAX);
    let moved = walk.shell.folder;
    let down = moved.trim_start_matches("../").trim_start_matches("..");
    let ups = moved.split('/').take_while(|name| *name == "..").count();
    let end = resolve("", end);
    let shared = match down {
        "" => Some(end.as_str()),
        _ => end.strip_suffix(down).and_then(|parent| parent.strip_suffix('/')),
    };
    match shared {
        Some(shared) => format!("{shared}{}", format!("/{UNKNOWN}").repeat(ups)).into(),
        None => end.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::CommandLine;
    use super::*;

    fn folders(line: &str, start: &str) -> Vec<String> {
        CommandLine::read(&parse(line), start).work().map(|part| part.folder.clone()).collect()
    }

    #[test]
    fn a_move_lasts_as_long_as_its_shell() {
        assert_eq!(folders("(cd a && make); (cd b; make); make", "/p"), ["/p/a", "/p/b", "/p"]);
        assert_eq!(folders("pushd a; make; popd; make; cd; make", "/p"), ["/p/a", "/p", "~"]);
    }

    #[test]
    fn a_move_that_the_host_has_seen_is_not_made_again() {
        for (line, end, expected) in [
            ("cd web && make", "/p/web", &["/p/web"][..]),
            ("make; cd a/b; make", "/p/a/b", &["/p", "/p/a/b"]),
            ("cd .. && make", "/p", &["/p"]),
            ("cd ../api && make", "/p/api", &["/p/api"]),
            ("cd web && make && cd ..", "/p", &["/p/web"]),
            ("(cd web && make)", "/p/web", &["/p/web/web"]),
            ("cd /q && make", "/q", &["/q"]),
            ("cd web; make", "C:\\p\\web", &["C:/p/web"]),
            // The host put the shell back.
            ("cd web && make", "/p", &["/p/web"]),
            ("cd ../other && make", "/p/app", &["/p/other"]),
        ] {
            assert_eq!(folders(line, &start_of(line, end)), expected, "{line}");
        }
    }
}
