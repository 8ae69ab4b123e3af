//! A whole shell line: what it is a run of, and what it may do.

use super::invocation::{Invocation, Role, task_words};
use super::parse::{Joint, Simple};
use super::part::Part;
use super::{folders, programs};
use crate::engine::call::effect::Effect;
use crate::engine::call::hash::Hash;
use crate::engine::text::{file_name, listed, resolve};

pub struct CommandLine<'a> {
    pub parts: Vec<Part<'a>>,
}

impl<'a> CommandLine<'a> {
    pub fn read(commands: &'a [Simple<'a>], cwd: &str) -> Self {
        let mut parts = Vec::new();
        let mut walk = folders::Walk::starting_in(cwd);
        let mut piping_work = false;
        for simple in commands {
            let run = Invocation::of(simple);
            piping_work &= simple.joint == Joint::Pipe;
            let filter = piping_work && (run.role == Role::Look || run.program == "tee");
            piping_work |= !matches!(run.role, Role::Look | Role::NoOp)
                && !listed(&["cat", "echo"], run.program);
            let folder = walk.step(simple, &run);
            parts.push(Part { simple, run, filter, folder });
        }
        // `git log | head` is the same look as `git log`, but `git log | grep x` is another one.
        if parts.iter().all(|part| matches!(part.run.role, Role::Look | Role::NoOp | Role::Setup)) {
            for part in &mut parts {
                part.filter = part.simple.joint == Joint::Pipe
                    && listed(programs::TRIMMERS, part.run.program);
            }
        }
        Self { parts }
    }

    /// The parts that do something, as opposed to preparing, pacing or trimming.
    pub fn work(&self) -> impl Iterator<Item = &Part<'a>> {
        self.parts.iter().filter(|part| {
            !part.filter && !matches!(part.run.role, Role::NoOp | Role::Setup | Role::Wait)
        })
    }

    pub fn has(&self, role: Role) -> bool {
        self.parts.iter().any(|part| !part.filter && part.run.role == role)
    }

    /// The line's identity. Spacing, output filters, sleeps and `|| true` around real work do not
    /// count.
    pub fn key(&self) -> Hash {
        let works = self.work().any(|part| part.run.role != Role::Look);
        let incidental = |part: &Part| match part.run.role {
            Role::Wait => true,
            Role::NoOp => works && part.simple.joint == Joint::Or,
            _ => part.filter,
        };
        let kept = self.parts.iter().filter(|part| !incidental(part));
        kept.enumerate().fold(Hash::of("shell"), |key, (at, part)| {
            part.extend(key.then([if at == 0 { 0 } else { part.simple.joint as u8 }]))
        })
    }

    /// The identity of its output filters.
    pub fn view(&self) -> Hash {
        self.parts
            .iter()
            .filter(|part| part.filter)
            .fold(Hash::default(), |view, part| part.extend(view))
    }

    /// Whether all that it prints is a part of some file.
    pub fn shows_excerpt(&self) -> bool {
        self.work().all(|part| listed(programs::PAGERS, part.run.program))
    }

    /// Whether a snippet is fed another command's output, which it is then likely to print.
    pub fn reads_input(&self) -> bool {
        self.parts
            .iter()
            .any(|part| part.run.role == Role::Snippet && part.simple.joint == Joint::Pipe)
    }

    pub fn effect(&self) -> Effect {
        if self.has(Role::Change) {
            Effect::Change
        } else if self.work().any(|part| {
            !matches!(part.run.role, Role::Look | Role::Check)
                || !part.simple.writes.is_empty()
                || part.run.builds()
        }) {
            Effect::Run
        } else if self.has(Role::Setup) && self.work().next().is_none() && !self.has(Role::Wait) {
            Effect::Change
        } else {
            Effect::Look
        }
    }

    /// Whether it sleeps, or follows something that runs elsewhere.
    pub fn waits(&self) -> bool {
        let sleeps =
            |run: &Invocation| run.hands_on() && run.inner_words().any(|word| word == "sleep");
        self.has(Role::Wait) || self.follows() || self.work().any(|part| sleeps(&part.run))
    }

    /// Whether it stays until something happens elsewhere.
    pub fn follows(&self) -> bool {
        self.work().any(|part| part.run.follows())
    }

    pub fn is_timed(&self) -> bool {
        self.work()
            .any(|part| part.simple.words.first().is_some_and(|word| file_name(word) == "time"))
    }

    /// Whether the line's exit status can be 0 although its work failed.
    pub fn hides_status(&self) -> bool {
        let work = self.parts.iter().position(|part| {
            !matches!(part.run.role, Role::NoOp | Role::Setup | Role::Wait | Role::Look)
        });
        work.is_some_and(|at| {
            self.parts[at + 1..].iter().any(|part| part.simple.joint != Joint::And)
        })
    }

    /// Whether some of its output is a file's or a log's rather than its work's own. Reading back
    /// the file that the work wrote to does not count.
    pub fn prints_other_text(&self) -> bool {
        let reads = |part: &Part| match part.run.role {
            Role::Look => listed(programs::READERS, part.run.program),
            // `ssh host 'cat app.log'`, `docker exec app tail app.log`.
            Role::Unknown => part
                .run
                .args
                .iter()
                .flat_map(|arg| arg.split(' '))
                .any(|word| listed(programs::READERS, word)),
            _ => false,
        };
        // What is piped on is input: `cat a.sql | psql`.
        let feeds_work = |at: usize| {
            let mut piped =
                self.parts[at + 1..].iter().take_while(|it| it.simple.joint == Joint::Pipe);
            piped.any(|part| !part.filter && part.run.role != Role::Look)
        };
        self.parts
            .iter()
            .enumerate()
            .any(|(at, part)| !part.filter && reads(part) && !feeds_work(at))
            && self.work().all(|part| part.run.role == Role::Look || part.simple.writes.is_empty())
    }

    /// Whether it runs a script that is there to show a fault, and no test runner that would say so
    /// itself.
    pub fn is_reproduction(&self) -> bool {
        let shows = |part: &Part| {
            part.run
                .args
                .iter()
                .map(String::as_str)
                .chain([part.run.script()])
                .flat_map(|arg| task_words(file_name(arg)))
                .any(|word| listed(programs::REPRODUCTION_WORDS, &word))
        };
        !self.has(Role::Check)
            && self.work().any(|part| part.run.role == Role::Script && shows(part))
    }

    /// Whether a silent failure is only the answer "no", as from `grep` or `test`.
    pub fn asks(&self) -> bool {
        let last = self.parts.iter().rfind(|part| part.run.role != Role::NoOp);
        last.is_some_and(|part| {
            listed(programs::QUESTIONS, part.run.program)
                || (part.run.program == "git"
                    && part.run.role == Role::Look
                    && part.run.has_flag(&["grep", "check-ignore", "--quiet"]))
        })
    }

    /// The files that the line is known to write or remove.
    pub fn written(&self) -> Vec<String> {
        self.parts
            .iter()
            .filter(|part| part.run.role == Role::Change && !part.filter)
            .flat_map(Part::written)
            .collect()
    }

    /// The folder that it runs in, unless it says so itself or only looks.
    pub fn unnamed_folder(&self) -> Option<Hash> {
        let first = self.work().find(|part| part.run.role != Role::Look)?;
        let moves = self
            .parts
            .iter()
            .any(|part| listed(&["cd", "pushd", "Set-Location"], part.run.program));
        if moves { None } else { Some(Hash::of(resolve("", &first.folder))) }
    }

    /// The programs that do the work, for telling whether a later success got past a failure.
    pub fn target(&self) -> Hash {
        self.work().last().map_or_else(Hash::default, |part| {
            let subcommand = part.run.operands().next().filter(|_| {
                part.run.program == "git" || listed(programs::SUBCOMMAND_TOOLS, part.run.program)
            });
            // `gh run view` shows the failure that `gh run watch` met.
            let verb =
                part.run.operands().nth(1).filter(|_| listed(&["gh", "glab"], part.run.program));
            let target = Hash::of(part.run.program).then(subcommand.unwrap_or_default());
            verb.map_or(target, |verb| target.then(verb))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::parse::parse;
    use super::*;

    fn with<T>(command: &str, ask: impl Fn(&CommandLine) -> T) -> T {
        ask(&CommandLine::read(&parse(command), "/repo"))
    }

    #[test]
    fn filters_and_sleeps_do_not_make_a_new_call() {
        let key = |command| with(command, |line| line.key());
        for same in [
            "  go   test ", "go test 2>&1 | tail -20", "sleep 5 && go test | grep FAIL | head",
            "go test || true",
        ] {
            assert_eq!(key(same), key("go test"), "{same}");
        }
        assert_eq!(key("git status 2>&1 | head -50"), key("git status"));
        assert_ne!(key("cat a | grep x"), key("cat a | grep y"));
        assert_ne!(key("go test > a"), key("go test > b"));
        assert_ne!(key("python <<E\nif a:\nb()\nE"), key("python <<E\nif a:\n  b()\nE"));
    }
}
