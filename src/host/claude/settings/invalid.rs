//! Values for which the client sets a whole settings file aside, hooks included. Its own schema
//! is far larger: these are the settings that people most often write by hand.

use serde_json::Value;

const PERMISSION_MODES: &[&str] =
    &["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];

struct Setting {
    /// As a JSON pointer.
    place: &'static str,
    is_valid: fn(&Value) -> bool,
    expected: &'static str,
}

const fn list(place: &'static str) -> Setting {
    Setting { place, is_valid: Value::is_array, expected: "a list" }
}

const SETTINGS: &[Setting] = &[
    Setting { place: "/permissions", is_valid: Value::is_object, expected: "an object" },
    list("/permissions/allow"),
    list("/permissions/ask"),
    list("/permissions/deny"),
    list("/permissions/additionalDirectories"),
    Setting {
        place: "/permissions/defaultMode",
        is_valid: |mode| PERMISSION_MODES.iter().any(|known| mode == known),
        expected: "a mode such as \"acceptEdits\"",
    },
    Setting { place: "/cleanupPeriodDays", is_valid: Value::is_number, expected: "a number" },
    Setting { place: "/env", is_valid: Value::is_object, expected: "an object" },
    Setting { place: "/model", is_valid: Value::is_string, expected: "a string" },
];

/// The first such setting's name, and what it should be.
pub fn first_in(settings: &Value) -> Option<(String, &'static str)> {
    let is_invalid = |setting: &&Setting| {
        settings.pointer(setting.place).is_some_and(|value| !(setting.is_valid)(value))
    };
    let setting = SETTINGS.iter().find(is_invalid)?;
    Some((setting.place[1..].replace('/', "."), setting.expected))
}
