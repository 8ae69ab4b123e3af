//! The words by which an error shows its kind, as data. All are in lower case.

pub const PROMPT: &[&str] = &[
    "a password is required",
    "a terminal is required",
    "no tty present",
    "askpass",
    "[sudo] password for",
    "enter passphrase",
    "could not read username",
    "could not read password",
    "terminal prompts disabled",
    "gpg failed to sign",
    "signing failed",
    "agent refused operation",
    "communication with agent failed",
    "could not connect to socket. is the agent running",
    "1password: failed",
    "1password: agent",
    "pinentry",
    "cannot open '/dev/tty'",
    "user interaction is not allowed",
    "requires a one-time password",
    "code eotp",
    "confirm user presence",
    "interactive authentication required",
];

/// A quota that comes back by itself.
pub const RATE_LIMIT: &[&str] = &["per minute", "per second", "retry in", "retry after"];

pub const CREDENTIAL: &[&str] = &[
    "token expired", "token has expired", "token is expired", "expired token", "expiredtoken",
    "expiredtokenexception", "session expired", "session has expired", "credentials have expired",
    "credentials expired", "key has expired", "key expired", "bad credentials",
    "invalid credentials", "invalid api key", "invalid_api_key", "incorrect api key",
    "invalid x-api-key", "invalid_grant", "authentication failed", "401 unauthorized",
    "permission denied (publickey", "been revoked", "must be logged in", "authentication required",
    "invalidclienttokenid", "code e401", "quota exceeded", "exceeded your current quota",
    "quota exhausted", "insufficient_quota", "credit balance is too low", "out of credits",
    "payment required", "not logged in", "unable to locate credentials", "code eneedauth",
];

/// What comes before the command that an error advises.
pub const ADVISED_COMMAND: &[&str] =
    &["please run", "run:", "run `", "run '", "run \"", "running `"];

pub const CONFLICT: &[&str] = &[
    "merge conflict", "conflict (content)", "automatic merge failed", "cannot be cleanly created",
    "unmerged files", "unmerged paths", "already merged", "because it is closed",
];

pub const UNREACHABLE: &[&str] = &["connection refused", "econnrefused", "failed to connect"];

pub const BUSY: &[&str] = &[
    "too many requests", "rate limit", "rate_limit", "timed out", "timeout exceeded",
    "exceeded timeout", "etimedout", "timeouterror", "deadline exceeded", "service unavailable",
    "bad gateway", "gateway time", "server error", "i/o timeout", "state lock", "overloaded",
    "overloaded_error", "rate limited", "rate_limit_error", "timeoutexpired",
    "temporarily unavailable", "temporary failure", "try again later", "eaddrinuse",
    "port is already", "already in use", "resource busy", "port busy", "ebusy",
    "database is locked", "could not get lock", "index.lock", "waiting for lock", "lock is held",
    "econnreset", "connection reset", "eai_again", "pool exhausted",
];

pub const NO_PROGRAM: &[&str] =
    &["command not found", ": not found", "is not recognized as", "commandnotfoundexception"];

pub const OFFLINE: &[&str] = &[
    "could not resolve host", "cannot connect", "could not connect", "not connected",
    "extension connected", "is not running",
];

pub const FORBIDDEN: &[&str] = &[
    "permission denied", "operation not permitted", "eacces", "eperm", "access is denied",
    "access denied", "accessdenied", "accessdeniedexception", "externally-managed-environment",
    "has been denied", "requires approval", "haven't granted", "denied by your permission",
    "action was denied",
];

pub const MISSING: &[&str] = &[
    "cannot open shared object file", "executable file not found", "posix_spawn",
    "cannot find package", "environment variable", "env var", "unbound variable", "is not set",
    "not defined correctly", ".env'", ".env:", ".env file", ".env not", "no space left",
    "read-only file system", "not installed", "executable doesn't exist", "node_modules missing",
];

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

pub const SCHEMA: &[&str] = &[
    "validationerror", "inputvalidationerror", "validation error", "validation failed", "schema",
    "no such column", "no such table", "unknown column", "undefinedcolumn", "column \"",
    "relation \"", "unknown field", "missing field", "missing required", "required parameter",
    "unexpected parameter", "unexpected keyword argument", "invalid params", "unprocessable",
    "cannot query field", "contract",
];

pub const IGNORED: &[&str] = &["are ignored by one of your"];

pub const TOO_LARGE: &[&str] = &["exceeds maximum allowed", "file is too large", "file too large"];

pub const BLOCKED: &[&str] = &[
    "was denied", "been denied", "denied this", "denied by", "require approval", "hook error",
    "blocked:", "is blocked", "was blocked", "blocked by", "not allowed", "prohibits",
    "protected branch", "rule violations", "forbidden", "not accessible by",
];

pub const FOLDER: &[&str] = &["eisdir", "is a directory"];

pub const NO_PATH: &[&str] = &[
    "no such file or directory", "file does not exist", "path does not exist", "file not found",
    "directory does not exist", "did not match any file", "did not match any files",
    "not in the working tree", "not a git repository", "does not contain main module",
    "cannot find the path", "could not find `cargo.toml`", "no configuration file provided",
];

pub const STATE_OF_WORK: &[&str] = &[
    "conflict", "conflicts", "commit or stash", "would be overwritten", "unstaged changes",
    "uncommitted changes", "unmerged", "nothing to commit", "no changes added", "nothing added",
    "already exists", "already used", "already checked out", "failed to push some refs",
    "[rejected]", "not possible to fast-forward", "divergent branches", "not fully merged",
    "could not apply", "no stash entries", "no checks reported", "no pull requests found",
    "no such process", "not found", "404",
];
