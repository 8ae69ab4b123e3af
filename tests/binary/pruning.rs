//! State is kept for 7 days, and a parked session's until it is resumed.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::support::state::failure;
use crate::support::steps::merged;
use crate::support::{SESSION, Sandbox};
use serde_json::json;

const DAY: u64 = 24 * 60 * 60;

fn backdate(file: &Path, days: u64) {
    let time = SystemTime::now() - Duration::from_secs(days * DAY);
    File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
}

fn start(sandbox: &Sandbox, session: &str) {
    sandbox.step(merged(failure(), &json!({"session": session})));
}

#[test]
fn a_new_session_prunes_old_ones_once_a_day() {
    let sandbox = Sandbox::with(&["mode pause"]);
    ["old", "recent", "parked", "parked", "parked"]
        .iter()
        .for_each(|session| start(&sandbox, session));
    sandbox.write(sandbox.state_file("newer"), r#"{"version": 999}"#);
    sandbox.write(sandbox.state_file("corrupt"), "{");
    let ages = [("old", 8), ("corrupt", 8), ("recent", 6), ("parked", 90), ("newer", 90)];
    ages.iter().for_each(|(session, days)| backdate(&sandbox.state_file(session), *days));
    let kept = || ages.map(|(session, _)| sandbox.state_file(session).parent().unwrap().exists());

    start(&sandbox, "same-day");
    assert_eq!(kept(), [true; 5]);
    backdate(&sandbox.store.join("pruned"), 2);
    start(&sandbox, "next-day");
    assert_eq!(kept(), [false, false, true, true, true]);
    assert!(!sandbox.store.join("notable/old").exists());
}

#[test]
fn a_projects_heartbeat_and_card_outlast_its_sessions() {
    let mut sandbox = Sandbox::new();
    sandbox.times(3, &failure());
    sandbox.let_pass(10 * DAY as i64);
    backdate(&sandbox.state_file(SESSION), 10);
    backdate(&sandbox.store.join("pruned"), 10);
    let own = std::mem::replace(&mut sandbox.project, sandbox.home.clone());
    start(&sandbox, "elsewhere");
    sandbox.project = own;
    assert!(!sandbox.state_file(SESSION).exists());
    assert!(sandbox.run(&["card"]).ok().contains("`npm run migrate` failed 3 times"));
    assert_eq!(
        ["30d", "1d"].map(|interval| sandbox.run(&["check", "--expect-every", interval]).code),
        [0, 5]
    );
}
