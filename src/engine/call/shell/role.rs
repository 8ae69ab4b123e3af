//! What one simple command is for.

use super::invocation::{Invocation, Role, is_named, program_name, program_of, task_words, unwrap};
use super::parse::Simple;
use super::programs::*;
use super::side_effects::looks_and_writes;
use crate::engine::call::failure::is_runner;
use crate::engine::text::listed;

/// A remote command starts within this many arguments.
const MAX_REMOTE_ARGS: usize = 12;

impl<'a> Invocation<'a> {
    pub fn of(simple: &'a Simple<'_>) -> Self {
        let mut invocation = Self::of_words(&simple.words);
        if !simple.writes.is_empty()
            && matches!(invocation.role, Role::NoOp | Role::Look | Role::Setup)
        {
            invocation.role = Role::Change;
        }
        invocation
    }

    fn of_words(words: &'a [String]) -> Self {
        let (path, args) = match unwrap(words) {
            [path, args @ ..] => (path.as_str(), args),
            [] => ("", &[][..]),
        };
        let mut invocation = Self { program: program_name(path), args, role: Role::Unknown };
        invocation.role = invocation.find_role(path);
        // `python -m shop.cli` runs a module as others run a file.
        if invocation.role == Role::Unknown
            && path.contains('.')
            && words.iter().any(|word| word == "-m")
        {
            invocation.role = Role::Script;
        }
        invocation
    }

    /// Whether it is a check that also makes what a later call may run.
    pub fn builds(&self) -> bool {
        let builds_by_task = || {
            let tasks = self.tasks();
            tasks.is_empty() || tasks.iter().any(|task| is_named(task, BUILD_WORDS))
        };
        self.role == Role::Check
            && match self.program {
                program if listed(TASK_RUNNERS, program) => builds_by_task(),
                program if listed(COMPILERS, program) => !self.has_flag(&["--noEmit"]),
                program => {
                    listed(TOOLCHAINS, program) && self.has_flag(&["build", "--build", "compile"])
                }
            }
    }

    /// Whether it stays until something happens elsewhere: `tail -f`, `kubectl wait`.
    pub fn follows(&self) -> bool {
        let prints_log = listed(&["tail", "journalctl"], self.program) || self.has_flag(&["logs"]);
        match self.role {
            Role::Look | Role::Unknown if listed(SUBCOMMAND_TOOLS, self.program) || prints_log => {
                self.has_flag(&["watch", "--watch", "wait", "--follow"])
                    || (prints_log && self.has_flag(&["-f", "-F"]))
            }
            Role::Script | Role::Unknown => {
                is_named(self.script(), &["wait", "poll", "inotifywait"])
            }
            _ => false,
        }
    }

    fn find_role(&self, path: &str) -> Role {
        let is = |list: &[&str]| listed(list, self.program);
        match self.program {
            "" => Role::Setup,
            _ if looks_and_writes(self) && !self.edits_in_place() => Role::Unknown,
            "git" => self.git_role(),
            "tee" if self.operands().any(|file| !file.starts_with("/dev/")) => Role::Change,
            "find" | "fd" => self.search_role(),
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
            _ if is(FORMATTERS) => self.formatter_role(),
            _ if is(OTHER_CHANGES) && self.only_lists() => Role::Look,
            _ if is(FILE_WRITERS) || is(OTHER_CHANGES) || listed(CMDLETS, self.program) => {
                Role::Change
            }
            _ if is_runner(self.program) && self.rewrites() => Role::Change,
            _ if is_runner(self.program) => Role::Check,
            _ if is(TASK_RUNNERS) => self.task_role(),
            _ if is(SUBCOMMAND_TOOLS) => self.subcommand_role(),
            _ if is(INTERPRETERS) => self.interpreter_role(),
            _ if path.contains(['/', '\\']) && !path.starts_with("/usr/") => Role::Script,
            _ => Role::Unknown,
        }
    }

    /// `find` only looks, unless it deletes what it finds or runs another command on it.
    fn search_role(&self) -> Role {
        let flags: &[&str] = match self.program {
            "find" => &["-exec", "-execdir", "-ok"],
            _ => &["-x", "-X", "--exec", "--exec-batch"],
        };
        let commands = self.args.split(|arg| listed(flags, arg)).skip(1);
        let mut roles = commands.map(|words| Invocation::of_words(words).role);
        match roles.find(|role| !matches!(role, Role::Look | Role::NoOp)) {
            _ if self.has_flag(&["-delete"]) => Role::Change,
            Some(Role::Change) => Role::Change,
            Some(_) => Role::Unknown,
            None => Role::Look,
        }
    }

    fn formatter_role(&self) -> Role {
        let reports = self.has_flag(REPORT_FLAGS)
            || (self.program.starts_with("go") && self.has_flag(&["-l", "-d"]));
        if reports && !self.has_flag(&["-w", "-i"]) { Role::Check } else { Role::Change }
    }

    /// Whether a program that mostly changes things is asked for its one way of looking.
    fn only_lists(&self) -> bool {
        match self.program {
            "tar" => self.args.first().is_some_and(|mode| {
                mode == "--list" || (!mode.starts_with("--") && mode.contains('t'))
            }),
            "unzip" => self.has_flag(&["-l", "-p"]),
            "kill" => self.has_flag(&["-0"]),
            "mount" => self.args.is_empty(),
            "systemctl" | "service" => {
                self.has_flag(&["status", "is-active", "list-units", "show"])
            }
            _ => false,
        }
    }

    /// Whether a checker is asked to rewrite files, which `pytest -k format` is not.
    fn rewrites(&self) -> bool {
        let asked = match self.program {
            "ruff" | "biome" | "golangci-lint" => {
                self.args.first().is_some_and(|verb| listed(&["format", "fmt"], verb))
            }
            "prettier" => self.has_flag(&["-w"]),
            "rubocop" => self.has_flag(&["-a", "-A", "-x"]),
            "jest" | "vitest" | "playwright" | "ava" => self.has_flag(&["-u", "--update"]),
            _ => false,
        };
        (asked || self.has_flag(FIX_FLAGS)) && !self.has_flag(REPORT_FLAGS)
    }

    /// `docker compose exec app pytest`.
    fn runs_remote_check(&self) -> bool {
        let runs = listed(REMOTE_RUNNERS, self.program)
            && (self.program == "ssh" || self.has_flag(&["exec", "run"]));
        let is_check = |words| {
            !listed(REMOTE_RUNNERS, program_of(words))
                && Invocation::of_words(words).role == Role::Check
        };
        runs && (1..self.args.len().min(MAX_REMOTE_ARGS)).any(|at| is_check(&self.args[at..]))
    }

    fn git_role(&self) -> Role {
        let operands: Vec<&str> = self.operands().take(3).collect();
        let looks = match operands[..] {
            [] => true,
            [subcommand, ..] if listed(GIT_LOOKS, subcommand) => true,
            ["config"] | ["config", _] => !self.has_flag(&["--unset", "--unset-all"]),
            [subcommand] => listed(GIT_LISTS, subcommand),
            ["branch" | "tag", ..] => self.has_flag(GIT_LIST_FLAGS),
            [
                "stash" | "worktree" | "remote" | "submodule" | "notes" | "bisect" | "config",
                verb,
                ..,
            ] => listed(&["list", "show", "status", "log", "get", "get-url"], verb),
            _ => false,
        };
        if looks {
            Role::Look
        } else if listed(GIT_RECORDS, operands[0]) {
            Role::Unknown
        } else {
            Role::Change
        }
    }

    fn task_role(&self) -> Role {
        let tasks = self.tasks();
        let names = |list: &[&str]| tasks.iter().any(|task| is_named(task, list));
        let Some(first) = tasks.first() else {
            return if listed(BUILDS_BY_DEFAULT, self.program) {
                Role::Check
            } else {
                Role::Unknown
            };
        };
        // `format:all` formats, but `test:format` tests.
        let formats =
            task_words(first).next().is_some_and(|word| word == "format" || word == "fmt");
        if listed(JVM_BUILDS, self.program)
            && (names(CHECK_WORDS) || names(&["install", "package"]))
        {
            Role::Check
        } else if first.contains('.') {
            Role::Script
        } else if (self.program == "npm" && *first == "ci" && !self.has_flag(&["run"]))
            || names(&["fix"])
            || ((formats || self.has_flag(FIX_FLAGS)) && !names(&["check"]))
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

    /// `gh api` sends what its fields hold, unless it is told to GET or they are a GraphQL query.
    fn is_api_look(&self) -> bool {
        let sends = self.has_flag(&["-X", "--method", "-f", "-F", "--field", "--input"]);
        let queries =
            self.has_flag(&["graphql"]) && !self.args.iter().any(|arg| arg.contains("mutation"));
        !sends || queries || self.has_flag(&["GET"])
    }

    fn subcommand_role(&self) -> Role {
        let mut operands = self.operands().filter(|operand| !operand.starts_with('+'));
        let first = operands.next().unwrap_or_default();
        let second = operands.next().unwrap_or_default();
        let toolchain = listed(TOOLCHAINS, self.program);
        let checks = match self.program {
            "terraform" | "tofu" => {
                listed(&["validate", "test"], first) || self.has_flag(&["-check"])
            }
            _ => {
                toolchain && (listed(CHECK_WORDS, first) || self.has_flag(&["--check", "--build"]))
            }
        };
        if checks && !self.has_flag(&["--fix"]) {
            Role::Check
        } else if toolchain && first == "run" {
            Role::Script
        } else if listed(LOOK_WORDS, first)
            || (!toolchain
                && (listed(LOOK_WORDS, second)
                    || first == "get"
                    || second.starts_with("describe-")))
            || (self.program == "gh" && first == "api" && self.is_api_look())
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
                    || (listed(PROJECT_COMMANDS, self.script())
                        && self.operands().nth(1) == Some("test"));
                if runner { Role::Check } else { Role::Script }
            }
            _ => Role::Snippet,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::parse::parse;
    use super::*;

    #[track_caller]
    fn assert_role(role: Role, lines: &[&str]) {
        for line in lines {
            assert_eq!(Invocation::of(&parse(line)[0]).role, role, "{line}");
        }
    }

    #[test]
    fn a_check_is_a_check_whatever_it_selects() {
        assert_role(
            Role::Check,
            &[
                "pytest -q", "CI=1 timeout 60 python3 -m pytest", "cargo +nightly clippy",
                "npm run test:unit", "make", "./gradlew assembleDebug", "uv run ruff check",
                "cargo fmt --check", "mvn clean install", "python manage.py test", "npx tsc",
                "docker compose exec -T app npm test", "pytest -k format", "npm test -- -t format",
                "npm run test:format", "npm run format:check", "ruff format --diff", "gofmt -l .",
                "conda run -n lab pytest", "terraform validate", "tofu fmt -check",
                "ssh box docker exec app pytest",
            ],
        );
    }

    #[test]
    fn a_look_is_a_look_whatever_its_flags() {
        assert_role(
            Role::Look,
            &[
                "sed -n 1p x", "git log", "git branch -a", "gh run view 1",
                "kubectl -n x get pods", "docker compose logs", "ls >/dev/null", "node --version",
                "git stash list", "find . -exec grep -i total {} +", "find . -name rm",
                "fd -e py -x wc -l", "git branch --contains abc", "git config user.name",
                "git remote get-url origin", "tar -tzf a.tgz", "unzip -l a.zip",
                "systemctl status db", "kill -0 7", "env", "gh api -X GET search/issues -f q=x",
                "gh api graphql -f query='{ viewer }'",
            ],
        );
    }

    #[test]
    fn what_writes_is_a_change() {
        assert_role(
            Role::Change,
            &[
                "sed -i s/a/b/ x", "echo a > x", "pip install x", "npm ci", "git -C x checkout y",
                "ruff check --fix", "cargo fmt", "npm run lint:fix", "sudo apt-get install -y x",
                "git stash", "find . -exec sed -i s/a/b/ {} +", "find . -delete", "ruff format",
                "black -l 100 .", "rsync -l a b", "prettier -w src", "jest -u",
                "npm run format:all", "git checkout list", "git config user.name me",
                "command rm x", "perl -pi -e s/a/b/ x",
            ],
        );
    }

    #[test]
    fn other_commands_have_their_roles() {
        assert_role(
            Role::Script,
            &[
                "python repro.py", "./run.sh", "cargo run", "node x.js -e", "perl -Ilib t/a.t",
                "bash deploy.sh test",
            ],
        );
        assert_role(Role::Snippet, &["python -c 'print(1)'", "node -e 1"]);
        assert_role(Role::Unknown, &["npm run deploy", "curl x", "git push", "docker build ."]);
        assert_role(
            Role::Unknown,
            &["sort -o a a", "awk '{print > \"b\"}' a", "go env -w A=1", "docker restart logs"],
        );
    }

    #[test]
    fn a_build_is_told_from_a_test() {
        let builds = |line: &&str| Invocation::of(&parse(line)[0]).builds();
        assert!(
            ["make", "cargo build", "npm run build", "cc a.c", "cmake --build ."]
                .iter()
                .all(builds)
        );
        assert!(!["make test", "cargo test", "tsc --noEmit", "pytest"].iter().any(builds));
    }
}
