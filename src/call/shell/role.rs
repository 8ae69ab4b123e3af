//! What one simple command is for.

use super::parse::Simple;
use super::programs::*;
use crate::call::failure::is_runner;
use crate::text::{file_name, listed};

/// A remote command starts within this many arguments.
const MAX_REMOTE_ARGS: usize = 12;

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
    pub fn of(simple: &'a Simple<'_>) -> Self {
        let (path, args) = match unwrap(&simple.words) {
            [path, args @ ..] => (path.as_str(), args),
            [] => ("", &[][..]),
        };
        let mut invocation = Self { program: program_name(path), args, role: Role::Unknown };
        invocation.role = invocation.find_role(path);
        // `python -m shop.cli` runs a module as others run a file.
        if invocation.role == Role::Unknown
            && path.contains('.')
            && simple.words.iter().any(|word| word == "-m")
        {
            invocation.role = Role::Script;
        }
        if !simple.writes.is_empty()
            && matches!(invocation.role, Role::NoOp | Role::Look | Role::Setup)
        {
            invocation.role = Role::Change;
        }
        invocation
    }

    /// The arguments that are not flags or flags' values.
    pub fn operands(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let (args, has_subcommands) = (
            self.args,
            self.program == "git"
                || listed(SUBCOMMAND_TOOLS, self.program)
                || listed(TASK_RUNNERS, self.program),
        );
        let mut subcommand_seen = false;
        let passes_tasks = listed(TASK_RUNNERS, self.program);
        args.iter().enumerate().filter_map(move |(at, arg)| {
            let is_value = has_subcommands
                && (passes_tasks || !subcommand_seen)
                && at > 0
                && listed(VALUE_FLAGS, &args[at - 1]);
            let is_operand = !arg.starts_with('-') && !is_value;
            subcommand_seen |= is_operand;
            is_operand.then_some(arg.as_str())
        })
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
        listed(&["sed", "gsed", "perl", "yq"], self.program)
            && (self.has_letter('i') || self.args.iter().any(|arg| arg.starts_with("--in-place")))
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

    fn find_role(&self, path: &str) -> Role {
        let is = |list| listed(list, self.program);
        match self.program {
            "" => Role::Setup,
            "git" => self.git_role(),
            "tee" if self.operands().any(|file| !file.starts_with("/dev/")) => Role::Change,
            "find" if self.has_flag(&["-delete", "rm", "-i"]) => Role::Change,
            "curl" | "wget" => Role::Unknown,
            _ if self.runs_remote_check() => Role::Check,
            _ if self.edits_in_place() => Role::Change,
            _ if is(NO_OPS) => Role::NoOp,
            _ if is(SETUP) => Role::Setup,
            _ if is(WAITS) => Role::Wait,
            _ if is(LOOKS) && !path.starts_with('.') && !path.starts_with("bin/") => Role::Look,
            _ if self.args.len() == 1 && self.has_flag(&["--version", "-version", "--help"]) => {
                Role::Look
            }
            _ if is(OTHER_CHANGES)
                && self.has_flag(&["--check", "-l", "-d"])
                && !self.has_flag(&["-w"])
                && !listed(&["tar", "unzip", "patch"], self.program) =>
            {
                Role::Check
            }
            _ if is(FILE_WRITERS) || is(OTHER_CHANGES) => Role::Change,
            _ if is_runner(self.program)
                && self.has_flag(FIX_FLAGS)
                && !self.has_flag(&["--check"]) =>
            {
                Role::Change
            }
            _ if is_runner(self.program) => Role::Check,
            _ if is(TASK_RUNNERS) => self.task_role(),
            _ if is(SUBCOMMAND_TOOLS) => self.subcommand_role(),
            _ if is(INTERPRETERS) => self.interpreter_role(),
            _ if path.contains(['/', '\\']) && !path.starts_with("/usr/") => Role::Script,
            _ => Role::Unknown,
        }
    }

    /// `docker compose exec app pytest`.
    fn runs_remote_check(&self) -> bool {
        let runs = listed(REMOTE_RUNNERS, self.program)
            && (self.program == "ssh" || self.has_flag(&["exec", "run"]));
        runs && (1..self.args.len().min(MAX_REMOTE_ARGS)).any(|at| {
            let words = unwrap(&self.args[at..]);
            let Some((path, args)) =
                words.split_first().filter(|(path, _)| !listed(REMOTE_RUNNERS, program_name(path)))
            else {
                return false;
            };
            Self { program: program_name(path), args, role: Role::Unknown }.find_role(path)
                == Role::Check
        })
    }

    fn git_role(&self) -> Role {
        let mut operands = self.operands();
        let (subcommand, operand) = (operands.next().unwrap_or("status"), operands.next());
        if listed(GIT_LOOKS, subcommand)
            || (listed(GIT_LISTS, subcommand) && operand.is_none())
            || matches!(operand, Some("list" | "show"))
        {
            Role::Look
        } else if listed(GIT_RECORDS, subcommand) {
            Role::Unknown
        } else {
            Role::Change
        }
    }

    fn task_role(&self) -> Role {
        let tasks: Vec<&str> = self
            .operands()
            .filter(|task| !listed(&["run", "run-script"], task) && !task.contains('='))
            .collect();
        // npm and its kin take one task and hand it the rest.
        let own = if listed(&["npm", "pnpm", "yarn", "bun", "composer"], self.program) {
            &tasks[..tasks.len().min(1)]
        } else {
            &tasks[..]
        };
        let names =
            |list: &[&str]| own.iter().any(|task| task_words(task).any(|word| listed(list, &word)));
        if own.is_empty() {
            if listed(BUILDS_BY_DEFAULT, self.program) { Role::Check } else { Role::Unknown }
        } else if listed(JVM_BUILDS, self.program)
            && (names(CHECK_WORDS) || names(&["install", "package"]))
        {
            Role::Check
        } else if own[0].contains('.') {
            Role::Script
        } else if own == ["ci"] && self.program == "npm" && !self.has_flag(&["run"])
            || names(&["fix"])
            || self.has_flag(FIX_FLAGS) && !names(&["check"])
        {
            Role::Change
        } else if names(CHECK_WORDS) {
            Role::Check
        } else if names(CHANGE_WORDS) {
            Role::Change
        } else if names(LOOK_WORDS) {
            Role::Look
        } else {
            Role::Unknown
        }
    }

    fn subcommand_role(&self) -> Role {
        let mut operands = self.operands().filter(|operand| !operand.starts_with('+'));
        let (first, second) =
            (operands.next().unwrap_or_default(), operands.next().unwrap_or_default());
        let toolchain = listed(TOOLCHAINS, self.program);
        if toolchain
            && !self.has_flag(&["--fix"])
            && (listed(CHECK_WORDS, first) || self.has_flag(&["--check", "--build"]))
        {
            Role::Check
        } else if toolchain && first == "run" {
            Role::Script
        } else if listed(LOOK_WORDS, first)
            || (!toolchain
                && (listed(LOOK_WORDS, second)
                    || first == "get"
                    || second.starts_with("describe-")))
            || (self.program == "gh"
                && first == "api"
                && !self.has_flag(&["-X", "--method", "-f", "-F", "--field", "--input"]))
        {
            Role::Look
        } else if listed(CHANGE_WORDS, first) || first == "pip" || self.has_flag(&["--fix"]) {
            Role::Change
        } else {
            Role::Unknown
        }
    }

    fn interpreter_role(&self) -> Role {
        let inline =
            self.args.iter().take_while(|arg| arg.starts_with('-')).any(|arg| {
                listed(&["-c", "-lc", "-e", "-p", "-r", "--eval", "-Command", "-"], arg)
            });
        match self.operands().next() {
            _ if self.has_flag(&["--test"]) => Role::Check,
            Some(_) if !inline => {
                // Projects' own test runners: `manage.py test`, `tests/runtests.py`, `bin/test`.
                let runner = listed(&["runtests.py", "test"], self.script())
                    || self.operands().nth(1) == Some("test");
                if runner { Role::Check } else { Role::Script }
            }
            _ => Role::Snippet,
        }
    }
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

fn program_name(path: &str) -> &str {
    let name = file_name(path);
    let name = [".exe", ".cmd", ".bat"]
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(name);
    if name.starts_with("python") { "python" } else { name }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
    })
}

fn unwrap(mut words: &[String]) -> &[String] {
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

#[cfg(test)]
mod tests {
    use super::super::parse::parse;
    use super::*;

    #[test]
    fn commands_have_their_roles() {
        for (role, lines) in [
            (
                Role::Check,
                "pytest -q;CI=1 timeout 60 python3 -m pytest;cargo +nightly clippy;npm run test:unit;make;./gradlew assembleDebug;uv run ruff check;cargo fmt --check;mvn clean install;python manage.py test;npx tsc;docker compose exec -T app npm test",
            ),
            (
                Role::Change,
                "sed -i s/a/b/ x;echo a > x;pip install x;npm ci;git -C x checkout y;ruff check --fix;cargo fmt;npm run lint:fix;sudo apt-get install -y x;git stash",
            ),
            (
                Role::Look,
                "sed -n 1p x;git log;git branch -a;gh run view 1;kubectl -n x get pods;docker compose logs;ls >/dev/null;node --version;git stash list",
            ),
            (Role::Script, "python repro.py;./run.sh;cargo run;node x.js -e"),
            (Role::Snippet, "python -c 'print(1)';node -e 1"),
            (Role::Unknown, "npm run deploy;curl x;git push;docker build ."),
        ] {
            for line in lines.split(';') {
                assert_eq!(Invocation::of(&parse(line)[0]).role, role, "{line}");
            }
        }
    }
}
