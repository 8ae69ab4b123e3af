//! Whether one command is known to be a check that writes nothing.

use super::known::*;
use crate::engine::call::Skip;
use crate::engine::call::shell::programs::{CHANGE_WORDS, INTERPRETERS, JVM_BUILDS, TASK_RUNNERS};
use crate::engine::call::shell::{
    Invocation, Part, Role, is_assignment, is_named, program_name, task_words,
};
use crate::engine::text::listed;

pub fn judge(part: &Part) -> Result<(), Skip> {
    let run = &part.run;
    let words = &part.simple.words;
    wrappers(&words[..words.len() - run.args.len() - 1])?;
    Skip::Compound.unless(!run.args.iter().any(|arg| names_a_variable(arg)))?;
    let runs_file = listed(INTERPRETERS, run.program) && !run.has_flag(&["--test"]);
    if run.role == Role::Script || runs_file {
        return script(run);
    }
    let checker = CHECKERS.iter().find(|checker| checker.fits(run)).ok_or(Skip::Unknown)?;
    checker.flags_of(run)?;
    if listed(TASK_RUNNERS, run.program) {
        tasks(run)
    } else if run.program == "tox" {
        let is_version = |name: &str| {
            name.strip_prefix("py").is_some_and(|rest| rest.bytes().all(|b| b.is_ascii_digit()))
        };
        let mut environments = run.operands().flat_map(|list| list.split(','));
        Skip::Task.unless(environments.all(|name| is_version(name) || is_check_task(name)))
    } else {
        // `vitest init`.
        Skip::Unknown.unless(
            !run.args
                .first()
                .is_some_and(|verb| checker.verbs.is_empty() && listed(CHANGE_WORDS, verb)),
        )
    }
}

/// `NAME=value`. A variable can point a check at production, or have it rewrite its snapshots.
pub fn variable(assignment: &str) -> Result<(), Skip> {
    let (name, value) = assignment.split_once('=').unwrap_or((assignment, ""));
    let names_environment = name == "ENV" || name.ends_with("_ENV");
    Skip::Variable
        .unless(listed(VARIABLES, name) || (names_environment && listed(TEST_ENVIRONMENTS, value)))
}

/// Its value is not known here, and may be a flag.
fn names_a_variable(word: &str) -> bool {
    word.split('$')
        .skip(1)
        .any(|name| name.starts_with(|c: char| c.is_alphabetic() || "_{@*".contains(c)))
}

fn wrappers(mut words: &[String]) -> Result<(), Skip> {
    loop {
        words = match words {
            [] => return Ok(()),
            [word, rest @ ..] if is_assignment(word) => variable(word).map(|()| rest)?,
            [flag, _, rest @ ..] if listed(WRAPPER_VALUE_FLAGS, flag) => rest,
            [word, rest @ ..]
                if listed(WRAPPERS, program_name(word))
                    || program_name(word) == "python"
                    || word.starts_with(|c: char| c.is_ascii_digit()) =>
            {
                rest
            }
            _ => return Err(Skip::Compound),
        };
    }
}

impl Checker {
    fn fits(&self, run: &Invocation) -> bool {
        let verb = run.operands().find(|operand| !operand.starts_with('+')).unwrap_or_default();
        listed(self.programs, run.program)
            && (self.verbs.is_empty() || listed(self.verbs, verb))
            && (self.needs.is_empty() || run.has_flag(self.needs))
    }

    fn flags_of(&self, run: &Invocation) -> Result<(), Skip> {
        for (at, flag) in run.args.iter().enumerate().filter(|(_, arg)| arg.starts_with('-')) {
            let next = run.args.get(at + 1).map_or("", String::as_str);
            let (name, value) = flag.split_once('=').unwrap_or((flag, next));
            // `tsc --noEmit false` does emit.
            let is_negated = listed(self.needs, name) && value.eq_ignore_ascii_case("false");
            // Settings given on the line, as in `--config fix=true`, can switch on anything.
            let is_inline_config = listed(&["--config", "-c"], name) && value.contains(['=', '{']);
            Skip::Flag.unless(self.takes(flag) && !is_negated && !is_inline_config)?;
        }
        Ok(())
    }

    fn takes(&self, flag: &str) -> bool {
        let name = flag.split('=').next().unwrap_or_default();
        let is_in = |list: &[&str]| listed(list, flag) || listed(list, name);
        let mut letters = name[1..].trim_end_matches(|c: char| c.is_ascii_digit()).chars();
        is_in(COMMON_FLAGS)
            || is_in(self.flags)
            || is_in(self.needs)
            || letters.all(|letter| self.letters.contains(letter))
    }
}

/// Every task must be a check: `make test deploy` is not one, and the default task may be anything.
fn tasks(run: &Invocation) -> Result<(), Skip> {
    run.operands().filter(|operand| is_assignment(operand)).try_for_each(variable)?;
    let is_check = |task: &&str| {
        if listed(JVM_BUILDS, run.program) {
            let in_module = task.strip_prefix(':').and_then(|path| path.rsplit(':').next());
            let task = in_module.unwrap_or(task);
            listed(JVM_TASKS, task) || is_check_task(task)
        } else {
            is_check_task(task)
        }
    };
    let tasks = run.tasks();
    Skip::Task.unless(!tasks.is_empty() && tasks.iter().all(is_check))?;
    // What follows a task is handed to it, and may name another: `npm test -- update`.
    Skip::Task.unless(
        !run.operands().any(|operand| listed(FURTHER_WORDS, operand) && !is_check(&operand)),
    )
}

fn is_check_task(name: &str) -> bool {
    let formats = is_named(name, &["format", "fmt"]) && !is_named(name, &["check"]);
    is_named(name, TASK_WORDS)
        && task_words(name).all(|word| listed(TASK_WORDS, &word) || listed(QUALIFIERS, &word))
        && !formats
}

/// Whether a name has a word such as `fix`, also as `autofix` or `regenerate`.
fn does_more(name: &str) -> bool {
    task_words(name).any(|word| {
        let mut stems = ["", "auto", "re"].iter().filter_map(|start| word.strip_prefix(start));
        stems.any(|stem| listed(FURTHER_WORDS, stem))
    })
}

/// Only a script's name says what it does, so its arguments may do no more than choose tests.
fn script(run: &Invocation) -> Result<(), Skip> {
    let name = run.script();
    let is_project_runner = run.role == Role::Check;
    let leads =
        task_words(name).find(|word| word != "run").is_some_and(|word| listed(SCRIPT_WORDS, &word));
    let is_check = is_project_runner || leads || name.contains(".test.") || name.contains(".spec.");
    Skip::Script.unless(is_check && !does_more(name))?;
    SCRIPT.flags_of(run)?;
    let chooses_tests = |operand: &str| {
        let is_test = is_project_runner
            || is_named(operand, SCRIPT_WORDS)
            || listed(QUALIFIERS, operand)
            || listed(TASK_WORDS, operand);
        (is_test && !does_more(operand)) || operand.ends_with(name)
    };
    Skip::Flag.unless(run.operands().all(chooses_tests))
}
