//! What a release stored or wired goes on working in every later one. The fixtures are never
//! edited, and are judged only by what the commands and the hook then do.

mod first;
mod full;
#[cfg(unix)]
mod wiring;

use std::fs;
use std::path::Path;

use serde_json::json;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::support::state::everything_under;
use crate::support::{Sandbox, repository};

/// Where the full stores were written: a `home` and a `project`, as in a sandbox.
const WRITTEN_IN: &str = "/srv/dev";
const WRITTEN_AT: i64 = 1_798_554_533;

/// Copies a fixture's files, with each pair's first text replaced in their names and contents.
fn copy(fixture: &str, target: &Path, replacements: &[(String, String)]) {
    let replaced = |text: &str| {
        replacements.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new))
    };
    let source = repository().join("fixtures").join(fixture);
    for file in everything_under(&source).iter().filter(|path| path.is_file()) {
        let copy = target.join(replaced(file.strip_prefix(&source).unwrap().to_str().unwrap()));
        let bytes = fs::read(file).unwrap();
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, str::from_utf8(&bytes).map_or(bytes.clone(), |text| replaced(text).into()))
            .unwrap();
    }
}

/// The hash of format 1: 48 bits of XXH3, chained over the parts.
fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> u64 {
    parts.into_iter().fold(0, |hash, part| xxh3_64_with_seed(part.as_bytes(), hash) >> 16)
}

fn hashed<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    format!("{:012x}", hash(parts))
}

/// The same sessions in each format.
fn full_stores() -> [Sandbox; 2] {
    ["format-1-full", "format-2"].map(full_store)
}

/// A fixture, as if it had been written in this sandbox a moment ago. The store names projects and
/// files by their paths and by hashes of them, so both are replaced.
fn full_store(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let fixture = repository().join("fixtures").join(name);
    let old_project = hashed(["/", "srv", "dev", "project"]);
    let new_project = hashed(sandbox.project.iter().map(|part| part.to_str().unwrap()));
    // A waiting outcome holds the hash of its working folder, as a number.
    let old_folder = hash([format!("{WRITTEN_IN}/project").as_str()]);
    let new_folder = hash([sandbox.project.to_str().unwrap().replace('\\', "/").as_str()]);
    let mut replacements =
        vec![(old_project, new_project), (old_folder.to_string(), new_folder.to_string())];
    for path in everything_under(&fixture) {
        let inside = path.strip_prefix(&fixture).unwrap();
        let old = format!("{WRITTEN_IN}/{}", inside.to_str().unwrap().replace('\\', "/"));
        let new = sandbox.root.join(inside);
        let new = new.to_str().unwrap();
        replacements.push((hashed([old.as_str()]), hashed([new])));
        replacements.push((format!("{old:?}"), format!("{new:?}")));
    }
    let project = json!(sandbox.project).to_string();
    let unclosed = project.trim_end_matches('"');
    replacements.push((format!("\"{WRITTEN_IN}/project/"), format!("{unclosed}/")));
    copy(name, &sandbox.root, &replacements);
    sandbox.set_clock(WRITTEN_AT + 30);
    sandbox
}
