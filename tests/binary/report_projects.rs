//! `report`: a project is its repository, wherever a session's checkout lay.

use serde_json::{Value, json};

use crate::recurring::fails;
use crate::support::Sandbox;
use crate::support::past::{HOUR, PastSession};

/// A session that meets a failure which earns a line once a project has met it twice.
fn session(sandbox: &Sandbox, number: usize, folder: &str) -> PastSession {
    let session = PastSession::new(sandbox, &format!("s{number}"), HOUR);
    session.with(json!({"cwd": folder})).play(json!([fails("fd x", "bash: fd: command not found")]))
}

fn projects_with_a_line(report: &Value) -> Vec<&str> {
    let advised =
        report["recurring"].as_array().unwrap().iter().filter(|it| it["advice"].is_string());
    let mut projects: Vec<_> = advised.filter_map(|it| it["projects"][0].as_str()).collect();
    projects.sort_unstable();
    projects
}

#[cfg(unix)]
#[test]
fn removed_worktrees_and_clones_belong_to_their_repository() {
    let cases: &[([&str; 2], &[&str])] = &[
        (["/u/shop", "/u/shop/.worktrees/3"], &["/u/shop"]),
        (["/u/shop", "/u/shop-worktrees/tax/web"], &["/u/shop"]),
        (["/u/.a/worktrees/shop/3", "/u/.a/worktrees/shop/fix/tax"], &["/u/.a/worktrees/shop"]),
        (["/u/.a/worktrees/9f2c/shop", "/u/.a/worktrees/07ab/shop"], &["/u/.a/worktrees/shop"]),
        (
            ["/u/conductor/workspaces/shop/lusaka", "/u/conductor/workspaces/shop/oslo"],
            &["/u/conductor/workspaces/shop"],
        ),
        (["/builds/job-4100977/shop", "/builds/job-4100981/shop"], &["/builds/*/shop"]),
        (["/tmp/tmp.Xq3ZrT9wLm/shop", "/tmp/tmp.b7KdPn2sVe/shop"], &["/tmp/*/shop"]),
        (["/builds/job-4100977/shop", "/builds/job-4100981/blog"], &[]),
        (["/u/.a/worktrees/shop/3", "/u/.a/worktrees/blog/3"], &[]),
        (["/u/shop", "/u/shop/.conductor/lusaka"], &["/u/shop"]),
        (["/u/.claude-worktrees/shop/3", "/u/.claude-worktrees/blog/3"], &[]),
        (["/u/.shop-worktrees/a", "/u/.blog-worktrees/b"], &[]),
        (["/u/work/shop", "/u/play/shop"], &[]),
    ];
    for (folders, projects) in cases {
        let sandbox = Sandbox::new();
        for (number, folder) in folders.iter().enumerate() {
            session(&sandbox, number, folder).write(&sandbox);
        }
        assert_eq!(projects_with_a_line(&sandbox.report(&["--all"])), *projects, "{folders:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_worktree_that_is_left_leads_from_the_removed_ones_to_their_repository() {
    let sandbox = Sandbox::new();
    let (main, pool) = (sandbox.home.join("shop"), sandbox.home.join(".a/worktrees/shop"));
    sandbox.write(main.join(".git/worktrees/left/commondir"), "../..");
    let link = format!("gitdir: {}/.git/worktrees/left", main.display());
    sandbox.write(pool.join("left/.git"), link);
    for (number, folder) in [&main, &pool.join("gone")].iter().enumerate() {
        session(&sandbox, number, folder.to_str().unwrap()).write(&sandbox);
    }
    assert_eq!(projects_with_a_line(&sandbox.report(&["--all"])), [main.to_str().unwrap()]);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_repository_is_the_same_project() {
    let sandbox = Sandbox::new();
    let link = sandbox.home.join("shop");
    std::os::unix::fs::symlink(&sandbox.project, &link).unwrap();
    for (number, folder) in [&sandbox.project, &link].iter().enumerate() {
        session(&sandbox, number, folder.to_str().unwrap()).write(&sandbox);
    }
    assert_eq!(sandbox.report(&["--all"])["totals"]["projects"], 1);
}

#[test]
fn clones_of_one_name_are_kept_apart_by_the_folder_of_their_transcripts() {
    let sandbox = Sandbox::new();
    for (number, folder) in ["shop", "shop", "blog", "blog"].iter().enumerate() {
        let rows = session(&sandbox, number, &format!("/ci/3f9a2c{number}/repo")).lines();
        sandbox.write(format!("logs/{folder}/{number}.jsonl"), rows);
    }
    let report = sandbox.report(&["logs"]);
    assert_eq!(projects_with_a_line(&report), ["/ci/*/repo in blog", "/ci/*/repo in shop"]);
}

#[test]
fn projects_of_one_name_are_shown_with_what_tells_them_apart() {
    let sandbox = Sandbox::new();
    for (number, folder) in ["/u/work/shop", "/u/play/shop", "/u/blog"].repeat(2).iter().enumerate()
    {
        session(&sandbox, number, folder).write(&sandbox);
    }
    let screen = sandbox.run(&["report", "--all"]).ok();
    for name in ["work/shop", "play/shop", "blog"] {
        assert!(screen.lines().any(|line| line == name), "{screen}");
    }
}
