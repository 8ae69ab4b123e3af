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
    for name in ["same", "plateau", "reruns"] {
        let of_check = |check: &mut Value| Some(json!([check["id"].clone(), take(check, name)?]));
        let counts: Vec<Value> =
            each(history, "checks/*").into_iter().filter_map(of_check).collect();
        set(history, name, counts);
    }
    let mut rules = gather(history, &[("retry", "retry"), ("returns", "oscillation")]);
    let parts: [(&str, &[(&str, &str)]); 5] = [
        ("futile_fix", &[("pipeline", "ci_logs")]),
        ("same_error", &[("errors", "errors"), ("pipeline", "ci_logs")]),
        ("repeat", &[("results", "results"), ("cycle", "cycle")]),
        ("no_progress", &[("plateau", "checks"), ("reviews", "reviews")]),
        ("nothing_new", &[("reruns", "checks"), ("novelty", "novelty")]),
    ];
    for (rule, fields) in parts {
        rules[rule] = gather(history, fields);
    }
    rules["futile_fix"]["counts"] = futile_counts(history).into();
    set(history, "rules", rules);
}

/// Format 1 counted what stayed the same apart for each check, and for each call that was read off.
fn futile_counts(history: &Value) -> Vec<Value> {
    let mut counts = Vec::new();
    for pair in history["same"].as_array().into_iter().flatten() {
        let (check, same) = (&pair[0], &pair[1]);
        let kind = if same["failed"] == true { "failure" } else { "output" };
        counts.push((kind, &same["outcome"], check, &same["paced"]));
    }
    for reading in history["readings"].as_array().into_iter().flatten() {
        counts.push(("reading", &reading["result"], &reading["key"], &reading["paced"]));
    }
    let count = |(kind, id, source, paced): (&str, &Value, &Value, &Value)| json!({"kind": kind, "id": id, "sources": [source], "paced": paced});
    counts.into_iter().filter(|(_, id, ..)| id.is_number()).map(count).collect()
}

/// A new object with a copy of each of these fields that `old` has, under its new name.
fn gather(old: &Value, names: &[(&str, &str)]) -> Value {
    let present = names.iter().filter(|(name, _)| !old[name].is_null());
    present.map(|(name, new_name)| (*new_name, old[name].clone())).collect()
}
