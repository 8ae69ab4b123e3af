//! The events that the benchmark plays: real ones from `fixtures/captures`, among those of a
//! repair.

use serde_json::{Value, json};

use crate::support::steps::{Call, batch_event, merged};
use crate::support::{Sandbox, repository};

/// The events of one tool call.
pub struct Events {
    pub pre: Vec<u8>,
    pub post: Vec<u8>,
    pub batch: Vec<u8>,
}

pub struct Mix {
    /// PreToolUse, its outcome and its PostToolBatch.
    captured: Vec<[Value; 3]>,
}

impl Mix {
    pub fn load() -> Self {
        let text = ["bash", "files", "mcp"]
            .map(|name| {
                std::fs::read_to_string(
                    repository().join(format!("fixtures/captures/{name}.jsonl")),
                )
                .unwrap()
            })
            .concat();
        let events: Vec<Value> =
            text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let whole = events.windows(3).filter(|three| {
            three[0]["hook_event_name"] == "PreToolUse"
                && three[2]["hook_event_name"] == "PostToolBatch"
        });
        Self { captured: whole.map(|three| [0, 1, 2].map(|at| three[at].clone())).collect() }
    }

    /// Call `n` of a session. Every other one is captured; the rest read, edit and test with
    /// outputs of a few KB.
    pub fn call(&self, sandbox: &Sandbox, session: &str, n: usize) -> Events {
        let events = if n.is_multiple_of(2) {
            self.captured[n / 2 % self.captured.len()].clone()
        } else {
            repair(sandbox, n / 2)
        };
        let own = json!({"session_id": session, "cwd": sandbox.project});
        let [pre, post, batch] = events.map(|mut event| {
            let call = if event["tool_calls"].is_array() {
                &mut event["tool_calls"][0]
            } else {
                &mut event
            };
            call["tool_use_id"] = format!("toolu_01{n:022}").into();
            sandbox.complete(&merged(event, &own)).to_string().into_bytes()
        });
        Events { pre, post, batch }
    }
}

fn repair(sandbox: &Sandbox, n: usize) -> [Value; 3] {
    let (file, module) = (sandbox.project.join(format!("src/module_{}.py", n / 4 % 9)), n / 4 % 7);
    let source: String = (0..80)
        .map(|line| format!("    total_{line} = price_{n} * quantity + shipping({line})\n"))
        .collect();
    let passing: String = (0..30)
        .map(|test| format!("tests/test_{module}.py::test_case_{test} PASSED [ {test}%]\n"))
        .collect();
    let command = format!("python -m pytest -v tests/test_{module}.py 2>&1 | tail -40");
    let call = Call::of(&match n % 4 {
        0 => json!({"tool": "Read", "input": {"file_path": file}, "ok": source}),
        1 => {
            json!({"bash": command, "ok": format!("{passing}FAILED tests/test_{module}.py::test_total - assert {n} == 25\n1 failed, 30 passed in 0.4s")})
        }
        2 => {
            json!({"edit": [file, "total_3 =", format!("total_{n} =")], "response": {"originalFile": source}})
        }
        _ => json!({"bash": command, "ok": format!("{passing}31 passed in 0.4s")}),
    });
    [call.pre_event(), call.post_event().unwrap(), batch_event(&[call])]
}

/// Events of 10 MB, each with its name.
pub fn large(sandbox: &Sandbox) -> Vec<(&'static str, Vec<u8>)> {
    let filled = |unit: &str| unit.repeat((10 << 20) / (json!(unit).to_string().len() - 2));
    let steps = [
        (
            "a source file",
            json!({"edit": ["/repo/big.py", "a", "b"], "response": {"originalFile": filled("    total = price(\"cart\") * quantity + shipping\n")}}),
        ),
        ("one line", json!({"bash": "make", "fail": filled("x")})),
        (
            "error lines",
            json!({"bash": "make", "fail": filled("src/cart.c:12:5: error: expected ';' before 'return'\n")}),
        ),
    ];
    steps
        .map(|(name, step)| {
            (
                name,
                sandbox.complete(&Call::of(&step).post_event().unwrap()).to_string().into_bytes(),
            )
        })
        .into()
}
