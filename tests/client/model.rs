//! A stand-in for the model service on loopback. It plays a script, one turn for each request.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Instant;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::apis;

/// The usage that each answer reports, of all kinds together.
pub const TOKENS_PER_TURN: u64 = 1000;
/// A conversation that opens with this belongs to the subagent.
pub const SUBAGENT_TASK: &str = "Do the delegated chore.";

#[derive(Clone)]
pub enum Turn {
    Call(&'static str, Value),
    /// Accepts the request and never answers it.
    Hang,
    /// Answers with HTTP 401, as it does all later requests.
    Unauthorized,
    /// Ends the turn.
    Finish,
}

pub fn bash(command: &str) -> Turn {
    Turn::Call("Bash", json!({"command": command}))
}

pub fn delegate(description: &str) -> Turn {
    Turn::Call(
        "Agent",
        json!({"description": description, "prompt": SUBAGENT_TASK, "run_in_background": true}),
    )
}

/// One agent's side of the exchange. When its script runs out, it ends its turn.
#[derive(Default)]
struct Thread {
    script: VecDeque<Turn>,
    requests: Vec<String>,
    arrivals: Vec<Instant>,
}

impl Thread {
    fn next_turn(&mut self) -> Option<Turn> {
        match self.script.front() {
            Some(Turn::Unauthorized) => Some(Turn::Unauthorized),
            _ => self.script.pop_front(),
        }
    }
}

#[derive(Default)]
struct State {
    main: Thread,
    subagent: Thread,
    answers: u32,
    /// The percentage of the weekly quota that the next answer reports, if answers report one.
    quota: Option<u32>,
    models: Vec<String>,
    /// Dropping one would answer it.
    hanging: Vec<Request>,
}

pub struct Model {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
    worker: Option<JoinHandle<()>>,
}

impl Model {
    pub fn start() -> Self {
        let (server, state) = (
            Arc::new(Server::http("127.0.0.1:0").unwrap()),
            Arc::new(Mutex::new(State::default())),
        );
        let (incoming, shared) = (Arc::clone(&server), Arc::clone(&state));
        let worker = std::thread::spawn(move || {
            incoming.incoming_requests().for_each(|request| shared.lock().unwrap().serve(request));
        });
        Self { server, state, worker: Some(worker) }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// Replaces the main thread's script, and forgets its requests.
    pub fn play(&self, script: Vec<Turn>) {
        self.state.lock().unwrap().main = Thread { script: script.into(), ..Thread::default() };
    }

    /// From now on each of the agent's requests takes one more percent of the week.
    #[allow(dead_code, reason = "the benchmark has no quota")]
    pub fn report_quota_from(&self, percent: u32) {
        self.state.lock().unwrap().quota = Some(percent);
    }

    pub fn play_as_subagent(&self, script: Vec<Turn>) {
        self.state.lock().unwrap().subagent = Thread { script: script.into(), ..Thread::default() };
    }

    /// The conversation as each of the main thread's requests held it.
    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().main.requests.clone()
    }

    /// When each of the main thread's requests came.
    #[allow(dead_code, reason = "only the benchmark takes times")]
    pub fn arrivals(&self) -> Vec<Instant> {
        self.state.lock().unwrap().main.arrivals.clone()
    }

    /// The model that each of the agents' requests named.
    pub fn models(&self) -> Vec<String> {
        self.state.lock().unwrap().models.clone()
    }

    pub fn subagent_requests(&self) -> Vec<String> {
        self.state.lock().unwrap().subagent.requests.clone()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
        let _ = self.worker.take().map(JoinHandle::join);
    }
}

impl State {
    fn serve_another_api(&mut self, request: Request, path: &str, body: &Value) {
        let is_openai = path.ends_with(apis::OPENAI_PATH);
        let is_agents = if is_openai {
            !body["client_metadata"].to_string().contains("thread_title")
        } else {
            body["tools"][0]["functionDeclarations"].is_array()
        };
        let mut call = None;
        if is_agents {
            self.models.push(body["model"].to_string());
            let is_subagents = if is_openai {
                body["client_metadata"].to_string().contains("subagent")
            } else {
                body["contents"][0].to_string().contains(SUBAGENT_TASK)
            };
            let thread = if is_subagents { &mut self.subagent } else { &mut self.main };
            thread.requests.push(body[if is_openai { "input" } else { "contents" }].to_string());
            match thread.next_turn() {
                Some(Turn::Call(tool, input)) => call = Some((tool, input)),
                Some(Turn::Unauthorized) => return refuse(request),
                _ => {}
            }
        }
        self.answers += 1;
        if is_openai {
            self.respond_with_quota(request, apis::openai(self.answers, body, call), is_agents);
        } else if path.contains("stream") {
            respond(request, "text/event-stream", format!("data: {}\n\n", apis::google(call)));
        } else {
            respond(request, "application/json", apis::google(call).to_string());
        }
    }

    fn serve(&mut self, mut request: Request) {
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let path = request.url().split('?').next().unwrap_or_default().to_owned();
        if path.ends_with(apis::OPENAI_PATH) || path.ends_with(apis::GOOGLE_PATH) {
            return self.serve_another_api(request, &path, &body);
        }
        if path != "/v1/messages" {
            let count = json!({"input_tokens": 1, "totalTokens": 1});
            return respond(request, "application/json", count.to_string());
        }
        let thread = if body["messages"][0].to_string().contains(SUBAGENT_TASK) {
            &mut self.subagent
        } else {
            &mut self.main
        };
        // Without tools it is the client's own errand, such as naming the session.
        let is_agents = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        let turn = is_agents.then(|| {
            self.models.push(body["model"].to_string());
            thread.arrivals.push(Instant::now());
            thread.requests.push(body["messages"].to_string());
            thread.next_turn()
        });
        self.answers += 1;
        let call = match turn.flatten() {
            Some(Turn::Hang) => return self.hanging.push(request),
            Some(Turn::Unauthorized) => return refuse(request),
            Some(Turn::Call(tool, input)) => Some((tool, input)),
            Some(Turn::Finish) | None => None,
        };
        self.respond_with_quota(request, stream(self.answers, &body["model"], call), is_agents);
    }

    fn respond_with_quota(&mut self, request: Request, events: String, is_agents: bool) {
        let mut response = Response::from_string(events)
            .with_header(Header::from_bytes("content-type", "text/event-stream").unwrap());
        if let Some(percent) = &mut self.quota {
            quota_headers(*percent).for_each(|header| response.add_header(header));
            *percent += u32::from(is_agents);
        }
        let _ = request.respond(response);
    }
}

fn quota_headers(weekly_percent: u32) -> impl Iterator<Item = Header> {
    // On the hour, so that the answers of one run agree.
    let hour = jiff::Timestamp::now().as_second() / 3600 * 3600;
    let of_claude = [
        ("status", "allowed".to_owned()),
        ("representative-claim", "five_hour".to_owned()),
        ("reset", (hour + 3 * 3600).to_string()),
        ("5h-utilization", "0.12".to_owned()),
        ("5h-reset", (hour + 3 * 3600).to_string()),
        ("7d-utilization", (f64::from(weekly_percent) / 100.0).to_string()),
        ("7d-reset", (hour + 48 * 3600).to_string()),
    ];
    let of_codex = [
        ("primary-used-percent", "12".to_owned()),
        ("primary-window-minutes", "300".to_owned()),
        ("primary-reset-at", (hour + 3 * 3600).to_string()),
        ("secondary-used-percent", weekly_percent.to_string()),
        ("secondary-window-minutes", "10080".to_owned()),
        ("secondary-reset-at", (hour + 48 * 3600).to_string()),
    ];
    let named = |prefix: &'static str| {
        move |(name, value)| Header::from_bytes(format!("{prefix}-{name}"), value).unwrap()
    };
    let of_claude = of_claude.into_iter().map(named("anthropic-ratelimit-unified"));
    of_claude.chain(of_codex.into_iter().map(named("x-codex")))
}

fn refuse(request: Request) {
    let error = json!({"type": "authentication_error", "code": 401, "message": "invalid key"});
    let response = Response::from_string(json!({"type": "error", "error": error}).to_string())
        .with_header(Header::from_bytes("content-type", "application/json").unwrap());
    let _ = request.respond(response.with_status_code(401));
}

fn respond(request: Request, content_type: &str, body: String) {
    // A client that has been stopped may have hung up.
    let _ = request.respond(
        Response::from_string(body)
            .with_header(Header::from_bytes("content-type", content_type).unwrap()),
    );
}

/// One message as server-sent events: a tool call, or else a closing word.
fn stream(serial: u32, model: &Value, call: Option<(&str, Value)>) -> String {
    let (block, delta, stop_reason) = match call {
        Some((tool, input)) => (
            json!({"type": "tool_use", "id": format!("toolu_{serial}"), "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "Finished."}),
            "end_turn",
        ),
    };
    let message = json!({"id": format!("msg_{serial}"), "type": "message", "role": "assistant", "model": model,
        "content": [], "usage": {"input_tokens": TOKENS_PER_TURN - 1, "output_tokens": 1}});
    let events = [
        ("message_start", json!({"message": message})),
        ("content_block_start", json!({"index": 0, "content_block": block})),
        ("content_block_delta", json!({"index": 0, "delta": delta})),
        ("content_block_stop", json!({"index": 0})),
        (
            "message_delta",
            json!({"delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 1}}),
        ),
        ("message_stop", json!({})),
    ];
    events.into_iter().fold(String::new(), |text, (name, mut data)| {
        data["type"] = name.into();
        format!("{text}event: {name}\ndata: {data}\n\n")
    })
}
