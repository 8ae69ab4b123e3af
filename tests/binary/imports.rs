//! The direction of the source's imports, which neither the compiler nor clippy checks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use proc_macro2::{TokenStream, TokenTree};

use crate::support::repository;
use crate::support::state::everything_under;

/// A module or an item, from the crate's root.
type Path = Vec<String>;

/// The paths that each file names outside its tests, by the file's module.
struct Source(BTreeMap<Path, Named>);

struct Named {
    all: Vec<Path>,
    /// Without those that it only hands on with `pub use`.
    used: Vec<Path>,
}

impl Source {
    fn read() -> Self {
        let root = repository().join("src");
        let mut files = everything_under(&root);
        files.retain(|file| file.extension().is_some_and(|extension| extension == "rs"));
        let outside_library = ["main.rs", "tests.rs", "runners/samples.rs"];
        files.retain(|file| !outside_library.iter().any(|name| file.ends_with(name)));
        Self::of(files.iter().map(|file| {
            let name = file.strip_prefix(&root).unwrap().with_extension("");
            (name.to_str().unwrap().to_owned(), fs::read_to_string(file).unwrap())
        }))
    }

    fn of(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let parse = |(name, text): (String, String)| {
            let parts = name.split(['/', '\\']).filter(|part| !["mod", "lib"].contains(part));
            let module: Path = parts.map(str::to_owned).collect();
            let paths = |code: &str| {
                let mut named = Vec::new();
                collect_paths(code.parse().unwrap(), &[], &mut named);
                named.iter().map(|path| from_root(&module, path)).collect::<Vec<_>>()
            };
            let code = without_exports(&text);
            let words: BTreeSet<&str> =
                code.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
            let all = paths(&text);
            let mut used = all.clone();
            let in_code = paths(&code);
            used.retain(|path| {
                in_code.contains(path) || path.last().is_some_and(|name| words.contains(&**name))
            });
            (module, Named { all, used })
        };
        Self(files.into_iter().map(parse).collect())
    }

    /// The file that defines what a path names, through the `use` lines of folders on the way.
    fn definer(&self, path: &[String]) -> Path {
        let depth = (0..=path.len()).rfind(|depth| self.0.contains_key(&path[..*depth]));
        let (module, rest) = path.split_at(depth.unwrap_or(0));
        let is_handed_on = |used: &&Path| {
            used.last() == rest.first()
                && used.starts_with(module)
                && used.get(..=module.len()).is_some_and(|child| self.0.contains_key(child))
        };
        match self.0.get(module).into_iter().flat_map(|named| &named.all).find(is_handed_on) {
            Some(used) => self.definer(used),
            None => module.to_vec(),
        }
    }

    /// Each import as a pair of the importing file and the defining one.
    fn imports(&self, which: fn(&Named) -> &Vec<Path>) -> impl Iterator<Item = (&Path, Path)> {
        self.0
            .iter()
            .flat_map(move |(file, named)| which(named).iter().map(move |path| (file, path)))
            .map(|(file, path)| (file, self.definer(path)))
    }

    fn leaving(&self, folder: &str) -> BTreeSet<String> {
        let is_inside = |module: &Path| module.first().is_some_and(|first| first == folder);
        let leaving =
            self.imports(|named| &named.all).filter(|(from, to)| is_inside(from) && !is_inside(to));
        leaving.map(|(from, to)| shown(from, &to)).collect()
    }

    /// The imports that lie on a circle among the files and folders of one folder, of which its
    /// `mod.rs` is one.
    fn circles(&self) -> BTreeSet<String> {
        let mut edges = BTreeMap::new();
        for (from, to) in self.imports(|named| &named.used) {
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            let member = |module: &Path| module.iter().take(shared + 1).cloned().collect::<Path>();
            if *from != to {
                edges.insert((member(from), member(&to)), shown(from, &to));
            }
        }
        let leads_to = |start: &Path, goal: &Path| {
            let (mut seen, mut next) = (BTreeSet::new(), vec![start]);
            while let Some(module) = next.pop() {
                if seen.insert(module) {
                    next.extend(edges.keys().filter(|edge| edge.0 == *module).map(|edge| &edge.1));
                }
            }
            seen.contains(goal)
        };
        let circular = edges.iter().filter(|((from, to), _)| leads_to(to, from));
        circular.map(|(_, example)| example.clone()).collect()
    }
}

/// A file without its comments, its tests, its `pub use` statements and its `mod` lines.
fn without_exports(text: &str) -> String {
    let mut code = String::new();
    let mut is_in_export = false;
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    for line in lines.filter(|line| !line.trim_start().starts_with("//")) {
        let is_module = line.trim_start_matches("pub ").starts_with("mod ") && line.ends_with(';');
        is_in_export |= line.starts_with("pub use ");
        if !is_in_export && !is_module {
            code += &format!("{line}\n");
        }
        is_in_export &= !line.ends_with(';');
    }
    code
}

fn shown(from: &Path, to: &Path) -> String {
    format!("{} -> {}", from.join("/"), to.join("/"))
}

/// Gathers each `a::b::c`, and each branch of `a::{b, c}`. It stops at a file's `mod tests`.
fn collect_paths(tokens: TokenStream, prefix: &[String], found: &mut Vec<Path>) {
    let mut path = prefix.to_vec();
    let mut colons = 2;
    let end_path = |path: &mut Path, found: &mut Vec<Path>| {
        let ended = std::mem::replace(path, prefix.to_vec());
        if ended.len() > prefix.len().max(1) {
            found.push(ended);
        }
    };
    for token in tokens {
        match token {
            TokenTree::Punct(mark) if mark.as_char() == ':' => {
                colons += 1;
                continue;
            }
            TokenTree::Ident(name) if name == "tests" && path == ["mod"] => return,
            TokenTree::Ident(name) => {
                if colons != 2 {
                    end_path(&mut path, found);
                }
                path.push(name.to_string());
            }
            TokenTree::Group(_) if path == ["pub"] => {}
            TokenTree::Group(group) if colons == 2 => {
                let stem = std::mem::replace(&mut path, prefix.to_vec());
                collect_paths(group.stream(), &stem, found);
            }
            TokenTree::Group(group) => {
                end_path(&mut path, found);
                collect_paths(group.stream(), &[], found);
            }
            _ => end_path(&mut path, found),
        }
        colons = 0;
    }
    end_path(&mut path, found);
}

/// A path into another crate comes out as an item of the module itself, which is no import.
fn from_root(module: &Path, path: &Path) -> Path {
    let mut whole = module.clone();
    for part in path {
        match part.as_str() {
            "crate" => whole.clear(),
            "super" => drop(whole.pop()),
            "self" => {}
            _ => whole.push(part.clone()),
        }
    }
    whole
}

#[test]
fn the_engine_imports_nothing_from_outside_itself() {
    assert_eq!(Source::read().leaving("engine"), BTreeSet::new());
}

#[test]
fn no_import_lies_on_a_circle() {
    let circles = Source::read().circles();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn imports_are_found_however_they_are_written() {
    let files = [
        ("engine/mod", "mod a;\nmod b;\nmod c;\npub use a::A;"),
        ("engine/a", "use super::{b::{self, B}}; // crate::cli::run"),
        ("engine/b", "fn f(_: Vec<crate::engine::c::C>) {} mod tests { use crate::cli; }"),
        ("engine/c", "use super::A; fn f() { super::super::store::open() }"),
        ("store", "use std::fs;"),
        ("cli", "use crate::{engine::A, store};"),
    ];
    let source = Source::of(files.map(|(name, text)| (name.to_owned(), text.to_owned())));
    assert_eq!(Vec::from_iter(source.leaving("engine")), ["engine/c -> store"]);
    assert_eq!(
        Vec::from_iter(source.circles()),
        ["engine/a -> engine/b", "engine/b -> engine/c", "engine/c -> engine/a"]
    );
}

#[test]
fn a_folders_own_file_closes_a_circle_unless_it_only_hands_a_name_on() {
    let circles = |own: &str| {
        let files = [("store/mod", own), ("store/logs", "use super::Store;")];
        Source::of(files.map(|(name, text)| (name.to_owned(), text.to_owned()))).circles().len()
    };
    assert_eq!(circles("mod logs;\npub use logs::Log;\npub struct Store;"), 0);
    assert_eq!(circles("mod logs;\npub use logs::Log;\npub struct Store(Log);"), 2);
    assert_eq!(circles("mod logs;\npub struct Store(logs::Log);"), 2);
}
