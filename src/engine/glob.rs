//! The patterns of the settings `scope`, `protect` and `ignore`.
//!
//! A matcher takes about 50 µs to build, and the hook starts afresh for every call. So one is built
//! only for a text that holds the pattern's fixed parts.

use globset::{Glob, GlobBuilder, GlobSet};

use crate::engine::text::file_name;

/// A project's patterns come with a clone, and are matched before every edit.
const MAX_PATTERNS: usize = 1000;
const MAX_PATTERN_BYTES: usize = 256;

/// Refuses a list that would silently match nothing, or hold the hook up.
pub fn validate(globs: &[String]) -> Result<(), String> {
    if globs.len() > MAX_PATTERNS {
        return Err(format!(
            "there are over {MAX_PATTERNS} patterns: name folders in place of files"
        ));
    }
    for glob in globs {
        if glob.len() > MAX_PATTERN_BYTES {
            return Err(format!("a pattern is longer than {MAX_PATTERN_BYTES} bytes: split it up"));
        }
        path_glob(glob)
            .map_err(|error| format!("`{glob}` is not a valid pattern: {}", error.kind()))?;
    }
    Ok(())
}

/// A folder covers its contents, a pattern with no slash also matches a file's name at any depth,
/// and a leading slash ties it to the project's root.
pub fn matches(glob: &str, path: &str) -> bool {
    let by_name = !glob.trim_end_matches('/').contains('/');
    let glob = glob.trim_start_matches("./").trim_end_matches('/');
    let glob = if path.starts_with('/') { glob } else { glob.trim_start_matches('/') };
    if glob.strip_suffix("/**") == Some(path) {
        return true;
    }
    let before_choices = glob.split(['{', '[', '\\']).next().unwrap_or_default();
    if !before_choices.split(['*', '?', '/']).all(|fixed| path.contains(fixed)) {
        return false;
    }
    let Some(matcher) = path_glob(glob).ok().and_then(matcher) else { return false };
    let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    matcher.is_match(path)
        || folders.any(|folder| matcher.is_match(folder))
        || (by_name && matcher.is_match(file_name(path)))
}

/// Whether the pattern matches a call's description, whole or up to a space. Commands are full of
/// brackets and slashes, so only `*` and `?` are special here.
pub fn matches_call(pattern: &str, description: &str) -> bool {
    if !pattern.split(['*', '?']).all(|fixed| description.contains(fixed)) {
        return false;
    }
    let mut glob = String::new();
    for character in pattern.replace('\\', "/").chars() {
        match character {
            '*' if glob.ends_with('*') => {}
            '[' | '{' | '}' => glob.extend(['[', character, ']']),
            _ => glob.push(character),
        }
    }
    let glob = Glob::new(&format!("{glob} *")).ok();
    let description = format!("{} ", description.replace('\\', "/"));
    glob.and_then(matcher).is_some_and(|matcher| matcher.is_match(description))
}

fn path_glob(glob: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(glob)
        .literal_separator(true)
        .backslash_escape(true)
        .empty_alternates(true)
        .build()
}

/// A set of one, since `Glob::compile_matcher` panics on a pattern that is too large.
fn matcher(glob: Glob) -> Option<GlobSet> {
    GlobSet::builder().add(glob).build().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_people_write_them() {
        for glob in [
            "src", "src/", "./src", "/src", "src/**", "src/*/a.rs", "*.rs", "a.rs", "{src,lib}/**",
            "**/x", "src/**/a.rs", "src/x/a{,.test}.rs", "{lib,{app,src}}/[xy]",
        ] {
            assert!(matches(glob, "src/x/a.rs"), "{glob}");
        }
        for glob in ["sr", "x", "/a.rs", "./a.rs", "src/*.rs"] {
            assert!(!matches(glob, "src/x/a.rs"), "{glob}");
        }
    }

    #[test]
    fn a_call_is_matched_whole_or_up_to_a_space() {
        for (pattern, call, expected) in [
            ("make flash", "make flash", true),
            ("make flash", "make flash PORT=1", true),
            ("make flash", "make flashy", false),
            ("flash", "make flash", false),
            ("mcp__web__*", "mcp__web__click {\"a\":1}", true),
            ("Edit src/**.r?", "Edit src/x/a.rs", true),
            ("[ -f {a,b} ]", "[ -f {a,b} ] && ls", true),
            (r".\run.ps1", r".\run.ps1 -Quiet", true),
        ] {
            assert_eq!(matches_call(pattern, call), expected, "{pattern}: {call}");
        }
    }

    #[test]
    fn broken_and_oversized_lists_are_refused() {
        for globs in [vec!["{a".to_owned()], vec!["a".to_owned(); 1001], vec!["a".repeat(257)]] {
            assert!(validate(&globs).is_err(), "{}", globs[0]);
        }
    }
}
