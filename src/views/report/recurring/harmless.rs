//! The fixes that are known to be harmless. No other is advised, so what is missing here costs a
//! line and nothing worse.

use super::fix::{
    FailedCall, Fix, FixShape, PACKAGE_MANAGERS, are_package_managers, is_respelt, is_same_program,
    names,
};
use crate::engine::call::shell::Role;
use crate::engine::call::{Command, FailureKind};
use crate::engine::text::{listed, opens_with};

/// They run a program in the project's own environment.
const RUNNERS: &[&str] = &[
    "uv run", "poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pixi run",
    "bundle exec", "npx", "bunx", "npm exec", "pnpm", "pnpm exec", "yarn", "bun run",
    "mise exec --", "python -m", "python3 -m", "uv run python -m", "poetry run python -m",
    ".venv/bin/python -m", "venv/bin/python -m", "PYTHONPATH=.", "PYTHONPATH=src", "bash", "sh",
    "node", "python", "python3",
];
/// They only shape what is printed, or keep a tool from waiting for a person.
const FLAGS: &[&str] = &[
    "--name-only", "--name-status", "--stat", "--json", "--oneline", "--no-pager", "--no-color",
    "--verbose", "--run", "--runInBand", "--watchAll=false", "--noEmit",
];
/// Without one of these, a command only does less.
const ACTING_FLAGS: &[&str] = &["--fix", "--write", "--apply", "--force", "--yes", "--verbose"];
/// They fetch or make what the project itself declares.
const PREPARATIONS: &[&str] = &[
    "npm ci", "npm install", "npm i", "pnpm install", "pnpm i", "yarn", "yarn install",
    "bun install", "uv sync", "poetry install", "pipenv install", "pdm install", "bundle install",
    "composer install", "go mod download", "dotnet restore", "mix deps.get",
    "git submodule update --init", "git fetch", "npx prisma generate", "pnpm prisma generate",
    "npx playwright install", "npm run build", "pnpm build", "pnpm run build", "yarn build",
    "bun run build", "make", "make build", "cargo build", "dotnet build",
    "source .venv/bin/activate", ". .venv/bin/activate", "source venv/bin/activate",
    ". venv/bin/activate", "nvm use",
];
const PREPARATION_FLAGS: &[&str] = &[
    "--frozen-lockfile", "--immutable", "--frozen", "--locked", "--silent", "--quiet", "-q",
    "--recursive", "--tags", "--all-extras", "--dev", "--release",
];
/// Flags that choose a part of what the project declares: a package, or a set of dependencies.
const PART_FLAGS: &[&str] = &["--filter", "-F", "--workspace", "-w", "-p", "--extra", "--group"];
/// Where a program is installed for good, as opposed to a folder that one session made.
const PROGRAM_FOLDERS: &[&str] =
    &["/usr/", "/bin/", "/opt/", "/snap/", "/home/", "/Users/", "/root/"];
const PIP_INSTALLS: &[&str] = &[
    "pip install ", "pip3 install ", "python -m pip install ", "python3 -m pip install ",
    "uv pip install ",
];
const SERVICE_STARTS: &[&str] = &["docker compose up -d", "docker-compose up -d"];

pub fn is_harmless(fix: &Fix, failure: &FailedCall) -> bool {
    use FailureKind::*;
    // Whatever gets past a refusal gets round a safeguard.
    if matches!(failure.kind, Forbidden | Blocked | Prompt | Credential | Ignored) {
        return false;
    }
    match (fix.shape, &fix.old[..], &fix.new[..]) {
        (FixShape::Quotes, ..) => true,
        // A path of its own may be a way round an alias or a shim.
        (FixShape::Spelling, _, [new])
            if fix.at == failure.command.name_index() && new.starts_with('/') =>
        {
            failure.kind == NoProgram && opens_with(new, PROGRAM_FOLDERS) && !is_in_worktree(new)
        }
        // Another argument of a command that changes things is another thing to change.
        (FixShape::Spelling, ..) => {
            fix.at < fix.command.head().len() || fix.command.role != Some(Role::Change)
        }
        // Another manager's install may only be more lenient, unless the project asks for that one.
        (FixShape::Program, [old], [new]) => {
            let is_asked_for = names(failure, new) || failure.error.contains("workspace:");
            are_package_managers(old, new)
                && (failure.kind == NoProgram || is_asked_for || fix.command.runs_code())
        }
        (FixShape::Program, ..) => false,
        (FixShape::Runner, [old], [runner @ .., program]) if is_same_program(old, program) => {
            is_runner(runner)
        }
        (FixShape::Runner, old, new) => (old.is_empty() || is_runner(old)) && is_runner(new),
        // Only a wrapper that cannot run the command at all protects nothing.
        (FixShape::Unwrapped, [_], _) => matches!(failure.kind, Usage | NoProgram),
        (FixShape::Unwrapped, ..) => failure.kind == NoProgram,
        (FixShape::Flag, old, new) => is_harmless_flag(old, new, &fix.command, failure),
        (FixShape::Folder, ..) => match fix.command.role {
            Some(Role::Check | Role::Script) => true,
            // Only in that folder are the paths there that it was to read or to stage.
            role if role == Some(Role::Look) || fix.command.head() == ["git", "add"] => {
                failure.kind == NoPath
            }
            // Only there is the manifest that it goes by.
            _ => {
                let runs_script = listed(PACKAGE_MANAGERS, &fix.command.program)
                    && fix.command.head().iter().any(|word| word == "run");
                runs_script || is_preparation(&fix.command.words)
            }
        },
        // After a fetch, a push with a lease overwrites what others have pushed.
        (FixShape::First, _, words) => {
            is_preparation(words) && !failure.command.subcommands.iter().any(|verb| verb == "push")
        }
    }
}

pub fn is_in_worktree(path: &str) -> bool {
    path.split('/').any(|name| name.trim_start_matches('.') == "worktrees")
}

fn is_runner(words: &[String]) -> bool {
    // Elsewhere such a flag may fetch any package: `npx -p`.
    let runner = if words.first().is_some_and(|it| it == "uv") {
        without_choices(words)
    } else {
        words.join(" ")
    };
    listed(RUNNERS, &runner)
}

fn is_harmless_flag(
    old: &[String],
    new: &[String],
    passed: &Command,
    failure: &FailedCall,
) -> bool {
    let looks = passed.role == Some(Role::Look);
    // A look at another machine may take a flag that skips a certificate or changes the user.
    let looks_here = looks && (passed.subcommands.is_empty() || passed.program == "git");
    // Any other flag may hold a command back, as `--dry-run` does.
    let can_go = |flag: &String| {
        let is_unknown_to_a_check =
            passed.role == Some(Role::Check) && failure.kind == FailureKind::Usage;
        looks || is_unknown_to_a_check || listed(ACTING_FLAGS, flag)
    };
    let can_come = new.iter().all(|flag| listed(FLAGS, flag)) || (looks_here && !old.is_empty());
    can_come && (is_respelt(old, new) || old.iter().filter(|it| it.starts_with('-')).all(can_go))
}

pub fn is_preparation(words: &[String]) -> bool {
    let command = without_choices(words);
    if let Some(what) = PIP_INSTALLS.iter().find_map(|install| command.strip_prefix(install)) {
        return match what.replace(['"', '\''], "").split(' ').collect::<Vec<_>>()[..] {
            ["-r", list] => list.starts_with("requirements"),
            // `.[dev]` is the project with more of what it declares.
            ["-e", project] => project == "." || project.starts_with(".["),
            _ => false,
        };
    }
    let services = SERVICE_STARTS.iter().find_map(|start| command.strip_prefix(start));
    listed(PREPARATIONS, &command) || services.is_some_and(|names| !names.contains(" -"))
}

/// The command without the flags that only say which part to prepare, and how strictly.
fn without_choices(words: &[String]) -> String {
    let mut kept = Vec::new();
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if listed(PART_FLAGS, word) {
            words.next();
        } else if !listed(PREPARATION_FLAGS, word) {
            kept.push(word);
        }
    }
    kept.join(" ")
}
