//! The commands behind the band's rows and buttons, and `install --band`.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::state::assert_mentions;
use crate::support::steps::merged;
use crate::support::{Ran, SESSION, Sandbox, page};

const FOLDER: &str = ".claude/skills/retry-breaker";
const MODULE: &str = ".claude/skills/retry-breaker/hooks/band.tsx";
const COMMAND_FILE: &str = ".claude/commands/retry-breaker.md";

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

#[test]
fn a_prompt_into_a_parked_session_is_refused_with_one_notice_and_ends_no_streak() {
    let sandbox = Sandbox::with(&["mode pause"]);
    fail(&sandbox, json!({}));
    let prompt =
        |text| sandbox.hook(&json!({"hook_event_name": "UserPromptSubmit", "prompt": text}));
    let reply = prompt("try again");
    assert_eq!((&reply["decision"], reply.as_object().unwrap().len()), (&json!("block"), 2));
    assert_mentions(reply["reason"].as_str().unwrap(), &["not sent", "/retry-breaker resume"]);
    assert_eq!(band(&sandbox)["rows"][1]["kind"], "loop");

    assert_eq!(prompt("/retry-breaker resume"), Value::Null);
    typed(&sandbox, "resume");
    assert_eq!(prompt("try again"), Value::Null);
}

#[test]
fn the_band_offers_every_verb() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", "--band"]).ok();
    let usage = typed(&sandbox, "help");
    let forms = usage.split(['[', ']']).nth(1).unwrap();
    assert!(sandbox.read(MODULE).contains(&format!("\"{forms}\"")));
    for verb in forms.split(" | ").filter_map(|form| form.split(' ').next()) {
        assert!(sandbox.project.join(format!("{FOLDER}/commands/{verb}.md")).exists(), "{verb}");
    }
}

#[test]
fn install_lays_the_band_down_keeps_it_current_and_uninstall_leaves_nothing() {
    let sandbox = Sandbox::new();
    assert_mentions(&sandbox.run(&["install", "--band", "--dry-run"]).ok(), &["the band"]);
    assert!(!sandbox.project.join(".claude").exists());

    sandbox.run(&["install"]).ok();
    assert_mentions(&sandbox.run(&["install", "--band"]).ok(), &["Put the band"]);
    sandbox.write(MODULE, "// an earlier release");
    sandbox.run(&["install"]).ok();
    assert_eq!(sandbox.read(MODULE).replace('\r', ""), page("plugin/hooks/band.tsx"));
    assert!(!sandbox.project.join(COMMAND_FILE).exists(), "it would take the band's command");
    assert!(sandbox.run(&["install", "--band"]).ok().starts_with("Already wired"));

    sandbox.write(format!("{FOLDER}/.claude-plugin/types/claude-code/index.d.ts"), "");
    sandbox.run(&["uninstall"]).ok();
    assert!(!sandbox.project.join(".claude").exists());
}

#[test]
fn a_local_band_knows_the_binarys_path_and_stays_out_of_git() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "--quiet"]);
    let untracked = || sandbox.git(&["ls-files", "--others", "--exclude-standard", FOLDER]);
    sandbox.run(&["install", "--local", "--band"]).ok();
    assert!(Path::new(&sandbox.read(format!("{FOLDER}/program"))).is_file());
    assert_eq!(untracked(), "");

    sandbox.run(&["install", "--band"]).ok();
    assert!(untracked().contains("band.tsx") && !untracked().contains("program"));
    sandbox.run(&["uninstall", "--local"]).ok();
    assert!(sandbox.project.join(MODULE).exists(), "the shared wiring still uses it");
}

#[test]
fn the_persons_files_in_the_bands_place_are_kept() {
    let sandbox = Sandbox::new();
    let skill = sandbox.write(format!("{FOLDER}/SKILL.md"), "mine");
    let refused = sandbox.run(&["install", "--band"]);
    assert!(refused.code == 1 && refused.stderr.contains("is in the way"), "{refused:?}");
    assert!(!sandbox.project.join(".claude/settings.json").exists());

    std::fs::remove_file(&skill).unwrap();
    sandbox.run(&["install", "--band"]).ok();
    sandbox.write(&skill, "mine");
    sandbox.run(&["uninstall"]).ok();
    assert!(skill.exists() && !sandbox.project.join(MODULE).exists());
}

#[test]
fn a_command_file_from_before_card_is_updated_and_removed() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install"]).ok();
    let current = sandbox.read(COMMAND_FILE);
    let earlier = current.replace(" card |", "");
    sandbox.write(COMMAND_FILE, &earlier);
    sandbox.run(&["install"]).ok();
    assert!(current != earlier && sandbox.read(COMMAND_FILE) == current);
    sandbox.write(COMMAND_FILE, &earlier);
    sandbox.run(&["uninstall"]).ok();
    assert!(!sandbox.project.join(".claude").exists());
}
