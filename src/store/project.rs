//! Which project a folder belongs to.

use std::path::{Path, PathBuf};

use super::git_files;
use crate::engine::text::safe;
use crate::host::AGENTS;

/// The folder in a project that holds the breaker's own files, whichever host it is used with.
pub const OWN_FOLDER: &str = ".claude";
const CONFIG_FILE: &str = "retry-breaker.json";

#[derive(Clone, Debug)]
pub struct Project {
    /// The folder from which it was found.
    pub start: PathBuf,
    /// The nearest repository's root, or else the launch folder.
    pub root: PathBuf,
    /// For a worktree or submodule inside another checkout, that checkout's root. Otherwise `root`.
    pub top: PathBuf,
    /// For a linked worktree, its repository's main checkout, or the repository itself if it is
    /// bare.
    main: Option<PathBuf>,
}

impl Project {
    /// Outside any repository the project is `launch`, if `start` lies inside that, and else
    /// `start` itself.
    pub fn around(start: &Path, launch: Option<&Path>) -> Self {
        let mut root = None;
        let mut top = None;
        let mut main = None;
        for folder in start.ancestors().filter(|folder| !folder.as_os_str().is_empty()) {
            let Ok(git) = folder.join(".git").metadata() else { continue };
            root = root.or(Some(folder));
            top = Some(folder);
            // A `.git` file marks a worktree or a submodule.
            if git.is_dir() {
                break;
            }
            main = main.or_else(|| git_files::main_checkout(folder));
        }
        let root = root.or(launch.filter(|launch| start.starts_with(launch))).unwrap_or(start);
        let top = top.unwrap_or(root).to_owned();
        Self { start: start.to_owned(), root: root.to_owned(), top, main }
    }

    /// For a command, which is not told the launch folder: the nearest one with an `OWN_FOLDER`
    /// stands in. `client_dir`, which holds the person's own settings, is no such folder.
    pub fn of_working_folder(cwd: &Path, client_dir: Option<PathBuf>) -> Self {
        let home = crate::system::home_dir();
        let launched_here = |folder: &&Path| {
            Some(*folder) != home.as_deref()
                && Some(folder.join(OWN_FOLDER)) != client_dir
                && folder.join(OWN_FOLDER).is_dir()
        };
        Self::around(cwd, cwd.ancestors().find(launched_here))
    }

    /// The folders from `start` up to `top`, and then the main checkout if it lies elsewhere.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        let inside =
            |folder: &&Path| folder.starts_with(&self.top) && !folder.as_os_str().is_empty();
        let main =
            self.main.as_deref().filter(|main| !(inside(main) && self.start.starts_with(main)));
        self.start.ancestors().take_while(inside).chain(main)
    }

    /// The folder that stands for all of a repository's worktrees.
    pub fn repository(&self) -> &Path {
        self.main.as_deref().unwrap_or(&self.root)
    }

    /// The repository of a recorded folder, also if that was a worktree which its client removed.
    pub fn repository_of(folder: &str) -> String {
        let with_slashes = folder.replace('\\', "/");
        let worktree = AGENTS.worktrees.iter().find_map(|place| with_slashes.find(place));
        let checkout = worktree.map_or(folder, |at| &folder[..at]);
        let checkout = Path::new(checkout).components().as_path();
        safe(&Self::around(checkout, None).repository().to_string_lossy())
    }

    /// This checkout, the main one, and their linked worktrees.
    pub fn checkouts(&self) -> Vec<PathBuf> {
        let mut checkouts = git_files::worktrees(self.repository());
        checkouts.extend([self.root.clone(), self.repository().to_owned()]);
        checkouts
    }

    /// Whether a recorded folder is part of it. A repository that only lies inside one of its
    /// `checkouts` is a project of its own, as one in a home folder is. A submodule is not.
    pub fn includes(&self, folder: &Path, checkouts: &[PathBuf]) -> bool {
        // A client may record a folder by a link to it, and a folder may be gone.
        let real = |path: &Path| {
            let resolved = |above: &Path| {
                Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?))
            };
            path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
        };
        let checkouts: Vec<PathBuf> = checkouts.iter().map(|each| real(each)).collect();
        let folder = real(folder);
        let is_checkout = |above: &Path| checkouts.iter().any(|each| each == above);
        let nearest =
            folder.ancestors().find(|above| is_checkout(above) || above.join(".git").is_dir());
        nearest.is_some_and(is_checkout)
    }

    /// The places where its config may be, the nearest first.
    pub fn config_files(&self) -> impl Iterator<Item = PathBuf> {
        self.folders().map(|folder| folder.join(OWN_FOLDER).join(CONFIG_FILE))
    }

    /// The config file to write: the one in force, or a new one at the root.
    pub fn config_file(&self) -> PathBuf {
        self.config_files()
            .find(|file| file.exists())
            .unwrap_or_else(|| self.root.join(OWN_FOLDER).join(CONFIG_FILE))
    }

    /// The root as it is stored and shown.
    pub fn name(&self) -> String {
        safe(&self.root.to_string_lossy())
    }

    /// The folder of a stored project. A stored name is redacted, so this one's own root is better.
    pub fn folder_of<'a>(&'a self, stored: &'a str) -> &'a Path {
        if stored == self.name() { &self.root } else { Path::new(stored) }
    }

    /// Whether a stored project is this one, or a worktree that the client made inside it.
    pub fn owns(&self, stored: &str) -> bool {
        Path::new(stored).strip_prefix(self.name()).is_ok_and(|rest| {
            rest.as_os_str().is_empty()
                || AGENTS.worktrees.iter().any(|place| rest.starts_with(place))
        })
    }

    /// Whether a stored project is this one, or any worktree of which this is the main checkout.
    pub fn covers(&self, stored: &str) -> bool {
        self.owns(stored)
            || git_files::main_checkout(Path::new(stored)).is_some_and(|main| main == self.root)
    }
}
