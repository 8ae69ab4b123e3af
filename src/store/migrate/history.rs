//! A project's `history.json`. Format 1 had one circuit for the project, and format 2 has one for
//! each job, which for those runs is their prompt.

use serde_json::{Value, json};

use super::json::{each, set, take};
use super::rules;

/// The longest cool-down of a circuit that refused runs for a failure. For the same work it was
/// less.
const WAIT_ON_A_FAILURE: u64 = 7 * 24 * 60 * 60;

pub fn history(history: &mut Value) {
    let Some(mut circuit) = take(history, "circuit") else { return };
    let was_refusing = circuit["trip"]["max_wait"] == WAIT_ON_A_FAILURE;
    each(&mut circuit, "evidence/1/*").into_iter().for_each(rules::edited);
    let mut runs: Vec<Value> =
        each(&mut circuit, "runs/latest/*").into_iter().map(Value::take).collect();
    for run in &mut runs {
        if was_refusing {
            // Edits to ever other files now excuse a run, but a job that was refused must stay so.
            take(run, "edited");
        }
        rules::edited(run);
    }
    for incident in each(&mut circuit, "trip/incident") {
        set(incident, "verdict", if was_refusing { "runaway" } else { "advisory" });
    }

    // The incident goes to the job of its latest run.
    let evidence = circuit["evidence"][1].as_array().cloned().unwrap_or_default();
    let mut jobs: Vec<Value> = Vec::new();
    for run in runs.iter().rev().chain(evidence.last()) {
        let key = &run["prompt"];
        if jobs.iter().any(|job| job["key"] == *key) {
            continue;
        }
        let own: Vec<&Value> = runs.iter().filter(|run| run["prompt"] == *key).collect();
        let forgotten = circuit["runs"]["forgotten"].as_u64().filter(|_| own.len() == runs.len());
        let state = json!({"latest": own, "forgotten": forgotten.unwrap_or(0)});
        let mut own_circuit = json!({"rules": {"stuck_runs": state}});
        if evidence.last().is_some_and(|last| last["prompt"] == *key) {
            own_circuit["trip"] = circuit["trip"].clone();
            own_circuit["evidence"] = circuit["evidence"].clone();
        }
        jobs.insert(0, json!({"key": key, "active_at": run["at"], "circuit": own_circuit}));
    }
    set(history, "jobs", jobs);
}
