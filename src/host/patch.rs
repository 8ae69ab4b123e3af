//! Reads the `*** Begin Patch` format, in which several hosts' models edit files.

use crate::engine::call::{FileChange, FileEdit};

const HEADING: &str = "\n*** ";

pub fn edits(patch: &str) -> Vec<FileEdit<'_>> {
    let mut edits: Vec<FileEdit> = Vec::new();
    for section in patch.split(HEADING).skip(1) {
        let (heading, body) = section.split_once('\n').unwrap_or((section, ""));
        let Some((verb, path)) = heading.trim_end().split_once(": ") else { continue };
        let change = match verb {
            "Add File" => {
                FileChange::Content(hunks(body).into_iter().map(|(_, new)| new).collect())
            }
            "Delete File" => FileChange::Removal,
            // A move follows the heading of its file, and takes the hunks to the new path.
            "Update File" | "Move to" => FileChange::Hunks(hunks(body)),
            _ => continue,
        };
        edits.push(FileEdit { path, change });
    }
    edits
}

/// The text before and after each hunk of a diff.
pub fn hunks(diff: &str) -> Vec<(String, String)> {
    let mut hunks = Vec::new();
    let mut hunk = (String::new(), String::new());
    for line in diff.lines().chain(["@@"]) {
        let (mark, text) = line.split_at_checked(1).unwrap_or((" ", line));
        if mark == "@" {
            hunks.push(std::mem::take(&mut hunk));
            continue;
        }
        for (side, others_mark) in [(&mut hunk.0, "+"), (&mut hunk.1, "-")] {
            if mark != others_mark {
                side.push_str(text);
                side.push('\n');
            }
        }
    }
    hunks.retain(|(old, new)| old != new);
    hunks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_of_a_patch_is_read() {
        let patch = "*** Begin Patch\n*** Update File: a.txt\n@@ fn a\n same\n-one\n+two\n@@\n-x\n\
            *** Add File: b.txt\n+new\n*** Delete File: c.txt\n*** End Patch";
        let read: Vec<String> = (edits(patch).into_iter())
            .map(|edit| match edit.change {
                FileChange::Hunks(hunks) => format!("{} {hunks:?}", edit.path),
                FileChange::Content(content) => format!("{} {content:?}", edit.path),
                FileChange::Removal => format!("{} gone", edit.path),
            })
            .collect();
        let updated = r#"a.txt [("same\none\n", "same\ntwo\n"), ("x\n", "")]"#;
        assert_eq!(read, [updated, r#"b.txt "new\n""#, "c.txt gone"]);
    }
}
