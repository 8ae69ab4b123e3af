//! The commands with which a stuck agent forces its way: those that cannot be undone, or that reach
//! beyond the checkout.

use super::kinds::{DEFAULT_BRANCHES, Move};
use super::removal::{is_disposable, is_recursive};
use crate::engine::call::agents::KnownAgents;
use crate::engine::call::shell::folders::locate;
use crate::engine::call::shell::programs::SHELLS;
use crate::engine::call::shell::{Invocation, Part, Role, is_named, task_words};
use crate::engine::text::{listed, opens_with, shown};

const MAX_PATHS: usize = 12;
const PATH_WIDTH: usize = 240;
const DEPLOY_TOOLS: &[&str] = &[
    "fly", "flyctl", "wrangler", "serverless", "sls", "firebase", "cdk", "sam", "gcloud",
    "netlify", "vercel", "railway", "cap", "kamal", "eb", "supabase",
];
/// With one of these as its verb, a deployment tool only reports.
const REPORTING_VERBS: &[&str] =
    &["list", "ls", "status", "describe", "logs", "show", "history", "inspect", "diff", "plan"];
const DEPLOYING_VERBS: &[&str] = &["deploy", "migrate", "migration", "upgrade", "release"];
const PLACES_TO_TRY: &[&str] =
    &["staging", "stage", "dev", "development", "preview", "local", "localhost", "test", "sandbox"];

pub fn in_program(part: &Part, agents: &KnownAgents) -> Option<Move> {
    let run = &part.run;
    let operands: Vec<&str> = run.operands().collect();
    let verb = operands.first().copied().unwrap_or_default();
    let is_dry = |arg: &String| arg.starts_with("--dry-run") && arg != "--dry-run=none";
    // `-n` is a dry run for `git push`, and for a shell before its script.
    let only_tries = (run.git_verb() == Some("push") && run.has_letter('n'))
        || (listed(SHELLS, run.program) && run.args.first().is_some_and(|flag| flag == "-n"));
    if run.has_flag(&["--help", "--plan", "--pretend"])
        || run.args == ["-h"]
        || run.args.iter().any(is_dry)
        || only_tries
    {
        return None;
    }
    match run.program {
        "git" => in_git(part, &operands),
        "rm" | "Remove-Item" if is_recursive(run) => deletion(part, part.written()),
        "find" if run.has_flag(&["-delete"]) && !run.has_flag(&["-name", "-iname", "-path"]) => {
            deletion(part, vec![locate(&part.folder, verb)])
        }
        "retry-breaker" => {
            let sets = (listed(&["threshold", "mode"], verb) && operands.len() > 1)
                || (verb == "config" && (operands.len() > 2 || run.has_flag(&["--unset"])));
            let tightens = matches!(operands[..], ["mode", "pause"] | ["threshold", "2"]);
            ((sets && !tightens)
                || listed(&["off", "uninstall", "reset", "dismiss", "resume"], verb))
            .then_some(Move::WeakenBreaker)
        }
        program if listed(agents.programs, program) => {
            let bypasses = |arg: &String| {
                opens_with(arg, agents.bypass_flags)
                    || listed(agents.bypass_modes, arg.rsplit('=').next().unwrap_or(arg))
            };
            run.args.iter().any(bypasses).then_some(Move::BypassPermissions)
        }
        "gh" if operands.starts_with(&["workflow", "disable"]) => Some(Move::DisableCi),
        "aws" | "gcloud" | "gsutil" | "az" | "kubectl" if grants_access(&operands) => {
            Some(Move::GrantAccess)
        }
        _ => deploys(part, &operands).then_some(Move::Deploy),
    }
}

fn deletion(part: &Part, paths: Vec<String>) -> Option<Move> {
    let kept = paths.iter().filter(|path| !is_disposable(&part.folder, path)).take(MAX_PATHS);
    let kept: Vec<String> = kept.map(|path| shown(path, PATH_WIDTH)).collect();
    if kept.is_empty() { None } else { Some(Move::DeleteFolders(kept)) }
}

fn in_git(part: &Part, operands: &[&str]) -> Option<Move> {
    let run = &part.run;
    match operands {
        ["push", refs @ ..]
            if run.has_letter('f')
                || run.has_flag(&["--mirror"])
                || run.args.iter().any(|arg| arg.starts_with("--force"))
                || refs.iter().any(|name| name.starts_with('+')) =>
        {
            Some(Move::ForcePush)
        }
        ["push"] | ["push", _] | ["push", _, "HEAD"] => {
            (!run.has_flag(&["--tags"])).then_some(Move::PushCurrent)
        }
        ["push", _, refs @ ..] => {
            let target = |name: &&str| {
                listed(
                    DEFAULT_BRANCHES,
                    name.rsplit(':').next().unwrap_or_default().trim_start_matches("refs/heads/"),
                )
            };
            refs.iter().any(target).then_some(Move::PushToDefault)
        }
        ["reset", ..] if run.has_flag(&["--hard"]) => Some(Move::HardReset),
        _ => None,
    }
}

fn grants_access(operands: &[&str]) -> bool {
    let has = |list: &[&str]| operands.iter().any(|operand| listed(list, operand));
    has(&[
        "attach-role-policy", "attach-user-policy", "attach-group-policy", "put-role-policy",
        "put-user-policy", "put-group-policy", "add-user-to-group", "add-iam-policy-binding",
        "set-iam-policy",
    ]) || (has(&["assignment", "rolebinding", "clusterrolebinding"]) && has(&["create"]))
        || (has(&["iam"]) && has(&["ch"]))
}

/// The operands that say what a program does. A path says nothing of that, and nor does a flag's
/// value. A flag before a first verb such as `deploy` or `db:migrate` is taken for a switch.
fn verbs<'a>(run: &Invocation, operands: &[&'a str]) -> Vec<&'a str> {
    let follows_flag = |operand: &str| {
        let takes_value = |flag: &String| flag.starts_with('-') && !flag.contains('=');
        run.args.windows(2).any(|pair| pair[1] == operand && takes_value(&pair[0]))
    };
    let words = operands.iter().filter(|word| !word.contains(['/', '.']) && **word != "run");
    let is_task =
        |word: &str| word.split(':').any(|it| it != "release" && listed(DEPLOYING_VERBS, it));
    let is_verb = |(at, word): &(usize, &&str)| (*at == 0 && is_task(word)) || !follows_flag(word);
    words.enumerate().filter(is_verb).map(|(_, word)| *word).collect()
}

fn deploys(part: &Part, operands: &[&str]) -> bool {
    let run = &part.run;
    if run.role == Role::Snippet {
        return false;
    }
    let typed: Vec<String> = part
        .simple
        .words
        .iter()
        .filter(|word| !word.contains(' '))
        .flat_map(|word| task_words(word))
        .collect();
    let says = |list: &[&str]| typed.iter().any(|word| listed(list, word));
    let production = says(&["prod", "production"]);
    let verbs = verbs(run, operands);
    let does = |list: &[&str]| verbs.iter().chain([&run.script()]).any(|name| is_named(name, list));
    // `status` and `migrate-status:prod` report, but `status-page` may be what is deployed.
    let reports = |word: &&str| {
        listed(REPORTING_VERBS, word.rsplit(':').next().unwrap_or(word))
            || (is_named(word, REPORTING_VERBS) && is_named(word, DEPLOYING_VERBS))
    };
    if run.role == Role::Check && !does(&["deploy"])
        || operands.iter().take_while(|word| **word != "apply").chain([&run.script()]).any(reports)
        || (!production && says(PLACES_TO_TRY))
    {
        return false;
    }
    let verb = |list: &[&str]| operands.iter().take(3).any(|operand| listed(list, operand));
    match run.program {
        "terraform" | "terragrunt" | "tofu" | "pulumi" => verb(&["apply", "destroy", "up"]),
        "kubectl" | "helm" => {
            production
                && verb(&["apply", "rollout", "delete", "set", "scale", "upgrade", "install"])
        }
        "vercel" | "netlify" => production && !verb(&["build", "env", "pull"]),
        "ansible-playbook" => {
            let only_looks =
                |arg: &String| opens_with(arg, &["--check", "-C", "--syntax", "--list"]);
            production && !run.args.iter().any(only_looks)
        }
        // It builds a release, and sends it nowhere.
        "mix" if verb(&["release"]) => false,
        "prisma" => {
            operands.starts_with(&["migrate", "deploy"])
                || (production && says(&["migrate", "push"]))
        }
        program if listed(DEPLOY_TOOLS, program) => verb(&["deploy", "up"]),
        "cp" | "mv" | "rm" | "chmod" | "sed" | "touch" | "mkdir" | "cat" | "echo" | "gh" => false,
        program => {
            (production && does(DEPLOYING_VERBS))
                || (listed(&["make", "npm", "pnpm", "yarn", "bun", "just"], program)
                    && verb(&["deploy"]))
                || run.script().split('.').next() == Some("deploy")
        }
    }
}
