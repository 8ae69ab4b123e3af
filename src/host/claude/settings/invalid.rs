//! Values for which the client sets a whole settings file aside, hooks included. Its own schema
//! is far larger: these are the settings that people most often write by hand.

use serde_json::Value;

const PERMISSION_MODES: &[&str] =
    &["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];

/// A setting as a JSON pointer, the test of its value, and what that should be.
type Constraint = (&'static str, fn(&Value) -> bool, &'static str);

const CONSTRAINTS: &[Constraint] = &[
    ("/permissions", Value::is_object, "an object"),
    ("/permissions/allow", Value::is_array, "a list"),
    ("/permissions/ask", Value::is_array, "a list"),
    ("/permissions/deny", Value::is_array, "a list"),
    ("/permissions/additionalDirectories", Value::is_array, "a list"),
    ("/permissions/defaultMode", is_permission_mode, "a mode such as \"acceptEdits\""),
    ("/cleanupPeriodDays", Value::is_number, "a number"),
    ("/env", Value::is_object, "an object"),
    ("/model", Value::is_string, "a string"),
];

fn is_permission_mode(mode: &Value) -> bool {
    PERMISSION_MODES.iter().any(|known| mode == known)
}

/// The first such setting's name, and what it should be.
pub fn first_in(settings: &Value) -> Option<(String, &'static str)> {
    let (pointer, _, expected) = CONSTRAINTS.iter().find(|(pointer, is_valid, _)| {
        settings.pointer(pointer).is_some_and(|value| !is_valid(value))
    })?;
    Some((pointer[1..].replace('/', "."), expected))
}
