//! Finds a service's refusal inside an answer that was delivered as a success.

use std::ops::Range;

use serde_json::{Map, Value};

use super::lines::{Grade, grade_prose};
use crate::engine::text::{listed, opens_with, prefix};

/// A refusal is brief. A longer answer is data, whatever fields it has.
const MAX_BODY_BYTES: usize = 4096;
const MAX_SENTENCE_BYTES: usize = 300;
const ERROR_STATUSES: Range<u64> = 400..600;
const STATUS_FIELDS: &[&str] = &["status", "code", "statusCode", "status_code"];
const MESSAGE_FIELDS: &[&str] = &["message", "msg", "detail", "error_description", "title"];
const SENTENCE_OPENINGS: &[&str] = &["Error: ", "Error executing ", "MCP error ", "### Error\n"];

/// The refusal as one line, without the ids and echoes of the request that its body also holds.
pub fn stated_in(answer: &str) -> Option<String> {
    let answer = answer.trim();
    if answer.len() > MAX_BODY_BYTES {
        return None;
    }
    // A heading that the agent echoed, or curl's progress meter, may come first.
    in_answer(answer).or_else(|| {
        let (before, _) = answer.split_once("\n{")?;
        if before.contains('{') { None } else { in_answer(&answer[before.len() + 1..]) }
    })
}

fn in_answer(answer: &str) -> Option<String> {
    if answer.starts_with('{') {
        // What follows the body is the client's own: `curl -w`, or `gh`'s summary.
        let body = serde_json::Deserializer::from_str(answer).into_iter().next()?.ok()?;
        in_body(&body)
    } else if answer.starts_with("HTTP/") {
        // After a redirect, the last response is the answer.
        let line = answer.lines().rfind(|line| line.starts_with("HTTP/"))?;
        let status = line.split(' ').nth(1)?.parse().ok()?;
        if ERROR_STATUSES.contains(&status) { Some(line.trim_end().to_owned()) } else { None }
    } else if answer.len() <= MAX_SENTENCE_BYTES && opens_with(answer, SENTENCE_OPENINGS) {
        Some(answer.trim_start_matches("### ").replace('\n', " "))
    } else {
        in_page(answer)
    }
}

/// A web server's own page, in plain text or HTML: `404 page not found`.
fn in_page(answer: &str) -> Option<String> {
    let heading = match answer.strip_prefix('<') {
        Some(markup) => markup.split_once("<title>")?.1.split('<').next()?,
        None if answer.len() <= MAX_SENTENCE_BYTES && !answer.contains('\n') => answer,
        None => return None,
    };
    let (status, reason) = heading.split_once([' ', ':'])?;
    let refuses = ERROR_STATUSES.contains(&status.parse().ok()?) && tells_of_trouble(reason);
    if refuses { Some(format!("Error {heading}")) } else { None }
}

pub fn tells_of_trouble(message: &str) -> bool {
    grade_prose(&prefix(message, MAX_SENTENCE_BYTES).to_ascii_lowercase()) == Grade::Trouble
}

/// A body that holds nothing but one text: a wrapped answer, or a bare complaint.
fn in_lone_field(name: &str, text: &str) -> Option<String> {
    if name == "result" {
        stated_in(text)
    } else if listed(MESSAGE_FIELDS, name) && tells_of_trouble(text) {
        Some(format!("Error: {}", text.replace('\n', " ")))
    } else {
        None
    }
}

fn in_body(body: &Map<String, Value>) -> Option<String> {
    if let (1, Some((name, Value::String(text)))) = (body.len(), body.iter().next())
        && name != "error"
        && name != "status"
    {
        return in_lone_field(name, text);
    }
    let has_data = body.get("data").is_some_and(|data| !data.is_null());
    let listed_error = body.get("errors").and_then(|errors| errors.get(0)).filter(|_| !has_data);
    let error = body.get("error").filter(|error| is_set(error)).or(listed_error);
    let inner = error.and_then(Value::as_object);
    let status = error_status(body).or_else(|| error_status(inner?));
    let denies = ["success", "ok"].iter().any(|name| body.get(*name) == Some(&Value::Bool(false)));
    let says_error = body.get("status").and_then(Value::as_str) == Some("error");
    if error.is_none() && status.is_none() && !denies && !says_error {
        return None;
    }
    let mut parts = vec![status.map_or("Error".to_owned(), |status| format!("Error {status}"))];
    parts.extend(error.and_then(Value::as_str).map(str::to_owned));
    parts.extend(inner.and_then(message).or_else(|| message(body)));
    if parts.len() == 1 {
        parts.push(error.map_or_else(|| Value::Object(body.clone()).to_string(), Value::to_string));
    }
    Some(parts.join(": ").replace('\n', " "))
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Bool(set) => *set,
        Value::String(text) => !text.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        // A number is more often a measured error than a reported one.
        Value::Null | Value::Number(_) | Value::Array(_) => false,
    }
}

fn error_status(fields: &Map<String, Value>) -> Option<u64> {
    let named = fields.iter().filter(|(name, _)| listed(STATUS_FIELDS, name));
    let mut codes =
        named.filter_map(|(_, value)| value.as_u64().or_else(|| value.as_str()?.parse().ok()));
    codes.find(|code| ERROR_STATUSES.contains(code))
}

fn message(fields: &Map<String, Value>) -> Option<String> {
    MESSAGE_FIELDS.iter().find_map(|name| fields.get(*name)?.as_str()).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_stated_without_its_ids() {
        for (answer, line) in [
            (
                r#"{"code": 404, "msg": "record missing", "data": null}"#,
                "Error 404: record missing",
            ),
            (r#"{"error":"unauthorized","status":401,"trace":"a1"}"#, "Error 401: unauthorized"),
            (r#"{"error":{"code":429,"message":"Slow down"}}"#, "Error 429: Slow down"),
            (r#"{"errors":[{"message":"No field `x`"}],"data":null}"#, "Error: No field `x`"),
            (r#"{"message":"Not Found","status":"404"}gh: Not Found"#, "Error 404: Not Found"),
            (r#"{"ok":false,"error":"channel_not_found"}"#, "Error: channel_not_found"),
            (r#"{"success":false}"#, r#"Error: {"success":false}"#),
            ("HTTP/2 301\r\nlocation: /a\r\n\r\nHTTP/2 503 \r\nserver: x", "HTTP/2 503"),
            (r#"{"result":"Error: No active project"}"#, "Error: No active project"),
            (r#"{"detail":"Not Found"}"#, "Error: Not Found"),
            ("== orders ==\n{\"errors\":[\"permission denied\"]}", "Error: permission denied"),
            ("404 page not found", "Error 404 page not found"),
            ("<html><head><title>502 Bad Gateway</title></head>", "Error 502 Bad Gateway"),
            ("### Error\nNo open page", "Error No open page"),
        ] {
            assert_eq!(stated_in(answer).as_deref(), Some(line));
        }
    }

    #[test]
    fn data_about_errors_is_no_refusal() {
        for answer in [
            r#"{"id":7,"status":"running","error":null}"#,
            r#"{"status":200,"message":"Success","errors":[]}"#,
            r#"{"error":0.02,"epoch":3}"#,
            r#"{"data":{"a":1},"errors":[{"message":"b is hidden"}]}"#,
            r#"{"events":[{"error":"disk full"}]}"#,
            "HTTP/1.1 200 OK\r\n\r\nError: none",
            r#"{"code":20000,"message":"Done"}"#,
            r#"{"code":40210,"city":"Louisville"}"#,
            r#"{"message":"Saved"}"#,
            r#"{"result":"3 errors were logged"}"#,
            "404 requests served",
            "Error handling is described below",
        ] {
            assert_eq!(stated_in(answer), None, "{answer}");
        }
    }
}
