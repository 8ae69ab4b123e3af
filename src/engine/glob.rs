//! The patterns of `scope` and `protect`.

use crate::engine::text::file_name;

/// Each choice of each pair of braces is tried in turn, so a short pattern can stand for millions.
/// A project's patterns come with a clone, and are matched before every edit.
const MAX_ALTERNATIVES: usize = 1000;
const MAX_PATTERN_BYTES: usize = 256;

/// A pattern that does not parse would silently match nothing.
pub fn validate(globs: &[String]) -> Result<(), String> {
    let mut total = 0_usize;
    for glob in globs {
        if glob.len() > MAX_PATTERN_BYTES {
            return Err(format!("a pattern is longer than {MAX_PATTERN_BYTES} bytes: split it up"));
        }
        fast_glob::validate(glob)
            .map_err(|error| format!("`{glob}` is not a valid pattern: {error}"))?;
        total = total.saturating_add(alternatives(glob));
        if total > MAX_ALTERNATIVES {
            return Err(format!(
                "with `{glob}` the patterns stand for over {MAX_ALTERNATIVES} alternatives: \
                 use fewer, or fewer braces"
            ));
        }
    }
    Ok(())
}

/// How many patterns its braces spell out, at most.
fn alternatives(glob: &str) -> usize {
    let mut product = 1_usize;
    let mut open_choices = Vec::new();
    let mut bytes = glob.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, open_choices.last_mut()) {
            (b'\\', _) => drop(bytes.next()),
            (b'{', _) => open_choices.push(1),
            (b',', Some(choices)) => *choices += 1,
            // Within a class a brace is a letter, and would close a pair too soon.
            (b'[', _) => drop(bytes.by_ref().skip(1).find(|&byte| byte == b']')),
            (b'}', _) => product = product.saturating_mul(open_choices.pop().unwrap_or(1)),
            _ => {}
        }
    }
    open_choices.into_iter().fold(product, usize::saturating_mul)
}

/// A folder covers its contents, a pattern with no slash also matches a file's name at any depth,
/// and a leading slash ties it to the project's root.
pub fn matches(glob: &str, path: &str) -> bool {
    let by_name = !glob.trim_end_matches('/').contains('/');
    let glob = glob.trim_start_matches("./").trim_end_matches('/');
    let glob = if path.starts_with('/') { glob } else { glob.trim_start_matches('/') };
    fast_glob::glob_match(glob, path)
        || fast_glob::glob_match(format!("{glob}/**"), path)
        || glob.strip_suffix("/**") == Some(path)
        || (by_name && fast_glob::glob_match(glob, file_name(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_people_write_them() {
        for glob in
            ["src", "src/", "./src", "/src", "src/**", "src/*/a.rs", "*.rs", "a.rs", "{src,lib}/**"]
        {
            assert!(matches(glob, "src/x/a.rs"), "{glob}");
        }
        for glob in ["sr", "x", "/a.rs", "./a.rs", "src/*.rs"] {
            assert!(!matches(glob, "src/x/a.rs"), "{glob}");
        }
    }

    #[test]
    fn patterns_that_would_take_long_are_refused() {
        assert_eq!(validate(&["{src,lib,app}/**/*.{js,jsx,ts,tsx}".to_owned()]), Ok(()));
        for globs in [
            vec!["{,,,,,}".repeat(9)],
            vec!["{[}],,,,,}".repeat(9)],
            vec!["{a,{b,c}}".repeat(7)],
            vec!["{a,b}".repeat(9); 2],
            vec!["a".to_owned(); 1001],
            vec!["a".repeat(257)],
        ] {
            assert!(validate(&globs).is_err(), "{}", globs[0]);
        }
    }
}
