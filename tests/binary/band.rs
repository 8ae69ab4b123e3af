//! The commands behind the band's rows and buttons.

use serde_json::{Value, json};

use crate::support::steps::merged;
use crate::support::{Ran, SESSION, Sandbox};

fn fail(sandbox: &Sandbox, who: Value) {
    let step = merged(json!({"bash": "make", "fail": "Exit code 2\nerror: no rule"}), &who);
    sandbox.play(json!([{"repeat": 3, "steps": [step]}]));
}

fn band(sandbox: &Sandbox) -> Value {
    let input = sandbox.complete(&json!({})).to_string();
    Ran::of(&mut sandbox.command(&["statusline", "--json"]), input.as_bytes())
        .json_lines()
        .remove(0)
}

fn typed(sandbox: &Sandbox, words: &str) -> String {
    let event = json!({
        "hook_event_name": "UserPromptExpansion",
        "command_name": "retry-breaker",
        "command_args": words,
    });
    sandbox.hook(&event)["reason"].as_str().unwrap().to_owned()
}

fn press(sandbox: &Sandbox, row: &Value) -> String {
    typed(sandbox, row["button"]["words"].as_str().unwrap())
}

#[test]
fn all_is_well_means_no_rows() {
    let sandbox = Sandbox::new();
    fail(&sandbox, json!({"session": "another"}));
    let empty = json!({"rows": [], "loops": [], "parked": false, "can_start_afresh": false});
    assert_eq!(band(&sandbox), empty);
}

#[test]
fn dismiss_removes_its_own_row_and_makes_room_for_the_next() {
    let sandbox = Sandbox::new();
    (1..=4).for_each(|agent| fail(&sandbox, json!({"agent": format!("agent-{agent}")})));
    let before = band(&sandbox);
    assert_eq!(before["rows"][3], json!({"kind": "more", "text": "+1 more", "button": null}));

    assert_eq!(press(&sandbox, &before["rows"][1]), "Dismissed 1 streak.");
    assert_eq!(press(&sandbox, &before["rows"][1]), "Dismissed 0 streaks.");
    let (after, loops) = (band(&sandbox), &before["loops"]);
    assert_eq!(after["loops"], json!([loops[0], loops[2], loops[3]]));
    assert_eq!(after["rows"].as_array().unwrap().len(), 3);
}

#[test]
fn resume_lifts_each_kind_of_pause() {
    let sandbox = Sandbox::with(&["mode pause"]);
    fail(&sandbox, json!({}));
    sandbox.run(&["pause", "--global"]).ok();
    sandbox.run(&["pause"]).ok();
    assert_eq!(band(&sandbox)["parked"], true);
    for label in ["Resume", "Resume all projects"] {
        let row = &band(&sandbox)["rows"][0];
        assert_eq!(row["button"]["label"], label);
        press(&sandbox, row);
    }
    assert_eq!(band(&sandbox)["rows"], json!([]));
}

#[test]
fn the_slash_commands_card_is_this_sessions_or_else_the_projects() {
    let sandbox = Sandbox::new();
    fail(&sandbox, json!({"session": "earlier"}));
    assert!(typed(&sandbox, "card").contains("Session earlier"));
    fail(&sandbox, json!({}));
    fail(&sandbox, json!({"session": "later"}));
    assert!(typed(&sandbox, "card").contains(&format!("Session {SESSION}")));
}

#[test]
fn mode_and_threshold_say_how_far_they_reach() {
    let sandbox = Sandbox::new();
    for setting in ["mode block", "threshold 5"] {
        let said = typed(&sandbox, setting);
        assert!(said.contains("for every project") && said.contains("--project"), "{said}");
        let said = typed(&sandbox, &format!("{setting} --project"));
        assert!(said.contains("for this project") && !said.contains("every"), "{said}");
    }
}

#[test]
fn the_prompt_names_a_snapshot_or_comes_without_one() {
    let sandbox = Sandbox::new();
    fail(&sandbox, json!({}));
    let afresh = || sandbox.run(&["card", SESSION, "--prompt", "--snapshot"]);
    let outside_git = afresh();
    assert!(outside_git.stderr.contains("no snapshot was taken"), "{outside_git:?}");
    assert_eq!(outside_git.ok(), sandbox.run(&["card", "--prompt"]).ok());

    sandbox.git(&["init", "--quiet"]);
    sandbox.write("attempt.txt", "half done\n");
    let prompt = afresh().ok();
    let reference = prompt.split("`git show ").nth(1).unwrap().split('`').next().unwrap();
    assert!(sandbox.git(&["show", reference]).contains("+half done"));
}
