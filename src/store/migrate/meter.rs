//! The count of a session's tokens. Format 1 kept a total and the latest messages for each file.

use serde_json::{Map, Value, json};

pub fn meter(stored: Value) -> Value {
    let Some(files) = stored.as_object().filter(|_| stored.get("cursors").is_none()) else {
        return stored;
    };
    // The first release counted tokens without their cost. Such a transcript is read anew.
    let files = || files.iter().filter(|(_, file)| !file["cost"].is_null());
    let sum = |field: &str| {
        files().filter_map(|(_, file)| file[field].as_u64()).fold(0, u64::saturating_add)
    };
    let mut cursors = Map::new();
    let mut requests = Map::new();
    for (name, file) in files() {
        cursors.insert(name.clone(), json!({"offset": file["offset"]}));
        let pairs = |field: &str| file[field].as_array().into_iter().flatten();
        for pair in pairs("recent") {
            let paid = pairs("recent_costs").find(|paid| paid[0] == pair[0]);
            let cost = paid.map_or(json!(0), |paid| paid[1].clone());
            let counted =
                json!({"number": 0, "identity": pair[0], "tokens": pair[1], "cost": cost});
            requests.insert(pair[0].to_string(), counted);
        }
    }
    json!({
        "total": {"tokens": sum("tokens"), "cost": sum("cost")},
        "tally": {"requests": requests},
        "cursors": cursors,
    })
}
