//! Decides whether a line is safe to run again outside the agent, and in what form. Only what is
//! known to be a check that writes nothing is.

mod harmless;
mod known;

use serde::{Deserialize, Deserializer, Serialize};

use super::{CommandLine, Joint, Part, Role, parse};
use crate::engine::text::{listed, resolve, safe};

/// A longer command would swell every stored record of its check.
const MAX_LENGTH: usize = 1000;

/// Why a check is not run again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    #[default]
    Unknown,
    Compound,
    Flag,
    Variable,
    Task,
    Script,
    Folder,
    Above,
    Secret,
}

impl Skip {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Unknown => "it is not known to be a check that writes nothing",
            Self::Compound => "its line does more than run a check",
            Self::Flag => "it has an argument that is not known to be harmless",
            Self::Variable => "it sets a variable that is not known to be harmless",
            Self::Task => "its task is not named as a check that writes nothing",
            Self::Script => "its script is not named as a test",
            Self::Folder => "its folder is not known for sure",
            Self::Above => "its folder lies above this project",
            Self::Secret => "it held a secret, or was too long to keep",
        }
    }

    fn unless(self, harmless: bool) -> Result<(), Self> {
        if harmless { Ok(()) } else { Err(self) }
    }
}

/// The line's checks and the setup before them, to be run in the first check's folder. Filters,
/// redirections and `|| true` are gone, so the exit status is the check's own.
pub fn command(line: &CommandLine) -> Result<String, Skip> {
    let is_check = |part: &&Part| matches!(part.run.role, Role::Check | Role::Script);
    let first = line.work().find(is_check).ok_or(Skip::Unknown)?;
    let mut kept = Vec::new();
    let mut started = false;
    for part in &line.parts {
        let typed = part.simple.typed.join(" ");
        match (part.run.role, part.run.program) {
            _ if part.simple.opaque || is_control_flow(&typed) => return Err(Skip::Compound),
            _ if part.filter => {}
            (Role::Look | Role::NoOp | Role::Wait, _) | (Role::Setup, "set") => {}
            (Role::Setup, "cd" | "pushd") if !started => {}
            (Role::Setup, "cd") => {
                Skip::Folder.unless(!typed.contains('$') && part.run.operands().count() == 1)?;
                kept.push(typed);
            }
            (Role::Setup, "source" | ".") => kept.push(activation(part).ok_or(Skip::Compound)?),
            (Role::Setup, "export" | "") => {
                let mut assignments = part.simple.words.iter().filter(|word| *word != "export");
                assignments.try_for_each(|assignment| harmless::variable(assignment))?;
                kept.push(typed);
            }
            (Role::Check | Role::Script, _) => {
                let joint = part.simple.joint;
                Skip::Compound.unless(joint != Joint::Pipe && !(started && joint == Joint::Or))?;
                harmless::judge(part)?;
                started = true;
                kept.push(typed);
            }
            _ => return Err(Skip::Compound),
        }
    }
    let command = kept.join(" && ");
    let intact = |text: &str| text.len() <= MAX_LENGTH && safe(text) == text;
    Skip::Secret.unless(intact(&command) && intact(&first.folder))?;
    Skip::Folder.unless(!first.folder.contains('$'))?;
    Ok(command)
}

/// Reads a stored command, and judges it anew: the release that stored it may have been less
/// strict.
pub fn stored<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let stored = Option::<String>::deserialize(deserializer)?;
    Ok(stored.filter(|text| command(&CommandLine::read(&parse(text), "")).is_ok()))
}

/// A virtual environment is found from the folder in which it was named.
fn activation(part: &Part) -> Option<String> {
    let file = part.run.operands().next().filter(|file| file.ends_with("/activate"))?;
    let file = resolve(&part.folder, file);
    let (home, rest) = file.split_at(if file.starts_with("~/") { 2 } else { 0 });
    Some(format!(". {home}{}", shlex::try_quote(rest).ok()?))
}

fn is_control_flow(typed: &str) -> bool {
    listed(&["if", "while", "until", "for", "case"], typed.split(' ').next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rerun(line: &str) -> Result<String, Skip> {
        command(&CommandLine::read(&parse(line), "/repo"))
    }

    #[test]
    fn what_hides_the_status_is_dropped() {
        for (line, kept) in [
            ("cd web && CI=1 npm test 2>&1 | tail -5 || true", "CI=1 npm test"),
            ("make test > log 2>&1; echo $?; tail log", "make test"),
            (
                "source .venv/bin/activate; pytest -k 'a b'; python repro.py",
                ". /repo/.venv/bin/activate && pytest -k 'a b' && python repro.py",
            ),
            (". ~/env/bin/activate && pytest", ". ~/env/bin/activate && pytest"),
        ] {
            assert_eq!(rerun(line).as_deref(), Ok(kept));
        }
    }

    #[test]
    fn a_known_check_is_kept_as_typed() {
        for line in [
            "pytest -xvs tests/test_deploy.py -k 'format or release' --tb=short",
            "timeout 60 .venv/bin/python -m pytest -n4",
            "uv run --extra dev ruff check --select F .",
            "ruff format --check",
            "black --check -l 100 .",
            "npx prettier --check src",
            "npx tsc --noEmit -p web",
            "NODE_ENV=test npx jest -t 'adds up' --runInBand",
            "pnpm --filter web run test:unit",
            "npm test -- --watchAll=false cart",
            "npm run format:check",
            "node --test cart.test.js",
            "cargo +nightly test -p shop --release -- --nocapture",
            "cargo clippy --all-targets -- -D warnings",
            "cargo fmt --all -- --check",
            "go test -race -count=1 -run 'Total$' ./...",
            "go build ./...",
            "gofmt -l .",
            "make -C api -j8 test lint V=1",
            "./gradlew :app:testDebugUnitTest --tests CartTest",
            "mvn -q clean test -Dtest=CartTest",
            "bundle exec rspec spec/cart_spec.rb",
            "python manage.py test shop.cart --keepdb",
            "tox -e py312,lint",
            "export RAILS_ENV=test && rake test",
            "bash -x scripts/run_tests.sh unit",
            "./build/test_cart",
        ] {
            assert_eq!(rerun(line).as_deref(), Ok(line));
        }
    }

    #[track_caller]
    fn assert_skipped(reason: Skip, lines: &[&str]) {
        for line in lines {
            assert_eq!(rerun(line), Err(reason), "{line}");
        }
    }

    #[test]
    fn anything_more_than_a_check_is_refused() {
        assert_skipped(
            Skip::Compound,
            &[
                "npm test && git push", "rm -rf build && make", "pytest | sh", "pytest $(rm x)",
                "sudo make test", "pytest &", "for i in 1 2; do pytest; done", "pytest $FLAGS",
                "source deploy.sh && pytest", "ls | xargs pytest", "uv run --isolated pytest",
            ],
        );
        assert_skipped(
            Skip::Task,
            &[
                "make test deploy", "npm run build:deploy", "mvn install", "make wipe-all", "make",
                "npm run build", "npm run test:update", "npm run test:watch", "make test-db-reset",
                "tox -e release", "just lint-format", "npm test -- update",
                "./gradlew :app:publishTest",
            ],
        );
        assert_skipped(
            Skip::Script,
            &[
                "./deploy.sh", "python flash.py", "./test_and_deploy.sh", "bash deploy.sh test",
                "sh wipe_test_db.sh", "./nuke_test.sh", "cargo run", "python test_reset_db.py",
                "bash test-env-teardown.sh",
            ],
        );
    }

    #[test]
    fn a_check_that_may_write_is_refused() {
        assert_skipped(
            Skip::Flag,
            &[
                "npm test -- -u", "go test ./... -update", "pytest --basetemp=src", "go test -c",
                "pytest --junitxml=out.xml", "eslint -o report.txt .", "ruff check --add-noqa",
                "mypy --install-types", "sh test.sh --bless", "sh test.sh staging", "make -t test",
                "node --test --test-update-snapshots", "cargo test -- --ignored",
                "dotnet build -o src",
            ],
        );
        assert_skipped(
            Skip::Variable,
            &[
                "API_TOKEN=abc123 pytest",
                "make test ENV=production",
                "INSTA_UPDATE=always cargo test",
                "export RAILS_ENV=production && make test",
                "DB=main; make test",
                "env BLESS=1 pytest",
            ],
        );
        assert_skipped(
            Skip::Unknown,
            &[
                "docker compose exec app pytest", "tsc", "gcc a.c", "go build",
                "playwright install", "ruff clean", "vitest init", "tox", "ninja install",
                "jest -u", "rubocop -A", "prettier -w src", "rsync -a -l --delete a b",
            ],
        );
        assert_skipped(Skip::Folder, &["cd $APP && pytest", "cd - && pytest"]);
        assert_skipped(Skip::Secret, &["pytest -k password=hunter2hunter2"]);
    }
}
