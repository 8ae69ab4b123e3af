//! `snapshot` saves the working tree byte for byte, and like `card` changes nothing.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use crate::support::state::{assert_mentions, everything_under, failure};
use crate::support::{Ran, Sandbox};

/// Each file's bytes or link, and whether it may be run.
fn working_tree(sandbox: &Sandbox) -> BTreeMap<PathBuf, (Vec<u8>, bool)> {
    let outside_git = |path: &PathBuf| !path.starts_with(sandbox.project.join(".git"));
    let read = |path: PathBuf| match fs::read_link(&path) {
        Ok(target) => Some((path, (target.into_os_string().into_encoded_bytes(), false))),
        Err(_) => {
            let contents =
                (fs::read(&path).ok()?, path.metadata().unwrap().permissions().mode() & 0o100 != 0);
            Some((path, contents))
        }
    };
    everything_under(&sandbox.project).into_iter().filter(outside_git).filter_map(read).collect()
}

fn work_in_progress() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init"]);
    for file in ["edited", "staged", "deleted", "touched", "moved/inside"] {
        sandbox.write(file, "first\n");
    }
    sandbox.write(".gitignore", "*.log\n");
    sandbox.git(&["add", "."]);
    sandbox.git(&["commit", "--message", "First"]);
    sandbox.write("edited", "stashed\n");
    sandbox.git(&["stash"]);
    sandbox.write("staged", "in the index\n");
    sandbox.git(&["add", "staged"]);
    sandbox.write("staged", "in the tree\n");
    sandbox.write("edited", "mixed\r\nendings\n");
    sandbox.write("touched", "first\n");
    sandbox.write("new/é \"odd\"\nname", [0, 255, 13, 10]);
    fs::remove_file(sandbox.project.join("deleted")).unwrap();
    fs::rename(sandbox.project.join("moved"), sandbox.project.join("target")).unwrap();
    symlink("target", sandbox.project.join("moved")).unwrap();
    fs::set_permissions(sandbox.write("run.sh", "true"), fs::Permissions::from_mode(0o755))
        .unwrap();
    sandbox
}

fn restore(sandbox: &Sandbox, printed: &str) {
    Ran::of(sandbox.program("sh").args(["-c", printed.lines().last().unwrap()]), b"").ok();
}

#[test]
fn card_and_snapshot_leave_the_tree_the_index_and_the_branches_as_they_were() {
    let sandbox = work_in_progress();
    sandbox.times(3, &failure());
    let state = || {
        let asked = [
            &["--no-optional-locks", "status", "--porcelain"][..],
            &["show-ref", "--head", "--heads"],
            &["stash", "list"],
        ];
        (
            working_tree(&sandbox),
            fs::read(sandbox.project.join(".git/index")).unwrap(),
            asked.map(|args| sandbox.git(args)),
        )
    };
    let before = state();
    assert!(!sandbox.run(&["card"]).ok().contains("touched"));
    sandbox.run(&["snapshot"]).ok();
    assert_eq!(state(), before);
}

#[test]
fn the_printed_command_restores_byte_for_byte() {
    for (autocrlf, attributes) in
        [("false", None), ("true", None), ("false", Some("* text eol=crlf\n"))]
    {
        let sandbox = work_in_progress();
        sandbox.git(&["config", "core.autocrlf", autocrlf]);
        attributes.into_iter().for_each(|rules| drop(sandbox.write(".gitattributes", rules)));
        let before = working_tree(&sandbox);
        let printed =
            Ran::of(sandbox.command(&["snapshot"]).current_dir(sandbox.project.join("new")), b"")
                .ok();
        sandbox.git(&["clean", "-fd"]);
        sandbox.git(&["reset", "--hard"]);
        restore(&sandbox, &printed);
        // An old git cannot be kept from applying attributes, and then another way is printed.
        match printed.lines().find_map(|line| line.split_once("git cat-file blob ")) {
            Some((_, name)) => {
                assert_eq!(
                    sandbox.git(&["cat-file", "blob", &name.replace("PATH", "edited")]),
                    "mixed\r\nendings\n"
                )
            }
            None => assert_eq!(working_tree(&sandbox), before),
        }
    }
}

#[test]
fn it_works_before_a_first_commit_and_leaves_ignored_files_out() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init"]);
    sandbox.write(".gitignore", "*.log\n");
    sandbox.write("debug.log", "ignored");
    sandbox.write("a", "kept");
    sandbox.git(&["init", "nested"]);
    assert_mentions(
        &sandbox.run(&["snapshot"]).ok(),
        &["Saved 2 files", "The files in nested/ are not in it"],
    );
    sandbox.run(&["snapshot"]).ok();
    let references = sandbox.git(&["for-each-ref", "--format=%(refname)"]);
    assert_eq!(
        references.lines().filter(|name| name.starts_with("refs/retry-breaker/")).count(),
        2
    );
    assert_eq!(
        sandbox.git(&["ls-tree", "-r", "--name-only", references.lines().next().unwrap()]),
        ".gitignore\na\n"
    );
}

#[test]
fn outside_a_repository_it_says_so() {
    let ran = Sandbox::new().run(&["snapshot"]);
    assert_eq!(ran.code, 1);
    assert_mentions(&ran.stderr, &["a snapshot needs a git repository"]);
}
