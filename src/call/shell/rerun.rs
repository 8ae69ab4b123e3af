//! Decides whether a line is safe to run again outside the agent, and in what form.

use super::programs::{
    CHECK_SCRIPT_WORDS, CHECK_WORDS, JVM_BUILDS, REMOTE_RUNNERS, TASK_RUNNERS, UNSAFE_WORDS,
};
use super::{CommandLine, Joint, Part, Role, task_words};
use crate::text::{listed, safe};

const MAX_LENGTH: usize = 1000;

/// The line's checks and the setup before them, to be run in the first check's folder. Filters,
/// redirections and `|| true` are gone, so the exit status is the check's own.
pub fn command(line: &CommandLine) -> Option<String> {
    let first = line.work().find(|part| matches!(part.run.role, Role::Check | Role::Script))?;
    let (mut kept, mut started) = (Vec::new(), false);
    for part in &line.parts {
        let typed = part.simple.typed.join(" ");
        let continues_work = started && matches!(part.simple.joint, Joint::Pipe | Joint::Or);
        match part.run.role {
            _ if part.simple.opaque => return None,
            _ if part.filter => {}
            Role::Look | Role::NoOp | Role::Wait if !is_control_flow(&typed) => {}
            Role::Setup if listed(&["cd", "pushd"], part.run.program) && !started => {}
            // What a sourced file did happened in the folder where it was named.
            Role::Setup if listed(&["source", "."], part.run.program) => {
                let file = part.run.operands().next().filter(|file| file.ends_with("/activate"))?;
                kept.push(format!(
                    ". {}",
                    shlex::try_quote(&crate::text::resolve(&part.folder, file)).ok()?
                ));
            }
            Role::Setup
                if listed(&["cd", "export", "set"], part.run.program)
                    || part.run.program.is_empty() =>
            {
                kept.push(typed)
            }
            Role::Check | Role::Script
                if part.simple.joint != Joint::Pipe && !continues_work && is_harmless(part) =>
            {
                started = true;
                kept.push(typed);
            }
            _ => return None,
        }
    }
    let command = kept.join(" && ");
    let intact = |text: &str| safe(text) == text;
    (command.len() <= MAX_LENGTH
        && intact(&command)
        && intact(&first.folder)
        && !first.folder.contains('$'))
    .then_some(command)
}

fn is_control_flow(typed: &str) -> bool {
    listed(&["if", "while", "until", "for"], typed.split(' ').next().unwrap_or_default())
}

fn is_harmless(part: &Part) -> bool {
    let run = &part.run;
    let named = |name: &str, list: &[&str]| task_words(name).any(|word| listed(list, &word));
    let wrappers = &part.simple.words[..part.simple.words.len() - run.args.len()];
    if wrappers.iter().any(|word| {
        listed(&["sudo", "xargs", "do", "then", "else", "if", "while", "until", "!"], word)
            || (word.contains('=') && named(word, &["prod", "production"]))
    }) {
        return false;
    }
    if listed(REMOTE_RUNNERS, run.program) {
        return false;
    }
    if run.role == Role::Script {
        return named(run.script(), CHECK_SCRIPT_WORDS)
            && !run.args.iter().any(|arg| named(arg, UNSAFE_WORDS))
            && !named(run.script(), UNSAFE_WORDS);
    }
    if !listed(TASK_RUNNERS, run.program) {
        return !run.has_flag(&["--push", "--install", "install", "deploy", "publish"]);
    }
    // Every task named must be a check: `make test deploy` is not one.
    let own_tasks = if listed(&["npm", "pnpm", "yarn", "bun", "composer"], run.program) {
        1
    } else {
        usize::MAX
    };
    let mut tasks = run
        .operands()
        .filter(|task| !listed(&["run", "run-script"], task) && !task.contains('='))
        .take(own_tasks);
    let builds_only =
        |task: &str| listed(JVM_BUILDS, run.program) && listed(&["clean", "package"], task);
    tasks.all(|task| {
        builds_only(task)
            || (named(task, CHECK_WORDS) && !named(task, UNSAFE_WORDS) && !named(task, &["clean"]))
    })
}

#[cfg(test)]
mod tests {
    use super::super::parse;
    use super::*;

    fn rerun(line: &str) -> Option<String> {
        command(&CommandLine::read(&parse(line), "/repo"))
    }

    #[test]
    fn what_hides_the_status_is_dropped() {
        assert_eq!(
            rerun("cd web && CI=1 npm test 2>&1 | tail -5 || true").as_deref(),
            Some("CI=1 npm test")
        );
        assert_eq!(rerun("make test > log 2>&1; echo $?; tail log").as_deref(), Some("make test"));
        assert_eq!(
            rerun("source .venv/bin/activate; pytest -k 'a b'; python repro.py").as_deref(),
            Some(". /repo/.venv/bin/activate && pytest -k 'a b' && python repro.py")
        );
    }

    #[test]
    fn anything_more_than_a_check_is_refused() {
        for line in [
            "npm test && git push", "make test deploy", "npm run build:deploy",
            "rm -rf build && make", "pytest | sh", "pytest $(rm x)", "./deploy.sh",
            "python flash.py", "./test_and_deploy.sh", "sudo make test", "mvn install",
            "API_TOKEN=abc123 pytest", "pytest &", "for i in 1 2; do pytest; done",
            "source deploy.sh && pytest", "docker compose exec app pytest",
        ] {
            assert_eq!(rerun(line), None, "{line}");
        }
    }
}
