//! Tells which files hold a secret that git was never given.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::engine::text::redact::holds_secret;
use crate::engine::text::{decode, listed};

/// Files that hold secrets by convention.
const SECRET_FILES: &[&str] = &[
    ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".htpasswd",
    ".dev.vars", "credentials", "credentials.json", "secrets.json", "secrets.toml", "secrets.yaml",
    "secrets.yml", "service-account.json", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519",
];
const SECRET_EXTENSIONS: &[&str] =
    &["env", "pem", "key", "ppk", "p12", "pfx", "jks", "keystore", "tfstate", "tfvars"];
/// `.env.example` is there to be shared.
const TEMPLATE_EXTENSIONS: &[&str] = &["example", "sample", "template", "dist"];
/// Keys and settings are small. Of a larger file only the start is judged.
const JUDGED_BYTES: u64 = 256 * 1024;

pub fn is_named_like_a_secret(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_env_file =
        name.strip_prefix(".env").is_some_and(|rest| rest.starts_with(['.', '-', '_']));
    listed(SECRET_FILES, &name)
        || listed(SECRET_EXTENSIONS, extension)
        || (is_env_file && !is_template(path))
}

fn is_template(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    TEMPLATE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether a secret is among the lines that the file has and git's version lacks. `known` gives
/// that version, and is called only for a file that has a secret at all.
pub fn has_new_secret(file: &Path, known: impl FnOnce() -> Vec<u8>) -> bool {
    let mut bytes = Vec::new();
    // Saving a file that cannot be read fails later, with the cause.
    let _ = File::open(file).and_then(|file| file.take(JUDGED_BYTES).read_to_end(&mut bytes));
    let text = decode(&bytes);
    let is_template = is_template(file);
    if text.contains('\0') || !holds_secret(&text, is_template) {
        return false;
    }
    let known = known();
    let known = decode(&known);
    let known_lines: HashSet<&str> = known.lines().collect();
    // A key's first and last line stay, since a new key between old ones is known only by them.
    let is_new = |line: &&str| !known_lines.contains(line) || line.starts_with("-----");
    holds_secret(&text.lines().filter(is_new).collect::<Vec<_>>().join("\n"), is_template)
}
