//! One model message, as the APIs of OpenAI and Google stream it.

use serde_json::{Value, json};

use crate::model::TOKENS_PER_TURN;

pub const OPENAI_PATH: &str = "/responses";
pub const GOOGLE_PATH: &str = "enerateContent";

pub fn openai(serial: u32, request: &Value, call: Option<(&str, Value)>) -> String {
    let id = format!("call_{serial}");
    let custom = |name: &str, input: &Value| json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input});
    let item = match call {
        Some((tool, input)) if tool.contains('.') => {
            let (namespace, name) = tool.split_once('.').unwrap();
            json!({"type": "function_call", "call_id": id, "namespace": namespace, "name": name,
                "arguments": input.to_string()})
        }
        // A model that is offered no tools reaches them from a script.
        Some((tool, input)) if request["tools"].is_null() => {
            custom("exec", &format!("text(await tools.{tool}({input}))").into())
        }
        Some((tool, input)) if input.is_string() => custom(tool, &input),
        Some((tool, input)) => json!({
            "type": "function_call", "call_id": id, "name": tool, "arguments": input.to_string(),
        }),
        None => json!({
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "Finished."}],
        }),
    };
    let usage = json!({
        "input_tokens": TOKENS_PER_TURN - 1, "output_tokens": 1, "total_tokens": TOKENS_PER_TURN,
    });
    let response = json!({"id": format!("response_{serial}"), "usage": usage});
    let events = [
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": response}),
    ];
    events.map(|event| format!("data: {event}\n\n")).concat()
}

pub fn google(call: Option<(&str, Value)>) -> Value {
    let part = match call {
        Some((tool, input)) => json!({"functionCall": {"name": tool, "args": input}}),
        None => json!({"text": "Finished."}),
    };
    json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": TOKENS_PER_TURN - 1,
            "candidatesTokenCount": 1,
            "totalTokenCount": TOKENS_PER_TURN,
        },
    })
}
