//! Decides whether a line is safe to run again outside the agent, and in what form. Only what is
//! known to be a check that writes nothing is.

mod harmless;
mod known;
pub mod paths;

use crate::engine::call::shell::{CommandLine, Role, parse};
use crate::engine::call::{Check, Rerun, Skip};

/// The form in which the check may be run again, or why it may not.
pub fn approved(check: &Check) -> Result<&str, Skip> {
    let command = check.rerun.as_ref().ok_or(check.skip.unwrap_or_default())?.unapproved();
    let simples = parse(command);
    let line = CommandLine::read(&simples, "");
    // The command was read from the store, where another release or program may have put it.
    Rerun::of(&line)?;
    for part in &line.parts {
        match (part.run.role, part.run.program) {
            (Role::Setup, "export" | "") => {
                let mut assignments = part.simple.words.iter().filter(|word| *word != "export");
                assignments.try_for_each(|assignment| harmless::variable(assignment))?;
            }
            (Role::Check | Role::Script, _) => harmless::judge(part)?,
            _ => {}
        }
    }
    Ok(command)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rerun(line: &str) -> Result<String, Skip> {
        let check = Check::of(&CommandLine::read(&parse(line), "/repo")).ok_or(Skip::Unknown)?;
        approved(&check).map(str::to_owned)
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
            "cargo nextest run -p shop",
            "ruff check --config ruff.toml .",
            "python test_prefix.py",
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
                "bash test-env-teardown.sh", "python lint_autofix.py",
                "python check_regenerate.py",
            ],
        );
    }

    #[test]
    fn a_check_that_may_write_is_refused() {
        assert_skipped(
            Skip::Flag,
            &[
                "npm test -- -u",
                "go test ./... -update",
                "pytest --basetemp=src",
                "go test -c",
                "pytest --junitxml=out.xml",
                "eslint -o report.txt .",
                "ruff check --add-noqa",
                "mypy --install-types",
                "sh test.sh --bless",
                "sh test.sh staging",
                "make -t test",
                "node --test --test-update-snapshots",
                "cargo test -- --ignored",
                "dotnet build -o src",
                "ruff check --config fix=true .",
                "tsc --noEmit false",
                "tsc --noEmit --noEmit=false",
                "npx jest --config '{\"updateSnapshot\":true}'",
                "cargo test --config=build.rustc=x",
            ],
        );
        assert_skipped(
            Skip::Variable,
            &[
                "API_URL=x pytest",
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
                "playwright install", "cargo nextest self update", "ruff clean", "vitest init",
                "tox", "ninja install", "jest -u", "rubocop -A", "prettier -w src",
                "rsync -a -l --delete a b",
            ],
        );
        assert_skipped(Skip::Folder, &["cd $APP && pytest", "cd - && pytest"]);
        assert_skipped(Skip::Secret, &["pytest -k password=hunter2hunter2"]);
    }
}
