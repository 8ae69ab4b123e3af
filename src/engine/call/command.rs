//! Reads a shell command and its outcome into a call.

use super::failure::{self, ErrorAt, Failure, Suspicion};
use super::pending::{fails_only_by_pending, is_pending};
use super::shell::{self, CommandLine, Part, Role};
use super::{Call, Effect, Hash, Label, Outcome, Request, Response, TEXT_WIDTH, moves, probe};
use crate::engine::text::shown;

const MAX_FILES: usize = 12;
const MAX_NAMES: usize = 10;

impl Call {
    pub(super) fn read_command(&mut self, command: &str, request: &Request, response: &Response) {
        let commands = shell::parse(command);
        let line = CommandLine::read(&commands, request.cwd);
        self.key = if commands.is_empty() { Hash::of(command.trim()) } else { line.key() };
        self.view = line.view();
        self.label = Label::of(command);
        self.in_shell = true;
        self.effect = line.effect();
        self.check = line.check();
        self.target = self.check.as_ref().map_or_else(|| line.target(), |check| check.id);
        if self.check.is_none() && line.has(Role::Snippet) {
            // Other code that the same interpreter runs has not got past this code's error.
            self.target = self.key;
        }
        self.files =
            line.written().iter().take(MAX_FILES).map(|path| shown(path, 2 * TEXT_WIDTH)).collect();
        self.housekeeping = self.files.is_empty()
            && line.parts.iter().all(|part| super::housekeeping::leaves_code_alone(&part.run));
        self.moves = moves::in_command(&line);
        self.authored = moves::authored_by_command(&line);
        self.folder = line.unnamed_folder();
        self.probes = line.has(Role::Change) && probe::in_command(command, &line);
        let may_poll = self.effect != Effect::Change && !line.has(Role::Check);
        self.waits = may_poll && line.waits();
        match *response {
            Response::Succeeded { output, .. } => {
                // A script says "running" or "building" on its way. Only its last word is a status.
                let status = if self.check.is_some() {
                    output.rsplit('\n').next().unwrap_or_default()
                } else {
                    output
                };
                self.waits |= may_poll && !line.only_reads_files() && is_pending(status);
                self.outcome = match suspicion(&line)
                    .and_then(|suspicion| Failure::hidden(output, suspicion))
                    .or_else(|| refusal(&line, output))
                {
                    Some(failure) => Outcome::Failed(failure),
                    // In a look, a time or an id that moves is the news. In a poll it always moves.
                    None if !self.waits && self.effect == Effect::Look && self.check.is_none() => {
                        Outcome::Passed(Hash::of(output))
                    }
                    None => Outcome::Passed(self.view.and(failure::result_hash(output))),
                };
                let commits = line.work().any(|part| {
                    part.run.program == "git" && part.run.operands().next() == Some("commit")
                });
                self.commit = (commits && self.failure().is_none())
                    .then(|| shown(commit_line(output).unwrap_or(command), TEXT_WIDTH));
                self.inconclusive = !self.waits
                    && self.failure().is_none()
                    && (line.is_reproduction() || reads_off_result(&line))
                    && failure::is_inconclusive(output);
            }
            Response::Failed { output, status } => {
                let failure = Failure::stated(output, status, ErrorAt::End);
                let pending = self.effect == Effect::Look
                    && self.check.is_none()
                    && fails_only_by_pending(output);
                self.waits = pending || (self.waits && failure.silent && line.asks());
                let answered = failure.silent && line.asks() && self.check.is_none();
                self.outcome = if pending || answered {
                    Outcome::Passed(self.view.then(output))
                } else {
                    Outcome::Failed(failure)
                };
            }
            Response::Detached => (self.check, self.outcome) = (None, Outcome::Passed(self.view)),
            Response::NotRun | Response::RefusedByPerson => {}
        }
        if self.failure().is_some() {
            self.discount_failed(&line, response);
        }
        self.mark_command(&line, response);
        if let Response::Succeeded { output, .. } | Response::Failed { output, .. } = *response {
            self.answer = self.answer_of_command(command, &line, output);
            self.read_progress(&line, request, output);
        }
        if let (Some(check), Outcome::Failed(failure)) = (&mut self.check, &mut self.outcome) {
            if failure.root == failure.signature && failure.count.is_some() {
                // All that is known may be `1 failed`, which another check's failure says too.
                failure.root = failure.root.and(check.id);
            }
            check.undefined = failure::lacks_definition(&failure.error);
            let arguments = check.command.split_once(' ').map_or("", |(_, arguments)| arguments);
            let tests: Vec<&str> = failure.tests.iter().map(|test| &**test).collect();
            check.names =
                moves::names(&format!("{} {arguments} {}", tests.join(" "), failure.error));
            check.names.truncate(MAX_NAMES);
        }
    }

    /// A call that failed changed nothing, unless an earlier command of its line did.
    fn discount_failed(&mut self, line: &CommandLine, response: &Response) {
        let alone = line.work().count() <= 1;
        // Where a check or a script ran too, that is likelier to be what failed.
        let runs_code = [Role::Check, Role::Script, Role::Snippet].iter().any(|it| line.has(*it));
        if line.has(Role::Change) && !runs_code && (alone || self.files.is_empty()) {
            // An install or a merge that broke off is no fix, but may have left its mark.
            self.effect = self.effect.min(Effect::Run);
            self.failed_change = self.effect == Effect::Run;
            self.files.clear();
        } else if alone && matches!(response, Response::Failed { .. }) {
            self.effect = Effect::Look;
            self.files.clear();
        }
    }
}

/// `[main 1a2b3c4] Fix the total`.
fn commit_line(output: &str) -> Option<&str> {
    let is_hash = |word: &str| word.len() >= 7 && word.bytes().all(|b| b.is_ascii_hexdigit());
    output.lines().find(|line| {
        line.starts_with('[')
            && line
                .split_once("] ")
                .and_then(|(place, _)| place.rsplit(' ').next())
                .is_some_and(is_hash)
    })
}

/// An HTTP client exits 0 whatever the server answers.
fn refusal(line: &CommandLine, output: &str) -> Option<Failure> {
    let fetches = line.work().any(|part| match part.run.program {
        "gh" | "glab" => part.run.operands().next() == Some("api"),
        program => matches!(program, "curl" | "wget" | "http" | "https" | "xh"),
    });
    if fetches && !line.waits() { Failure::refused(output) } else { None }
}

/// `pdflatex paper.tex && pdfinfo paper.pdf`: a program runs, and a look reads off what it made.
fn reads_off_result(line: &CommandLine) -> bool {
    let runs = |part: &Part| part.run.role == Role::Unknown && part.run.program != "git";
    line.effect() == Effect::Run
        && line.check().is_none()
        && line.work().any(runs)
        && line.work().last().is_some_and(|part| part.run.role == Role::Look)
}

/// How closely to read the output of a line that exited 0. Looks print other programs' errors.
fn suspicion(line: &CommandLine) -> Option<Suspicion> {
    if line.has(Role::Script) || (line.has(Role::Snippet) && !line.reads_input()) {
        Some(Suspicion::Words)
    } else if line.hides_status() && !line.prints_other_text() {
        Some(Suspicion::Errors)
    } else {
        line.has(Role::Check).then_some(Suspicion::Summary)
    }
}
