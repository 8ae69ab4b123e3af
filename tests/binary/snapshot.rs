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

fn shell(sandbox: &Sandbox, script: &str) -> String {
    let script =
        format!("git config user.name t; git config user.email t@example.invalid; {script}");
    Ran::of(sandbox.program("sh").args(["-ec", &script]), b"").ok()
}

fn repository(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "--initial-branch", "main"]);
    shell(&sandbox, script);
    sandbox
}

fn references(sandbox: &Sandbox) -> String {
    sandbox.git(&["for-each-ref", "--format=%(refname)", "refs/retry-breaker"])
}

#[test]
fn restoring_leaves_the_work_in_a_submodule_alone() {
    let sandbox = repository(
        "git init ../lib; echo old > ../lib/f; git -C ../lib add f
         git -C ../lib -c user.name=t -c user.email=t@example.invalid commit -m lib
         git -c protocol.file.allow=always submodule add ../lib lib; git commit -m first
         git config submodule.recurse true; echo 'my work' > lib/f; echo saved > a",
    );
    let before = working_tree(&sandbox);
    let printed = sandbox.run(&["snapshot"]).ok();
    assert_mentions(&printed, &["The files in lib are not in it"]);
    sandbox.write("a", "lost");
    restore(&sandbox, &printed);
    assert_eq!(working_tree(&sandbox), before);
}

#[test]
fn it_restores_in_the_middle_of_a_merge_and_leaves_the_conflicts_open() {
    let sandbox = repository(
        "for file in both dropped renamed; do echo $file > $file; done; git add .; git commit -m 1
         git checkout -b side; echo side > both; git rm dropped; git mv renamed theirs
         git commit -am side
         git checkout main; echo main > both; echo main > dropped; git mv renamed ours
         git commit -am main
         git merge side || rm dropped; echo 'half done' >> both",
    );
    let before = (working_tree(&sandbox), sandbox.git(&["ls-files", "--unmerged"]));
    assert_mentions(&before.1, &["both", "dropped", "renamed"]);
    let printed = sandbox.run(&["snapshot"]).ok();
    sandbox.write("both", "lost");
    restore(&sandbox, &printed);
    assert_eq!((working_tree(&sandbox), sandbox.git(&["ls-files", "--unmerged"])), before);
}

#[test]
fn untracked_secrets_are_left_out_and_named() {
    let sandbox = repository(
        "echo 1 > tracked.pem; git add .; mkdir web
         for file in .env web/.env.local id_rsa tls.key .env.example env.py; do echo 1 > $file; done",
    );
    let before = working_tree(&sandbox);
    let printed = sandbox.run(&["snapshot"]).ok();
    for file in [".env", "web/.env.local", "id_rsa", "tls.key"] {
        assert_mentions(&printed, &[&format!("\n{file} is not in the snapshot")]);
    }
    let saved = sandbox.git(&["ls-tree", "-r", "--name-only", references(&sandbox).trim()]);
    assert_eq!(saved, ".env.example\nenv.py\ntracked.pem\n");
    restore(&sandbox, &printed);
    assert_eq!(working_tree(&sandbox), before);
}

/// All of these are made up.
const RANDOM: &str = "Zq7xK2mPw9Lr";

fn private_key() -> String {
    let marker = |word| format!("-----{word} OPENSSH PRIVATE KEY-----");
    format!("{}\n{}\n{}\n", marker("BEGIN"), RANDOM.repeat(5), marker("END"))
}

fn saved_files(sandbox: &Sandbox) -> String {
    sandbox.git(&["ls-tree", "-r", "--name-only", references(sandbox).trim()])
}

#[test]
fn an_untracked_file_is_judged_by_its_contents_too() {
    let utf16: Vec<u8> =
        format!("\u{feff}password: {RANDOM}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let secrets: [(&str, Vec<u8>); 19] = [
        ("key.js", format!("export default {{ kty: 'OKP', d: '{}' }};", RANDOM.repeat(3)).into()),
        (
            "putty",
            format!("PuTTY-User-Key-File-3: a\nPrivate-Lines: 1\n{}\n", RANDOM.repeat(4)).into(),
        ),
        ("signing.json", format!(r#"{{"kty": "EC", "d": "{}"}}"#, RANDOM.repeat(3)).into()),
        ("vars.sh", "set -a\nDB_USER=app\nDB_PASSWORD=sunflower\nset +a\n".into()),
        ("db.yaml", "db:\n  password: kTqWmZpXvRnB4sLd\n".into()),
        ("mail.yaml", "smtp:\n  password: h7Gq.2xKp9WmZr4t\n".into()),
        ("deploy_key", private_key().into()),
        ("id_rsa.bak", private_key().replace('\n', "\r\n").into()),
        ("account.json", serde_json::json!({"private_key": private_key()}).to_string().into()),
        (
            "values.yaml",
            format!("tls:\n  key: |\n    {}", private_key().replace('\n', "\n    ")).into(),
        ),
        (".env-prod", "A=1".into()),
        ("setenv.sh", "# mine\nexport DB_PASSWORD=sunflower\n".into()),
        ("login.sh", "source .venv/bin/activate\nexport DB_PASSWORD=sunflower\n".into()),
        ("notes.md", format!("the token: ghp_{}", RANDOM.repeat(3)).into()),
        ("local_settings.py", format!("DEBUG = True\nAPI_KEY = '{RANDOM}'\n").into()),
        ("db.toml", format!("url = \"postgres://app:{RANDOM}@db/shop\"").into()),
        ("mirror.sh", format!("git clone https://{RANDOM}@example.com/a").into()),
        ("call.http", format!("GET /\nAuthorization: Bearer {RANDOM}{RANDOM}\n").into()),
        ("saved.txt", utf16),
    ];
    let ordinary = [
        ("test_login.py", "def test_login():\n    login(password=\"password123\")\n".to_owned()),
        ("package.json", r#"{"dependencies": {"jsonwebtoken": "^9.0.2"}}"#.to_owned()),
        ("lock.json", format!(r#"{{"integrity": "sha512-{RANDOM}{RANDOM}=="}}"#)),
        ("compose.yml", "db:\n  environment:\n    POSTGRES_PASSWORD: postgres\n".to_owned()),
        (".env.example", "API_KEY=your-key-here\nDB_PASSWORD=\n".to_owned()),
        ("db.env.sample", "DB_USER=postgres\nDB_PASSWORD=postgres\n".to_owned()),
        ("public.json", format!(r#"{{"kty": "EC", "x": "{}"}}"#, RANDOM.repeat(3))),
        ("jwk.py", "if key[\"kty\"] == \"EC\":\n    return key[\"d\"]\n".to_owned()),
        ("login.ts", "const password = config.getDbPasswordFromEnv;\n".to_owned()),
        (
            "test_user.py",
            "password = \"Str0ngP@ssw0rd!\"\ntoken = \"getUserByIdV2Api\"\n".to_owned(),
        ),
        ("seed.sh", "#!/bin/sh\nexport PGPASSWORD=postgres\npsql -f seed.sql\n".to_owned()),
        ("auth.js", "const token = await sha256base64(process.env.SECRET);\n".to_owned()),
        ("README.md", format!("Set `GH_TOKEN=ghp_{}`.", "x".repeat(36))),
        ("pem.go", "const header = \"-----BEGIN RSA PRIVATE KEY-----\"\n".to_owned()),
        ("deploy_key.pub", format!("ssh-ed25519 AAAAC3Nza{RANDOM} me@example.com")),
        ("ci.yml", "env:\n  NPM_TOKEN: ${{ secrets.NPM_TOKEN }}\n".to_owned()),
    ];
    let sandbox = repository("true");
    for (name, bytes) in &secrets {
        sandbox.write(name, bytes);
    }
    for (name, text) in &ordinary {
        sandbox.write(name, text);
    }
    let printed = sandbox.run(&["snapshot"]).ok();
    let mut expected = ordinary.map(|(name, _)| name);
    expected.sort_unstable();
    assert_eq!(saved_files(&sandbox).lines().collect::<Vec<_>>(), expected);
    for (name, _) in secrets {
        assert_mentions(&printed, &[&format!("\n{name} is not in the snapshot")]);
    }
}

#[test]
fn a_secret_typed_into_a_tracked_file_is_left_out_and_survives_the_restore() {
    let sandbox = repository(&format!(
        "for file in .env hidden.ini edited.ini; do echo 'name = shop' > $file; done
         echo 'api_key = {RANDOM}old' > fixture.ini; git add .; git commit -m first
         git update-index --skip-worktree .env; git update-index --assume-unchanged hidden.ini
         echo 'PIN=1234' >> .env; echo 'more = work' >> fixture.ini
         for file in hidden.ini edited.ini; do echo 'api_key = {RANDOM}' >> $file; done"
    ));
    let before = working_tree(&sandbox);
    let printed = sandbox.run(&["snapshot"]).ok();
    assert_mentions(&printed, &[".env is not in", "hidden.ini is not in", "edited.ini is not in"]);
    let changed = sandbox.git(&["diff", "--name-only", "HEAD", references(&sandbox).trim()]);
    assert_eq!(changed, "fixture.ini\n");
    restore(&sandbox, &printed);
    assert_eq!(working_tree(&sandbox), before);
}

#[test]
fn a_files_name_sends_no_escape_code_and_is_still_spared() {
    let sandbox = repository("echo 1 > a.txt");
    let secret = sandbox.write("x\x1b[2J\u{9b}\n.pem", "secret");
    let printed = sandbox.run_on_terminal(&["snapshot"], "").ok();
    assert!(!printed.contains("\x1b[2J") && !printed.contains('\u{9b}'), "{printed:?}");
    sandbox.git(&["add", "."]);
    restore(&sandbox, &printed);
    assert!(secret.exists());
}

#[test]
fn modes_and_links_are_taken_from_the_index_where_git_distrusts_the_disk() {
    let sandbox = repository(
        "touch plain program; chmod +x program; ln -s plain link; git add .; git commit -m first
         git config core.fileMode false; git config core.symlinks false
         rm link; git checkout link; touch new; chmod +x plain new; chmod -x program",
    );
    sandbox.run(&["snapshot"]).ok();
    let changes = sandbox.git(&["diff", "--summary", "HEAD", references(&sandbox).trim()]);
    assert_eq!(changes, " create mode 100644 new\n");
}

/// ROT13 stands in for git-crypt.
const ENCRYPTED: &str = "git config filter.crypt.clean 'tr a-z n-za-m'
    git config filter.crypt.smudge 'tr a-z n-za-m'
    echo '*.txt filter=crypt' > .gitattributes; echo old > keys.txt; echo same > same.txt
    git add .; git commit -m first
    echo secret > keys.txt; echo secret > 'new é.txt'; echo open > notes";

#[test]
fn a_filtered_file_is_stored_encrypted_and_comes_back_in_the_clear() {
    let sandbox = repository(ENCRYPTED);
    let before = working_tree(&sandbox);
    let printed = sandbox.run(&["snapshot"]).ok();
    assert_mentions(&printed, &["filter \"crypt\": keys.txt, new é.txt, same.txt"]);
    let stored = shell(&sandbox, "git cat-file --batch-all-objects --batch");
    assert!(stored.contains("frperg") && !stored.contains("secret"), "{stored}");
    shell(&sandbox, "git clean -fd; git reset --hard; echo later > same.txt");
    restore(&sandbox, &printed);
    assert_eq!(working_tree(&sandbox), before);
}

#[test]
fn nothing_is_saved_when_a_filter_fails() {
    let sandbox = repository(ENCRYPTED);
    sandbox.git(&["config", "filter.crypt.clean", "false"]);
    let ran = sandbox.run(&["snapshot"]);
    assert_eq!((ran.code, references(&sandbox).as_str()), (1, ""));
    assert_mentions(&ran.stderr, &["nothing was saved", "\"crypt\""]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_larger_than_the_memory_allowed_is_saved() {
    let sandbox = repository("truncate --size 48M large");
    shell(&sandbox, "ulimit -d 32768; retry-breaker snapshot");
    let saved = format!("{}:large", references(&sandbox).trim());
    assert_eq!(sandbox.git(&["cat-file", "-s", &saved]), format!("{}\n", 48 << 20));
}

#[test]
fn restoring_spares_what_a_snapshot_could_not_see_or_left_out() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init"]);
    for file in ["near/a", "far/b"] {
        sandbox.write(file, "first\n");
    }
    sandbox.git(&["add", "."]);
    sandbox.git(&["commit", "--message", "First"]);
    sandbox.git(&["sparse-checkout", "set", "near"]);
    sandbox.write("my [app].env", "KEY=1\n");
    let printed = sandbox.run(&["snapshot"]).ok();
    sandbox.git(&["sparse-checkout", "disable"]);
    sandbox.git(&["add", "--all"]);
    sandbox.write("near/a", "later\n");
    restore(&sandbox, &printed);
    let files = ["near/a", "far/b", "my [app].env"].map(|file| sandbox.read(file));
    assert_eq!(files, ["first\n", "first\n", "KEY=1\n"]);
}
