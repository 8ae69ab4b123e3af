//! The band as a plugin folder that the client loads by itself: the plugin without its hooks.

use std::path::Path;

use serde_json::json;

use crate::host::bundle::Bundle;
use crate::host::launcher::{Launcher, PROGRAM};

const MODULE: &str = "hooks/band.tsx";

/// Files of the plugin, each with its text.
macro_rules! from_plugin {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../../plugin/", $name)))),*]
    };
}

/// A client that does not run the module takes `/retry-breaker VERB` for one of these commands. One
/// named `retry-breaker` would keep the module from registering its own, which works in mid-turn.
const COPIED: &[(&str, &str)] = from_plugin![
    "hooks/band.tsx", "commands/card.md", "commands/dismiss.md", "commands/mode.md",
    "commands/off.md", "commands/on.md", "commands/pause.md", "commands/resume.md",
    "commands/status.md", "commands/threshold.md",
];

pub fn beside(settings_file: &Path, launcher: &Launcher) -> Bundle {
    let own_path = match launcher {
        Launcher::Path => None,
        Launcher::Absolute(path) => Some(path.clone()),
    };
    let manifest = json!({
        "name": PROGRAM,
        "version": env!("CARGO_PKG_VERSION"),
        "description": "The band of retry-breaker. `retry-breaker install` rewrites this folder.",
    });
    // A client without mods refuses a file that has no `hooks`.
    let hooks = json!({"hooks": {}, "modules": ["./band.tsx"]});
    let mut files: Vec<_> =
        COPIED.iter().map(|&(name, text)| (name, Some(text.to_owned()))).collect();
    files.extend([
        ("hooks/hooks.json", Some(format!("{hooks:#}\n"))),
        (".claude-plugin/plugin.json", Some(format!("{manifest:#}\n"))),
        // What names a path on this machine is not for sharing.
        (".gitignore", own_path.as_ref().map(|_| "*\n".to_owned())),
        ("program", own_path),
    ]);
    Bundle {
        folder: settings_file.with_file_name("skills").join(PROGRAM),
        marker: MODULE,
        files,
        generated: &[".claude-plugin/types", "tsconfig.json"],
    }
}
