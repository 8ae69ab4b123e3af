//! Paths as text, in the form of any system. No file is looked at.

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(path)
}

/// `path` as seen from `folder`, when it lies inside it.
pub fn relative<'a>(path: &'a str, folder: &str) -> &'a str {
    let inside = path
        .strip_prefix(folder.trim_end_matches(['/', '\\']))
        .and_then(|rest| rest.strip_prefix(['/', '\\']));
    inside.filter(|_| !folder.is_empty()).unwrap_or(path)
}

/// `path` joined to `folder` with `.` and `..` worked out, using forward slashes.
pub fn resolve(folder: &str, path: &str) -> String {
    // Nearly every path that the host gives is in that form already.
    if path.starts_with('/')
        && !path.ends_with('/')
        && !["/.", "//", "\\"].iter().any(|odd| path.contains(odd))
    {
        return path.to_owned();
    }
    let absolute = path.starts_with(['/', '\\', '~', '$']) || path.as_bytes().get(1) == Some(&b':');
    let joined =
        if absolute || folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") };
    let mut parts: Vec<&str> = Vec::new();
    for part in joined.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root = if joined.starts_with(['/', '\\']) { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_resolve_without_the_disk() {
        assert_eq!(resolve("/repo/src", "../docs/./a.md"), "/repo/docs/a.md");
        assert_eq!(resolve("/repo", "C:\\work\\a.rs"), "C:/work/a.rs");
        assert_eq!(relative("/repository/a.rs", "/repo"), "/repository/a.rs");
        assert_eq!(relative("/repo/a.rs", "/repo"), "a.rs");
    }
}
