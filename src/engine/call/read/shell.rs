//! Reads a shell command and its outcome into a call.

use super::doubt::{measures, reads_clock};
use super::pending::{Speaker, fails_only_by_pending};
use super::probe;
use crate::engine::call::command::RawCommands;
use crate::engine::call::failure::{self, ErrorAt, Failure, Suspicion};
use crate::engine::call::shell::programs::{PAGERS, SHELLS};
use crate::engine::call::shell::{self, CommandLine, Invocation, Joint, Part, Role};
use crate::engine::call::{
    Call, Change, Check, Class, Effect, Figure, Hash, Label, Milestone, Outcome, Request, Response,
    moves, progress,
};
use crate::engine::text::{file_name, listed, shown};

/// The most characters kept of a path, and of a commit's subject.
const PATH_WIDTH: usize = 240;
const SUBJECT_WIDTH: usize = 120;
/// What git can do without touching a file in the working tree.
const GIT_BOOKKEEPING: &[&str] = &["add", "commit", "push", "tag", "fetch"];
const MAX_FILES: usize = 12;
/// Scrubbing every long look would take most of the time that a report needs.
const SHORT_LOOK_BYTES: usize = 1000;

impl Call {
    pub(super) fn read_command(&mut self, command: &str, request: &Request, response: &Response) {
        let simples = shell::parse(command);
        let line = CommandLine::read(&simples, request.cwd);
        self.read_line(command, request, &line);
        match *response {
            Response::Succeeded { output, .. } => self.read_success(command, &line, output),
            Response::Failed { output, status } => self.read_failure(&line, output, status),
            Response::Detached => {
                self.check = None;
                self.outcome = Outcome::Passed(self.view);
            }
            Response::NotRun | Response::RefusedByPerson => {}
        }
        if self.failure().is_some() {
            self.discount_failed(&line, response);
        }
        self.mark_command(&line, response);
        if let Response::Succeeded { output, .. } | Response::Failed { output, .. } = *response {
            self.printed_lines = progress::count_lines(output);
            self.answer = self.answer_of_command(command, &line, output);
            self.read_progress(&line, request, output);
        }
        self.tie_failure_to_check();
    }

    /// All that is known before the command runs.
    fn read_line(&mut self, command: &str, request: &Request, line: &CommandLine) {
        self.key = if line.parts.is_empty() { Hash::of(command.trim()) } else { line.key() };
        self.view = line.view();
        self.label = Label::of(command);
        self.commands = RawCommands::of_line(line);
        self.effect = line.effect();
        self.check = Check::of(line);
        self.target = match &self.check {
            Some(check) => check.id,
            // If `python -c A` fails and `python -c B` passes, A's error has not been fixed.
            None if line.has(Role::Snippet) => self.key,
            None => line.target(),
        };
        let written = line.written();
        self.files = written.iter().take(MAX_FILES).map(|path| shown(path, PATH_WIDTH)).collect();
        if written.is_empty() && line.parts.iter().all(|part| leaves_code_alone(&part.run)) {
            self.change = Change::Housekeeping;
        } else if line.has(Role::Change) && probe::in_command(command, line) {
            self.change = Change::Probe;
        }
        self.may_edit = match self.effect {
            Effect::Change => self.change == Change::Ordinary,
            effect => effect == Effect::Run && !line.has(Role::Check),
        };
        self.moves = moves::in_command(line, request.agents);
        self.authored = moves::authored_by_command(line);
        self.folder = line.unnamed_folder();
        self.waits = self.may_poll(line) && line.waits();
    }

    fn may_poll(&self, line: &CommandLine) -> bool {
        self.effect != Effect::Change && !line.has(Role::Check)
    }

    /// The line exited 0, which a pipe or a careless script may do although its work failed.
    fn read_success(&mut self, command: &str, line: &CommandLine, output: &str) {
        // A script says "running" or "building" on its way. Only its last line is a status.
        let status = match self.check {
            Some(_) => output.rsplit('\n').next().unwrap_or_default(),
            None => output,
        };
        if self.may_poll(line) && !searches_project(line) {
            self.read_status(status, Speaker::of_command(line, output));
        }
        let hidden = suspicion(line).and_then(|suspicion| Failure::hidden(output, suspicion));
        let refused = || refusal(line, output).or_else(|| complaint(line, output));
        if let Some(failure) = hidden.or_else(refused) {
            self.outcome = Outcome::Failed(failure);
            return;
        }
        // A changed time or id is news in a look such as `ls -l`. It is noise in a poll or a run, and
        // from the clock, which always shows another.
        let is_look = !self.waits && self.effect == Effect::Look && self.check.is_none();
        self.outcome = Outcome::Passed(if is_look && !reads_clock(line) {
            Hash::of(output)
        } else {
            self.view.and(failure::result_hash(output))
        });
        self.steady_result = steady_result(line, output, is_look);
        self.shows_file = line.work().any(|part| shows_file(&part.run));
        if line.work().any(|part| part.run.git_verb() == Some("commit")) {
            self.commit = Some(shown(commit_line(output).unwrap_or(command), SUBJECT_WIDTH));
        }
        self.may_hide_failure =
            self.check.is_some() && drops_lines(line, output) && !failure::shows_pass(output);
        self.inconclusive = !self.waits
            && (line.is_reproduction() || reads_off_result(line))
            && failure::is_inconclusive(output);
    }

    /// The line exited with an error, which may only mean "not yet" or "no".
    fn read_failure(&mut self, line: &CommandLine, output: &str, status: &str) {
        let failure = Failure::stated(output, status, ErrorAt::End);
        let says_not_yet =
            self.effect == Effect::Look && self.check.is_none() && fails_only_by_pending(output);
        let says_no = failure.silent && line.asks();
        self.waits = says_not_yet || (self.waits && says_no);
        let output_file = line.work().find_map(|part| part.simple.writes.first());
        self.output_file =
            output_file.filter(|_| failure.silent).map(|path| shown(file_name(path), PATH_WIDTH));
        self.outcome = if says_not_yet || (says_no && self.check.is_none()) {
            Outcome::Passed(self.view.then(output))
        } else {
            Outcome::Failed(failure)
        };
    }

    fn read_progress(&mut self, line: &CommandLine, request: &Request, output: &str) {
        let commit = self.commit.as_ref().map(|commit| Milestone::Commit(Hash::of(commit)));
        let position = progress::position(line, request, output);
        let got_as_far = self.failure().is_none() || line.work().nth(1).is_some();
        let step_back = || progress::step_back(line, request.id.filter(|_| got_as_far), output);
        self.milestone = position.or(commit).or_else(step_back);
        // The conflict that `git rebase --skip` stops on is the next commit's, so running that again
        // is no retry.
        let moves_on = |part: &Part| part.run.has_flag(&["--skip", "--continue"]);
        if let Outcome::Failed(failure) = &mut self.outcome
            && position.is_some()
            && line.work().any(moves_on)
        {
            failure.class = Class::DeadEnd;
        }
        if self.failure().is_none() && line.work().any(|part| progress::reads_ci_log(&part.run)) {
            self.logged_failure = failure::in_ci_log(output);
        }
        if self.failure().is_some() {
            self.figures = Figure::all_in(output);
        }
        match (self.failure(), &self.check) {
            (Some(failure), Some(_)) if failure.tests.is_empty() => {
                self.reach = Some(progress::reach(output))
            }
            (_, None) if self.effect == Effect::Run => {
                self.review = progress::review(self.key, request, output);
            }
            _ => {}
        }
    }

    fn tie_failure_to_check(&mut self) {
        let (Some(check), Outcome::Failed(failure)) = (&mut self.check, &mut self.outcome) else {
            return;
        };
        if failure.root == failure.signature && failure.count.is_some() {
            // All that is known may be `1 failed`, which another check's failure says too.
            failure.root = failure.root.and(check.id);
        }
        check.undefined = failure::lacks_definition(&failure.error);
        let command = check.command.text();
        let arguments = command.split_once(' ').map_or("", |(_, arguments)| arguments);
        let tests: Vec<&str> = failure.tests.iter().map(|test| &**test).collect();
        check.names = moves::names_in_failure(&tests, &format!("{} {arguments}", failure.error));
    }

    /// A call that failed changed nothing, unless an earlier command of its line did.
    fn discount_failed(&mut self, line: &CommandLine, response: &Response) {
        let alone = line.work().count() <= 1;
        // Where a check or a script ran too, that is likelier to be what failed.
        let runs_code = [Role::Check, Role::Script, Role::Snippet].iter().any(|it| line.has(*it));
        if line.has(Role::Change) && !runs_code && (alone || self.files.is_empty()) {
            // An install or a merge that broke off is no fix, but may have left its mark.
            self.effect = self.effect.min(Effect::Run);
            self.change = Change::Failed;
            self.files.clear();
        } else if alone && matches!(response, Response::Failed { .. }) {
            self.effect = Effect::Look;
            self.files.clear();
        }
    }
}

/// In what such a command finds, a word like "pending" is mere content.
fn searches_project(line: &CommandLine) -> bool {
    line.work().next().is_none_or(|part| {
        listed(&["git", "grep", "rg", "ls", "find", "sed", "head"], part.run.program)
    })
}

/// One pass of a check is like another and so is one time of day, a list of processes always has new
/// numbers, and a short look may show a clock or an age.
fn steady_result(line: &CommandLine, output: &str, is_look: bool) -> Option<Hash> {
    let sources = || line.work().filter(|part| part.simple.joint != Joint::Pipe);
    let only = |program| sources().all(|part| listed(&[program, "date"], part.run.program));
    let only_checks = line.work().all(|part| part.run.role == Role::Check && !measures(&part.run));
    if (only_checks && !line.is_timed()) || only("date") {
        Some(Hash::default())
    } else if only("ps") && !sources().any(|part| part.run.has_flag(&["-p", "-o"])) {
        Some(Hash::of(output.replace(|c: char| c.is_ascii_digit() || c == ' ', "")))
    } else if !is_look || output.len() > SHORT_LOOK_BYTES {
        None
    } else if only("ls") {
        let is_time = |word: &str| word.contains(':') && !word.contains(char::is_alphabetic);
        let timeless = output.split_whitespace().filter(|word| !is_time(word));
        Some(timeless.fold(Hash::default(), Hash::then))
    } else {
        (!searches_project(line)).then(|| failure::result_hash(output))
    }
}

/// Whether it shows a file, or else how large one is.
fn shows_file(run: &Invocation) -> bool {
    listed(PAGERS, run.program) || listed(&["wc", "stat", "du"], run.program)
}

fn leaves_code_alone(run: &Invocation) -> bool {
    if run.program == "git" && run.role != Role::Look {
        return run.git_verb().is_some_and(|verb| GIT_BOOKKEEPING.contains(&verb));
    }
    run.role != Role::Change || run.program == "mkdir"
}

/// Whether a filter may have dropped the lines that state a failure. `tail` keeps a run's verdict.
fn drops_lines(line: &CommandLine, output: &str) -> bool {
    line.parts.iter().filter(|part| part.filter).any(|part| match part.run.program {
        "tail" | "tee" | "cat" => false,
        "head" => !output.trim().is_empty(),
        _ => true,
    })
}

/// `[main 1a2b3c4] Fix the total`.
fn commit_line(output: &str) -> Option<&str> {
    output.lines().find(|line| {
        line.starts_with('[')
            && line
                .split_once("] ")
                .and_then(|(place, _)| place.rsplit(' ').next())
                .is_some_and(progress::is_commit_hash)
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

/// In `rg x | head` the status is `head`'s. All that shows the failure is one line in which the
/// program, or the shell on its behalf, gives its name and complains.
fn complaint(line: &CommandLine, output: &str) -> Option<Failure> {
    let (speaker, said) = output.trim().split_once(':').filter(|(_, said)| !said.contains('\n'))?;
    // zsh goes by this name in a command that it was given to evaluate.
    let is_shell = speaker == "(eval)" || listed(SHELLS, file_name(speaker));
    let is_about = |(at, word): (usize, &String)| {
        if is_shell {
            // A plain argument may be what a search of a log was for.
            (at == 0 || word.contains(['/', '*', '[']))
                && said.split(':').any(|piece| piece.trim() == word)
        } else {
            at == 0 && file_name(word) == file_name(speaker) && failure::tells_of_trouble(said)
        }
    };
    let mut piped = line.parts.windows(2).filter(|pair| pair[1].simple.joint == Joint::Pipe);
    let complains = piped.any(|pair| pair[0].simple.words.iter().enumerate().any(is_about));
    complains.then(|| Failure::stated(output, "", ErrorAt::End))
}

/// `pdflatex paper.tex && pdfinfo paper.pdf`: a program runs, and a look reads off what it made.
fn reads_off_result(line: &CommandLine) -> bool {
    let runs = |part: &Part| part.run.role == Role::Unknown && part.run.program != "git";
    line.effect() == Effect::Run
        && !line.has(Role::Check)
        && !line.has(Role::Script)
        && line.work().any(runs)
        && line.work().last().is_some_and(|part| part.run.role == Role::Look)
}

/// How closely to read the output of a line that exited 0. Looks print other programs' errors.
fn suspicion(line: &CommandLine) -> Option<Suspicion> {
    if line.has(Role::Script) || (line.has(Role::Snippet) && !line.reads_input()) {
        Some(Suspicion::Words)
    } else if line.hides_status() && !line.prints_other_text() {
        Some(Suspicion::Errors)
    } else if line.has(Role::Check) {
        Some(Suspicion::Summary)
    } else {
        None
    }
}
