//! The repository as a plugin marketplace.

use crate::stage::{Stage, WARNING, failures};
use crate::support::repository;

fn plugin_folder() -> String {
    repository().join("plugin").to_str().unwrap().to_owned()
}

#[test]
#[ignore = "needs the real client"]
fn the_marketplace_and_the_plugin_are_valid() {
    let stage = Stage::unwired();
    for folder in [repository().to_str().unwrap(), &plugin_folder()] {
        let said = stage.claude(&["plugin", "validate", folder]).ok();
        assert!(said.trim_end().ends_with("Validation passed"), "{said}");
    }
}

#[test]
#[ignore = "needs the real client"]
fn the_plugin_alone_warns_and_answers() {
    let stage = Stage::unwired();
    let flags = ["--plugin-dir", &stage.copy_of_plugin()];
    stage.ask("Do the task.", &flags, failures(3));
    assert_eq!(stage.first_request_with(WARNING), Some(4));
    let shown = stage.ask("/retry-breaker:status", &flags, Vec::new());
    assert!(shown.contains("sh build.sh"), "{shown}");
    stage.ask("/retry-breaker:threshold 5", &flags, Vec::new());
    assert_eq!(
        (stage.model.requests().len(), &stage.sandbox.status()["threshold"]),
        (0, &5.into())
    );
}

#[test]
#[ignore = "needs the real client"]
fn installed_from_the_marketplace_it_warns_and_satisfies_doctor() {
    let stage = Stage::unwired();
    stage.claude(&["plugin", "marketplace", "add", repository().to_str().unwrap()]).ok();
    stage.claude(&["plugin", "install", "retry-breaker@retry-breaker"]).ok();
    stage.play(failures(3));
    assert_eq!(stage.first_request_with(WARNING), Some(4));
    assert!(stage.sandbox.run(&["doctor"]).ok().contains("wired through the plugin"));
}

#[test]
#[ignore = "needs the real client"]
fn plugin_and_settings_together_count_a_call_once() {
    let stage = Stage::unwired();
    let flags = ["--plugin-dir", &stage.copy_of_plugin()];
    stage.sandbox.run(&["install", "--local"]).ok();
    stage.ask("Do the task.", &flags, failures(5));
    assert_eq!(stage.first_request_with(WARNING), Some(4));
    assert_eq!(stage.model.requests().pop().unwrap().matches(WARNING).count(), 1);
    assert_eq!(stage.sandbox.status()["streaks"][0]["count"], 5);

    stage.sandbox.run(&["mode", "block"]).ok();
    stage.ask("Do the task.", &flags, failures(100));
    assert_eq!(stage.model.requests().len(), 6, "three runs and three denials");
}
