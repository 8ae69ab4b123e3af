//! Format 1 kept a session's findings beside its state, in `ledger.jsonl`: a line for each call,
//! after one line that summed up all earlier calls once the file had grown.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::engine::call::{Call, Check, Effect, Failure, Hash, Outcome};
use crate::engine::record::Record;
use crate::store::files;

pub const FILE: &str = "ledger.jsonl";

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Line {
    Folded(Map<String, Value>),
    Fact(Box<Fact>),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fact {
    effect: Effect,
    files: Vec<String>,
    commit: Option<String>,
    check: Option<Check>,
    view: Hash,
    failure: Option<Failure>,
}

pub fn record(ledger: &[u8]) -> Record {
    let mut record = Record::default();
    for line in files::parse_lines(ledger) {
        match line {
            Line::Folded(folded) => record = from_folded(&folded.into()).unwrap_or_default(),
            Line::Fact(fact) => {
                let Fact { effect, files, commit, check, view, failure } = *fact;
                let outcome = failure.map_or(Outcome::Passed(view), Outcome::Failed);
                let call = Call { effect, files, commit, check, outcome, ..Call::default() };
                record.see(&Call { key: view, view, ..call });
            }
        }
    }
    record
}

fn from_folded(folded: &Value) -> serde_json::Result<Record> {
    let list = |name: &str| folded[name].as_array().cloned().unwrap_or_default();
    let files = list("files");
    let numbers = |paths: &Value| -> Value {
        let paths = paths.as_array().into_iter().flatten();
        paths.filter_map(|path| files.iter().position(|file| file[0] == *path)).collect()
    };

    let mut checks = Vec::new();
    for run in list("runs") {
        let last = json!({"view": run["view"], "changes": run["changes"]});
        checks.push(json!({"check": run["check"], "last": last}));
    }
    let mut findings = list("findings");
    for finding in findings.iter_mut().filter(|it| it.is_object()) {
        let check = finding["check"].take();
        if !checks.iter().any(|known| known["check"]["id"] == check["id"]) {
            checks.insert(0, json!({"check": check, "last": {}}));
        }
        for known in &mut checks {
            if known["check"]["id"] == check["id"] && finding["failing"] == true {
                known["last"]["failing"] = finding["signature"].clone();
            }
        }
        finding["check"] = check["id"].clone();
        finding["edited"] = numbers(&finding["edited"]);
        finding["broken_by"] = numbers(&finding["broken_by"]);
    }
    let mut attempts = list("attempts");
    for attempt in attempts.iter_mut().filter(|it| it.is_object()) {
        attempt["edited"] = numbers(&attempt["edited"]);
        let with_impact = |impact: &'static str| {
            let titles = attempt[impact].as_array().into_iter().flatten();
            titles.map(move |stored| json!([impact, title(stored)]))
        };
        let impacts = ["fixed", "broke", "still_failing", "changed", "found"];
        attempt["findings"] = impacts.into_iter().flat_map(with_impact).collect();
    }
    let numbered = files.iter().enumerate();
    let files: Value = numbered
        .map(|(number, file)| json!({"number": number, "path": file[0], "last_edit": file[1]}))
        .collect();
    let mut record = folded.clone();
    record["checks"] = checks.into();
    record["findings"] = findings.into();
    record["attempts"] = attempts.into();
    record["files"] = files;
    serde_json::from_value(record)
}

/// The first release stored a title as Markdown: a code span, then any error in brackets.
fn title(stored: &Value) -> Value {
    let Some(text) = stored.as_str() else { return stored.clone() };
    let inside = text.trim_start_matches('`');
    let backticks = &text[..text.len() - inside.len()];
    let (name, rest) = inside.split_once(backticks).unwrap_or((inside, ""));
    let error = rest.strip_prefix(" (").and_then(|rest| rest.strip_suffix(')'));
    json!({"name": name.trim(), "error": error})
}
