//! Small edits of JSON values. Each does nothing to a value that is not of the expected kind.

use serde_json::Value;

/// Every value at a path such as `loops/*/incident`, where `*` stands for each item of an array.
pub fn each<'a>(value: &'a mut Value, path: &str) -> Vec<&'a mut Value> {
    let mut found = vec![value];
    for name in path.split('/') {
        let inside = |value: &'a mut Value| match (name, name.parse::<usize>()) {
            ("*", _) => value.as_array_mut().into_iter().flatten().collect(),
            (_, Ok(index)) => Vec::from_iter(value.get_mut(index)),
            _ => Vec::from_iter(value.get_mut(name)),
        };
        found = found.into_iter().flat_map(inside).filter(|value| !value.is_null()).collect();
    }
    found
}

/// Removes a field, and returns it unless it was absent or null.
pub fn take(object: &mut Value, name: &str) -> Option<Value> {
    object.as_object_mut()?.remove(name).filter(|value| !value.is_null())
}

pub fn set(object: &mut Value, name: &str, value: impl Into<Value>) {
    if let Some(fields) = object.as_object_mut() {
        fields.insert(name.to_owned(), value.into());
    }
}

/// Sets a field that is absent or null.
pub fn default(object: &mut Value, name: &str, value: impl Into<Value>) {
    if object[name].is_null() {
        set(object, name, value);
    }
}

pub fn rename(object: &mut Value, old: &str, new: &str) {
    if let Some(value) = take(object, old) {
        set(object, new, value);
    }
}
