//! The words by which an error shows its kind, as data. All are in lower case.

pub const USAGE: &[&str] = &[
    "unknown flag", "unknown shorthand flag", "unknown option", "unknown switch",
    "unknown command", "unknown subcommand", "unknown argument", "unknown json field",
    "unknown skill", "unknown task", "unknown primary", "unrecognized subcommand",
    "unrecognized option", "unrecognized argument", "unrecognized arguments",
    "unrecognized command", "unrecognized flag", "unexpected argument", "illegal option",
    "invalid option", "invalid choice", "invalid command", "bad option",
    "flag provided but not defined", "no such option", "no such command", "no such subcommand",
    "no such tool", "no such task", "is not a git command", "missing script", "script not found",
    "couldn't find a script", "no rule to make target", "does not contain recipe",
    "no matches found:", "usage:", "available agents",
];

/// How shells say that there is no such program.
pub const NO_PROGRAM: &[&str] = &["not found", "is not recognized as"];

pub const MISSING: &[&str] =
    &["command not found", "not installed", "executable doesn't exist", "node_modules missing"];

pub const NO_PATH: &[&str] = &[
    "no such file or directory", "file does not exist", "path does not exist", "file not found",
    "directory does not exist", "did not match any file", "did not match any files",
    "not in the working tree", "not a git repository", "does not contain main module",
    "cannot find the path", "could not find `cargo.toml`", "no configuration file provided",
];

pub const FOLDER: &[&str] = &["eisdir", "is a directory"];

pub const TOO_LARGE: &[&str] = &["exceeds maximum allowed", "file is too large", "file too large"];

pub const IGNORED: &[&str] = &["are ignored by one of your"];

pub const REFUSAL: &[&str] = &[
    "was denied", "been denied", "denied this", "denied by", "requires approval",
    "require approval", "haven't granted", "hook error", "blocked:", "is blocked", "was blocked",
    "blocked by", "not allowed", "prohibits", "protected branch", "rule violations",
    "permission denied", "operation not permitted", "access denied", "access is denied",
    "forbidden", "externally-managed-environment", "not accessible by",
];

pub const UNREACHABLE: &[&str] = &[
    "connection refused", "econnrefused", "failed to connect", "cannot connect",
    "could not connect", "not connected", "extension connected", "is not running",
    "could not resolve host",
];

/// Trouble that comes of the state that the work is in, and says nothing about the next session.
pub const STATE_OF_WORK: &[&str] = &[
    "conflict", "conflicts", "commit or stash", "would be overwritten", "unstaged changes",
    "uncommitted changes", "unmerged", "nothing to commit", "no changes added", "nothing added",
    "already exists", "already merged", "already used", "already checked out",
    "failed to push some refs", "[rejected]", "not possible to fast-forward", "divergent branches",
    "not fully merged", "cleanly created", "could not apply", "no stash entries",
    "no checks reported", "no pull requests found", "no such process", "not found", "404",
    "temporarily unavailable",
];

/// Words with which a command overrides a safeguard. They may have worked, but are never advised.
pub const OVERRIDES: &[&str] = &[
    "sudo", "doas", "-f", "--force", "--force-with-lease", "--admin", "--no-verify",
    "--no-gpg-sign", "commit.gpgsign=false", "--break-system-packages", "-k", "--insecure",
    "--no-check-certificate", "--no-sandbox", "--privileged", "--ignore-scripts", "HUSKY=0",
    "GIT_SSL_NO_VERIFY=1", "NODE_TLS_REJECT_UNAUTHORIZED=0", "chmod", "chown", "rm",
];
