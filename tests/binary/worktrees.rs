//! A linked worktree belongs to its repository, wherever it lies.

use std::path::{Path, PathBuf};

use crate::support::Sandbox;
use crate::support::state::{assert_mentions, failure};
use serde_json::json;

/// A sandbox whose project is a worktree beside its main checkout, and that checkout.
pub fn in_a_worktree(settings: &[&str]) -> (Sandbox, PathBuf) {
    let mut sandbox = Sandbox::with(settings);
    sandbox.git(&["init", "--quiet"]);
    sandbox.git(&["commit", "--quiet", "--allow-empty", "--message", "Start"]);
    sandbox.git(&["worktree", "add", "--quiet", "../feature"]);
    let main = std::mem::replace(&mut sandbox.project, sandbox.root.join("feature"));
    (sandbox, main)
}

/// Does something in another folder.
pub fn from<T>(sandbox: &mut Sandbox, folder: &Path, act: impl FnOnce(&Sandbox) -> T) -> T {
    let own = std::mem::replace(&mut sandbox.project, folder.to_owned());
    let result = act(sandbox);
    sandbox.project = own;
    result
}

fn is_stopped(sandbox: &Sandbox) -> bool {
    sandbox.step(json!({"bash": "ls", "ok": "a"})).stopped.is_some()
}

#[test]
fn the_main_checkouts_pause_stops_it_and_not_the_other_way_round() {
    let (mut sandbox, main) = in_a_worktree(&[]);
    from(&mut sandbox, &main, |main| main.run(&["pause"]).ok());
    assert!(is_stopped(&sandbox));
    assert_eq!(sandbox.run(&["check"]).code, 4);
    from(&mut sandbox, &main, |main| main.run(&["resume"]).ok());
    assert!(!is_stopped(&sandbox));

    sandbox.run(&["pause"]).ok();
    assert!(!from(&mut sandbox, &main, is_stopped));
}

#[test]
fn a_link_may_be_relative() {
    let (sandbox, main) = in_a_worktree(&[]);
    std::fs::remove_file(sandbox.project.join(".git")).unwrap();
    sandbox.write(".git", "gitdir: ../project/.git/worktrees/feature\r\n");
    sandbox.write(main.join(".loops/PAUSED"), "");
    assert!(is_stopped(&sandbox));
}

#[test]
fn a_bare_repositorys_worktree_ignores_the_folder_that_holds_the_repository() {
    let (mut sandbox, _) = in_a_worktree(&[]);
    sandbox.git(&["clone", "--quiet", "--bare", "../project", "../all/bare.git"]);
    sandbox.git(&["-C", "../all/bare.git", "worktree", "add", "--quiet", "../../other"]);
    sandbox.project = sandbox.root.join("other");
    sandbox.write(sandbox.root.join("all/PAUSED"), "");
    assert!(!is_stopped(&sandbox));
    sandbox.write(sandbox.root.join("all/bare.git/PAUSED"), "");
    assert!(is_stopped(&sandbox));
}

#[test]
fn card_and_resume_in_the_main_checkout_cover_it_and_check_does_not() {
    let (mut sandbox, main) = in_a_worktree(&[]);
    from(&mut sandbox, &main, |main| main.run(&["mode", "pause", "--project"]).ok());
    sandbox.times(3, &failure());
    assert_eq!(sandbox.run(&["check"]).code, 4);
    from(&mut sandbox, &main, |main| {
        assert_eq!(main.run(&["check"]).code, 0);
        assert_mentions(&main.run(&["card"]).ok(), &["npm run migrate"]);
        assert_mentions(&main.run(&["resume"]).ok(), &["may go on"]);
    });
    assert!(!is_stopped(&sandbox));
}

#[test]
fn its_own_pause_spares_the_main_checkout_whose_resume_lifts_it() {
    let (mut sandbox, main) = in_a_worktree(&[]);
    assert_mentions(&sandbox.run(&["pause"]).ok(), &["in this worktree"]);
    assert!(is_stopped(&sandbox) && !from(&mut sandbox, &main, is_stopped));
    from(&mut sandbox, &main, |main| assert_mentions(&main.run(&["resume"]).ok(), &["Removed"]));
    assert!(!is_stopped(&sandbox));
}
