//! The same scenes on the real Codex, Gemini CLI, OpenCode and Copilot CLI.

mod clients;
mod forced_turns;
mod trust;

use serde_json::json;

use crate::model::{TOKENS_PER_TURN, Turn};
use crate::stage::{SIGNATURE, WARNING, assert_requests};
use crate::support::Ran;
use crate::support::state::assert_mentions;
use clients::{Client, Host, PROMPT};

const COUNT: &str = "echo ran >> ../runs\nwc -l < ../runs\n";

fn failures(client: &Client, count: usize) -> Vec<Turn> {
    vec![client.shell("sh build.sh"); count]
}

/// A command with other output each time. A client would refuse one that names a path outside the
/// project, so a script does that.
fn moving(client: &Client) -> Turn {
    client.stage.sandbox.write("count.sh", COUNT);
    client.shell("sh count.sh")
}

/// Like [`moving`], as the call of the model's `nth` request. Copilot CLI writes its transcript at
/// intervals, within which a scripted model can finish a whole session, so there the command lasts
/// until that request is on disk.
fn moving_once_recorded(client: &Client, nth: usize) -> Turn {
    let wait = "for _ in $(seq 250); do\n\
        [ \"$(cat ~/.copilot/session-state/*/events.jsonl | grep -c usage_record)\" -ge \"$1\" ] && break\n\
        sleep 0.1\ndone 2>/dev/null\n";
    let wait = if client.host == Host::Copilot { wait } else { "" };
    client.stage.sandbox.write("step.sh", format!("{wait}{COUNT}"));
    client.shell(&format!("sh step.sh {nth}"))
}

fn guarded(client: &Client, script: Vec<Turn>) -> Ran {
    client.stage.model.play(script);
    client.stage.sandbox.run(&[&["run", "--"], client.host.command_line()].concat())
}

fn a_loop_is_warned_of_denied_and_stopped(host: Host) {
    let client = Client::in_mode(host, "block");
    let (stage, sandbox) = (&client.stage, &client.stage.sandbox);
    sandbox.run(&["doctor"]).ok();
    let ran = guarded(&client, failures(&client, 25));
    assert_eq!(ran.code, 4, "{}", ran.stderr);
    assert_eq!((stage.first_request_with(WARNING), stage.runs()), (Some(4), 3));
    let requests = stage.model.requests().len();
    assert!(requests <= 8, "{requests} requests");
    assert_eq!(sandbox.log()[0]["host"], client.host.id());
    assert_mentions(
        &sandbox.run(&["card"]).ok(),
        &[PROMPT, &format!("then `{}", client.host.id())],
    );

    let replayed = sandbox.run(&["replay", "--json"]).json_lines();
    let found: Vec<_> = replayed.iter().map(|found| (&found["host"], &found["count"])).collect();
    assert_eq!(found, [(&client.host.id().into(), &3.into())]);
    let used = sandbox.run(&["usage", "--json"]).json_lines()[0]["latest"].as_u64().unwrap();
    assert!((4..=requests as u64).contains(&(used / TOKENS_PER_TURN)), "{used} tokens");
}

fn runs_that_fail_alike_are_refused(host: Host) {
    let client = Client::in_mode(host, "block");
    for _ in 0..4 {
        client.play(failures(&client, 1));
    }
    assert_eq!(client.stage.runs(), 3);
    client.stage.sandbox.run(&["mode", "observe"]).ok();
    client.play(failures(&client, 1));
    assert!(client.stage.first_request_with("runs in a row ended on the same failure").is_some());
    assert_eq!(client.stage.sandbox.log()[0]["rule"], "stuck-runs");
    assert_eq!(guarded(&client, failures(&client, 1)).code, 4);
}

fn a_failing_edit_is_caught(host: Host) {
    let client = Client::in_mode(host, "observe");
    client.play(vec![client.edit("notes.txt", "absent", "present"); 4]).ok();
    // Codex shows that an edit failed only by the next attempt.
    let expected = if host == Host::Codex { 5 } else { 4 };
    assert_eq!(client.stage.first_request_with(WARNING), Some(expected));
}

fn a_failure_at_the_end_of_a_long_output_is_caught(host: Host) {
    let client = Client::in_mode(host, "observe");
    client.stage.sandbox.write("long.sh", "seq 9000\necho 'error: no rule for this'\nexit 1\n");
    client.play(vec![client.shell("sh long.sh"); 3]).ok();
    assert_eq!(client.stage.first_request_with(WARNING), Some(4));
    assert_eq!(client.stage.sandbox.log()[0]["last_error"], "error: no rule for this");
}

fn healthy_work_is_left_alone(host: Host) {
    let client = Client::in_mode(host, "block");
    let stage = &client.stage;
    stage.sandbox.write("level.txt", "level-0\n");
    let check = "echo ran >> ../runs\ngrep level-4 level.txt && exit\n\
        echo \"error: stopped at $(cat level.txt)\"\nexit 1\n";
    stage.sandbox.write("check.sh", check);
    let mut script = vec![moving(&client); 4];
    for level in 0..4 {
        let [old, new] = [level, level + 1].map(|level| format!("level-{level}"));
        script.extend([client.shell("sh check.sh"), client.edit("level.txt", &old, &new)]);
    }
    script.push(client.shell("sh check.sh"));
    guarded(&client, script).ok();
    assert_eq!((stage.runs(), stage.first_request_with(SIGNATURE)), (9, None));
    assert_eq!(stage.sandbox.read("level.txt"), "level-4\n");
}

fn nothing_runs_while_paused(host: Host) {
    let client = Client::in_mode(host, "observe");
    let mut script =
        vec![client.shell("touch PAUSED"), client.edit("notes.txt", "some notes", "x")];
    script.extend(failures(&client, 10));
    client.play(script);
    let stage = &client.stage;
    assert_eq!((stage.runs(), &*stage.sandbox.read("notes.txt")), (0, "some notes\n"));
    assert!((1..=3).contains(&stage.model.requests().len()));
}

fn a_token_budget_parks(host: Host) {
    let client = Client::in_mode(host, "block");
    client.stage.sandbox.run(&["config", "budget.tokens", "2500"]).ok();
    let steps = (1..=20).map(|nth| moving_once_recorded(&client, nth));
    assert_eq!(guarded(&client, steps.collect()).code, 4);
    assert!((2..=4).contains(&client.stage.runs()), "{} commands", client.stage.runs());
}

fn a_second_attempt_is_told_of_the_first(host: Host) {
    let client = Client::in_mode(host, "observe");
    let stage = &client.stage;
    stage.model.play([failures(&client, 3), vec![Turn::Finish, moving(&client)]].concat());
    let mut command = [&["run", "--attempts", "2", "--"], host.command_line()].concat();
    if host == Host::Codex {
        command.insert(1, "--escalate=--model gpt-5.1");
        command.extend(["-m", "gpt-5"]);
    }
    let ran = stage.sandbox.run(&command);
    assert_eq!((ran.code, stage.check(), stage.runs()), (0, 0, 4), "{ran:?}");
    let expected = if host == Host::Codex { 5 } else { 6 };
    assert_eq!(stage.first_request_with("Attempt 1 got stuck"), Some(expected));
    if host == Host::Codex {
        assert_eq!(stage.model.models()[3..5], [r#""gpt-5""#, r#""gpt-5.1""#]);
        stage.model.play(failures(&client, 40));
        assert_eq!((stage.sandbox.run(&command).code, stage.runs()), (4, 10));
    }
}

fn a_subagents_tokens_are_counted_alike_everywhere(host: Host) {
    let client = Client::in_mode(host, "observe");
    client.stage.sandbox.run(&["config", "budget.tokens", "1M"]).ok();
    let mut chore = vec![moving(&client); 2];
    if host == Host::Gemini {
        chore.push(Turn::Call("complete_task", json!({"result": "Done."})));
    }
    client.stage.model.play_as_subagent(chore);
    // Two requests come before the subagent's three.
    let last = moving_once_recorded(&client, 6);
    client.play([vec![moving(&client)], client.delegate(), vec![last]].concat()).ok();
    client.stage.assert_requests_are_counted(u64::from(host == Host::Copilot));
}

#[test]
#[ignore = "needs the real client"]
fn a_passed_quota_ends_a_codex_run_and_refuses_the_next() {
    let client = Client::in_mode(Host::Codex, "observe");
    let stage = &client.stage;
    stage.sandbox.run(&["config", "budget.quota", "80%"]).ok();
    stage.model.report_quota_from(30);
    let roomy = guarded(&client, vec![moving(&client); 3]);
    assert!(roomy.code == 0 && !roomy.stderr.contains(SIGNATURE), "{roomy:?}");

    stage.model.report_quota_from(77);
    let ended = guarded(&client, vec![moving(&client); 30]);
    assert!(ended.code == 4 && ended.stderr.contains("of its weekly quota"), "{ended:?}");
    let requests = stage.model.requests().len();
    assert!((4..=5).contains(&requests), "{requests} requests");

    let refused = guarded(&client, vec![moving(&client)]);
    assert!(refused.code == 4 && refused.stderr.contains("resets in"), "{refused:?}");
    assert_eq!(stage.model.requests().len(), 0);
}

/// Gemini CLI records nothing of such an end.
fn a_run_that_the_api_ends_has_that_as_its_outcome(host: Host) {
    let client = Client::in_mode(host, "observe");
    let sandbox = &client.stage.sandbox;
    assert_eq!(guarded(&client, vec![moving(&client), Turn::Unauthorized]).code, 1);
    let night = sandbox.run(&["check", "--since", "1h"]);
    let report = sandbox.run(&["report", "--since", "1h"]).ok();
    let is_recorded = host != Host::Gemini;
    assert_eq!(night.stdout.contains("the model's API ended a run"), is_recorded, "{night:?}");
    assert_eq!(report.contains("authentication_failed"), is_recorded, "{report}");

    guarded(&client, vec![moving(&client)]).ok();
    assert_eq!(client.stage.check(), 0);
}

fn a_missing_binary_harms_nothing(host: Host) {
    let mut client = Client::in_mode(host, "block");
    let bin = client.stage.sandbox.root.join("bin");
    client.stage.sandbox.set("PATH", format!("{}:/usr/bin:/bin", bin.display()));
    client.play(failures(&client, 4)).ok();
    assert_eq!((client.stage.runs(), client.stage.first_request_with(SIGNATURE)), (4, None));
}

macro_rules! on_each_host {
    ($($scene:ident),*) => {
        on_each_host!(codex, Codex: $($scene)*);
        on_each_host!(gemini, Gemini: $($scene)*);
        on_each_host!(opencode, OpenCode: $($scene)*);
        on_each_host!(copilot, Copilot: $($scene)*);
    };
    ($module:ident, $host:ident: $($scene:ident)*) => {
        mod $module {
            $(
                #[test]
                #[ignore = "needs the real client"]
                fn $scene() {
                    super::$scene(super::Host::$host);
                }
            )*
        }
    };
}

on_each_host!(
    a_run_that_the_api_ends_has_that_as_its_outcome,
    a_loop_is_warned_of_denied_and_stopped,
    a_failing_edit_is_caught,
    a_failure_at_the_end_of_a_long_output_is_caught,
    healthy_work_is_left_alone,
    nothing_runs_while_paused,
    a_token_budget_parks,
    a_subagents_tokens_are_counted_alike_everywhere,
    runs_that_fail_alike_are_refused,
    a_second_attempt_is_told_of_the_first,
    a_missing_binary_harms_nothing
);

#[test]
#[ignore = "needs the real client"]
fn a_stop_hook_that_never_lets_go_is_ended() {
    for (host, file, event) in [
        (Host::Codex, ".codex/hooks.json", "Stop"),
        (Host::Gemini, ".gemini/settings.json", "AfterAgent"),
        (Host::Copilot, ".github/hooks/retry-breaker.json", "Stop"),
    ] {
        let client = Client::unwired(host);
        let sandbox = &client.stage.sandbox;
        let reply = json!({"decision": "block", "reason": "Keep going."});
        let hook = json!({"type": "command", "command": format!("echo '{reply}'")});
        sandbox.write(file, json!({"hooks": {event: [{"hooks": [hook]}]}}).to_string());
        sandbox.run(&["install", "--host", client.host.id()]).ok();
        client.trust_hooks();
        assert_eq!(guarded(&client, Vec::new()).code, 4, "{file}");
        assert_requests(file, &client.stage.model.requests(), 10);
        assert_eq!(sandbox.log()[0]["rule"], "idle-turns");
    }
}

#[test]
#[ignore = "needs the real client"]
fn copilot_is_understood_under_claude_codes_wiring_and_counted_once_under_both() {
    let client = Client::in_mode(Host::Copilot, "block");
    let (stage, sandbox) = (&client.stage, &client.stage.sandbox);
    sandbox.run(&["install", "--local"]).ok();
    client.play(failures(&client, 4));
    assert_eq!((stage.first_request_with(WARNING), stage.runs()), (Some(4), 3));

    sandbox.run(&["uninstall", "--host", "copilot"]).ok();
    let mut script = vec![moving(&client); 5];
    script.extend(failures(&client, 4));
    client.play(script);
    assert_eq!((stage.first_request_with(WARNING), stage.runs()), (Some(9), 11));
    assert!(sandbox.log().iter().all(|incident| incident["host"] == "copilot"));
}
