//! A Codex goal and Copilot's autopilot start turn after turn for as long as nobody ends them.

use std::process::Stdio;

use serde_json::json;

use super::clients::{AppServer, Client, Host, PROMPT};
use crate::model::Turn;
use crate::stage::assert_requests;

/// Only the terminal UI and the server have goals.
fn set_goal(client: &Client, server: &mut AppServer) {
    let started = server.ask("thread/start", json!({"cwd": client.stage.sandbox.project}));
    let thread = &started["result"]["thread"]["id"];
    server.ask("thread/goal/set", json!({"threadId": thread, "objective": PROMPT}));
}

#[test]
#[ignore = "needs the real client"]
fn run_ends_a_codex_goal_that_idles() {
    let client = Client::in_mode(Host::Codex, "block");
    let sandbox = &client.stage.sandbox;
    let mut command = sandbox.command(&["run", "--max-time", "2m", "--", "codex", "app-server"]);
    let mut server = AppServer::start(command.stderr(Stdio::null()));
    set_goal(&client, &mut server);
    assert_eq!(server.wait_for_end(), Some(4));
    assert_eq!(sandbox.log()[0]["rule"], "idle-turns");
    assert_eq!(client.stage.first_request_with("still allowed"), Some(8));
}

#[test]
#[ignore = "needs the real client"]
fn a_parked_codex_session_can_end_its_goal() {
    let client = Client::in_mode(Host::Codex, "block");
    let mut script = vec![Turn::Finish; 7];
    script.push(Turn::Call("goals__update_goal", json!({"status": "blocked"})));
    client.stage.model.play(script);
    let mut command = client.stage.sandbox.program("codex");
    let mut server = AppServer::start(command.arg("app-server").stderr(Stdio::null()));
    set_goal(&client, &mut server);
    let is_over = |message: &serde_json::Value| {
        message["params"]["goal"]["status"] == "blocked" || client.stage.model.requests().len() > 20
    };
    assert_eq!(server.next_where(is_over)["params"]["goal"]["status"], "blocked");
    server.close();
    assert_eq!(client.stage.sandbox.log()[0]["ended"], "parked");
}

#[test]
#[ignore = "needs the real client"]
fn run_ends_copilots_autopilot_when_it_idles() {
    let client = Client::in_mode(Host::Copilot, "block");
    let sandbox = &client.stage.sandbox;
    let autopilot = ["--autopilot", "--max-autopilot-continues", "50"];
    let ran = sandbox.run(&[&["run", "--"], client.host.command_line(), &autopilot].concat());
    assert_eq!(ran.code, 4, "{ran:?}");
    assert_requests("autopilot", &client.stage.model.requests(), 7);
    assert_eq!(sandbox.log()[0]["rule"], "idle-turns");
}
