//! Lists that keep only their latest entries, so that state stays bounded.

/// Moves the entry that `matches`, or a new one, to the end of a list that keeps its latest
/// `capacity`.
pub fn latest<T>(
    list: &mut Vec<T>,
    capacity: usize,
    matches: impl Fn(&T) -> bool,
    new: impl FnOnce() -> T,
) -> &mut T {
    match list.iter().position(matches) {
        Some(at) => list[at..].rotate_left(1),
        None => remember(list, capacity, new()),
    }
    let last = list.len() - 1;
    &mut list[last]
}

/// Appends to a list that keeps its latest `capacity` entries.
pub fn remember<T>(list: &mut Vec<T>, capacity: usize, entry: T) {
    list.drain(..(list.len() + 1).saturating_sub(capacity).min(list.len()));
    list.push(entry);
}
