//! The rules' states and the open incidents. Format 1 kept them under other names, and had a kind
//! of incident for each scope.

use serde_json::{Value, json};

use super::json::{default, each, rename, set, take};

pub fn session(session: &mut Value) {
    each(session, "loops/*/history").into_iter().for_each(history);
    each(session, "loops/*/incident").into_iter().for_each(incident);
    let mut wide = take(session, "wide").unwrap_or(json!({}));
    for path in ["run", "subagents/known/*", "subagents/relay"] {
        each(&mut wide, path).into_iter().for_each(edited);
    }
    let alerts = each(session, "alerts/*").into_iter().map(|entry| json!({"entry": entry}));
    let loops = each(&mut wide, "incidents/*").into_iter().map(Value::take);
    let incidents: Vec<Value> = loops.chain(alerts).collect();
    set(session, "incidents", incidents);

    let mut rules = gather(
        &wide,
        &[("subagents", "respawn"), ("turns", "idle_turns"), ("compactions", "compaction")],
    );
    each(&mut rules, "respawn").into_iter().for_each(|state| rename(state, "relay", "failing"));
    each(&mut rules, "idle_turns").into_iter().for_each(|state| rename(state, "worth", "gain"));
    set(session, "rules", rules);

    rename(&mut wide, "run", "current");
    rename(&mut wide, "runs_started", "started");
    set(session, "runs", wide);
}

/// The files of a run or a subagent, among which format 1 did not tell notes from code.
pub fn edited(holder: &mut Value) {
    if let Some(files) = take(holder, "edited") {
        set(holder, "edited", json!({"code": files}));
    }
}

fn incident(incident: &mut Value) {
    rename(incident, "certainty", "verdict");
    // The first release stored no verdict, and never stopped anything for these two shapes.
    let only_warns = incident["shape"] == "poll" || incident["shape"] == "same-output";
    default(incident, "verdict", if only_warns { "advisory" } else { "certain" });
    if incident["shape"] == "same-log" {
        set(incident, "shape", "same-finding");
    }
    let fields = ["keys", "step", "time", "changes", "denials", "denied"];
    let calls = gather(incident, &fields.map(|name| (name, name)));
    set(incident, "calls", calls);
}

fn history(history: &mut Value) {
    for error in each(history, "errors/*") {
        rename(error, "signature", "root");
        rename(error, "venues", "targets");
        rename(error, "stubborn", "same_lines");
    }
    let mut rules = gather(
        history,
        &[
            ("retry", "retry"),
            ("returns", "oscillation"),
            ("results", "repeat"),
            ("novelty", "nothing_new"),
        ],
    );
    each(&mut rules, "nothing_new")
        .into_iter()
        .for_each(|it| rename(it, "overwritten", "last_act"));
    if let Some(cycle) = take(history, "cycle") {
        rules["repeat"]["cycle"] = cycle;
    }
    rules["same_error"] = gather(history, &[("errors", "errors")]);
    rules["futile_fix"] = json!({"counts": futile_counts(history), "commits": 1});
    rules["no_progress"] = plateaus(history).into();
    *history = rules;
}

/// Format 1 kept the rounds of checks and of reviews apart.
fn plateaus(history: &mut Value) -> Vec<Value> {
    let mut plateaus = Vec::new();
    for check in each(history, "checks/*") {
        let Some(mut plateau) = take(check, "plateau") else { continue };
        rename(&mut plateau, "failures", "fewest_findings");
        set(&mut plateau, "subject", check["id"].clone());
        plateaus.push(plateau);
    }
    for review in each(history, "reviews/*") {
        set(review, "is_review", true);
        plateaus.push(review.take());
    }
    plateaus
}

/// Format 1 counted what stayed the same apart for each check, and for each call that was read off.
fn futile_counts(history: &Value) -> Vec<Value> {
    let mut counts = Vec::new();
    for check in history["checks"].as_array().into_iter().flatten() {
        let same = &check["same"];
        let kind = if same["failed"] == true { "failure" } else { "output" };
        counts.push((kind, &same["outcome"], &check["id"], &same["paced"]));
    }
    for reading in history["readings"].as_array().into_iter().flatten() {
        counts.push(("reading", &reading["result"], &reading["key"], &reading["paced"]));
    }
    let count = |(kind, id, source, paced): (&str, &Value, &Value, &Value)| json!({"kind": kind, "id": id, "sources": [source], "paced": paced});
    let counts = counts.into_iter().filter(|(_, id, ..)| id.is_number()).map(count);
    counts.chain(log_count(&history["pipeline"])).collect()
}

/// The failure of the latest CI log, which was read since the last commit or else before it.
fn log_count(logs: &Value) -> Option<Value> {
    let is_current = logs["current"][0].is_number();
    let id = logs[if is_current { "current" } else { "earlier" }].as_array()?.last()?;
    let is_alike = !is_current || logs["counted"] == true;
    let tally =
        if is_alike { logs["tally"].clone() } else { json!([1, logs["latest"], logs["latest"]]) };
    let paced = json!({"tally": tally, "half": false});
    Some(json!({"kind": "log", "id": id, "paced": paced, "last_fix": u32::from(is_current)}))
}

/// A new object with a copy of each of these fields that `old` has, under its new name.
fn gather(old: &Value, names: &[(&str, &str)]) -> Value {
    let present = names.iter().filter(|(name, _)| !old[name].is_null());
    present.map(|(name, new_name)| (*new_name, old[name].clone())).collect()
}
