//! What kind of trouble a failure is, which decides the advice.

use serde::{Deserialize, Serialize};

use super::missing::{lacks_package, lacks_program, lacks_variable};
use crate::engine::text::{find_all, listed, mentions, words};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    Transient,
    Environment,
    Terminal,
    /// Only someone at the keyboard can answer it.
    NeedsPerson,
    Mismatch,
    #[default]
    DeadEnd,
}

const TERMINAL: &[&str] = &[
    "token expired", "token has expired", "token is expired", "expired token", "expiredtoken",
    "expiredtokenexception", "session expired", "session has expired", "credentials have expired",
    "credentials expired", "key has expired", "key expired", "bad credentials",
    "invalid credentials", "invalid api key", "invalid_api_key", "incorrect api key",
    "invalid x-api-key", "invalid_grant", "authentication failed", "401 unauthorized",
    "permission denied (publickey", "been revoked", "merge conflict", "conflict (content)",
    "automatic merge failed", "cannot be cleanly created", "unmerged files", "unmerged paths",
    "already merged", "because it is closed", "must be logged in", "authentication required",
    "invalidclienttokenid", "code e401", "quota exceeded", "exceeded your current quota",
    "quota exhausted", "insufficient_quota", "credit balance is too low", "out of credits",
    "payment required",
];
const NEEDS_PERSON: &[&str] = &[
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
const TRANSIENT: &[&str] = &[
    "too many requests", "rate limit", "rate_limit", "timed out", "timeout exceeded",
    "exceeded timeout", "etimedout", "timeouterror", "deadline exceeded", "service unavailable",
    "bad gateway", "gateway time", "server error", "i/o timeout", "state lock", "overloaded",
    "overloaded_error", "rate limited", "rate_limit_error", "timeoutexpired",
    "temporarily unavailable", "temporary failure", "try again later", "eaddrinuse",
    "address already in use", "port is already", "already in use", "resource busy", "port busy",
    "ebusy", "database is locked", "could not get lock", "index.lock", "waiting for lock",
    "lock is held", "econnreset", "connection reset", "econnrefused", "connection refused",
    "failed to connect", "eai_again", "pool exhausted",
];
const ENVIRONMENT: &[&str] = &[
    "permission denied", "operation not permitted", "eacces", "eperm", "access is denied",
    "access denied", "command not found", ": not found", "is not recognized as",
    "commandnotfoundexception", "cannot open shared object file", "externally-managed-environment",
    "executable file not found", "posix_spawn", "cannot find package", "accessdenied",
    "accessdeniedexception", "unable to locate credentials", "environment variable", "env var",
    "unbound variable", "is not set", "not defined correctly", ".env'", ".env:", ".env file",
    ".env not", "no space left", "read-only file system", "has been denied", "requires approval",
    "haven't granted", "denied by your permission", "could not resolve host",
    "cannot connect to the docker daemon", "action was denied",
];
const MISMATCH: &[&str] = &[
    "validationerror", "inputvalidationerror", "unrecognized arguments", "validation error",
    "validation failed", "schema", "no such column", "no such table", "unknown column",
    "undefinedcolumn", "column \"", "relation \"", "unknown field", "missing field",
    "missing required", "required parameter", "unexpected parameter", "unrecognized argument",
    "unknown option", "unknown flag", "unexpected keyword argument", "no such tool",
    "invalid params", "unprocessable", "cannot query field", "contract",
];
/// Words that make a three-digit number an HTTP status.
const HTTP_WORDS: &[&str] = &["http", "status", "code", "error", "returned", "response"];

/// How shells exit when a program cannot be run or found, whatever language they say so in.
const CANNOT_RUN: &[&str] = &["126", "127", "9009"];

/// A quota that comes back by itself.
const RATE_LIMITS: &[&str] = &["per minute", "per second", "retry in", "retry after"];

/// Whether the text has one of the phrases as words of their own: not inside a name or a path.
fn says(text: &str, phrases: &[&str]) -> bool {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    find_all(text, phrases).any(|(at, phrase)| {
        let after = &text[at + phrase.len()..];
        let name_goes_on = after.starts_with(in_name)
            || after.starts_with('/')
            || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(in_name));
        let starts_in_name = phrase.starts_with(in_name) && text[..at].ends_with(in_name);
        let ends_in_name = phrase.ends_with(in_name) && name_goes_on;
        !starts_in_name && !ends_in_name
    })
}

impl Class {
    /// The class that an exit status gives when the words give none.
    pub fn of_status(status: &str) -> Self {
        if words(status).any(|word| listed(CANNOT_RUN, word)) {
            Self::Environment
        } else {
            Self::DeadEnd
        }
    }

    /// Judges the lines that state the error. `tests_failed` rules out the classes whose phrases,
    /// in a test run, are more likely the subject of a test than trouble of the agent's own.
    pub fn of(error: &str, tests_failed: bool) -> Self {
        let lacks_variable = lacks_variable(error);
        let error = error.to_ascii_lowercase();
        if tests_failed && mentions(&error, &["assert", "expected", "want"]) {
            return Self::DeadEnd;
        }
        let is_status = |word: &str| word.len() == 3 && word.bytes().all(|b| b.is_ascii_digit());
        let mut previous = "";
        let status = words(&error).filter(|word| word.len() > 1).find(|word| {
            let before = std::mem::replace(&mut previous, word);
            is_status(word) && listed(HTTP_WORDS, before)
        });
        let status = status.unwrap_or_default();
        let closed = error.contains("pull request")
            && mentions(&error, &["is closed", "was closed", "already closed"]);
        let is_final = says(&error, TERMINAL) || closed || listed(&["401", "402"], status);
        if says(&error, NEEDS_PERSON) && !tests_failed {
            Self::NeedsPerson
        } else if mentions(&error, RATE_LIMITS) {
            Self::Transient
        } else if is_final && !tests_failed {
            Self::Terminal
        } else if says(&error, TRANSIENT)
            || listed(&["408", "429", "500", "502", "503", "504", "529"], status)
        {
            Self::Transient
        } else if status == "404" || error.ends_with("error: not found") {
            // Unlike a shell's `x: not found`, it is about what was asked for.
            Self::DeadEnd
        } else if says(&error, ENVIRONMENT)
            || lacks_variable
            || lacks_program(&error)
            || lacks_package(&error)
            || status == "403"
        {
            Self::Environment
        } else if says(&error, MISMATCH)
            || (error.contains("column") && error.contains("does not exist"))
            || status == "422"
        {
            Self::Mismatch
        } else {
            Self::DeadEnd
        }
    }

    /// Whether neither a retry nor an edit of the code can cure it.
    pub fn lies_outside_code(self) -> bool {
        matches!(self, Self::Environment | Self::NeedsPerson)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Transient => "transient",
            Self::Environment => "environment",
            Self::Terminal => "terminal",
            Self::NeedsPerson => "needs-person",
            Self::Mismatch => "mismatch",
            Self::DeadEnd => "dead-end",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_have_their_classes() {
        let classes: [(Class, &[&str]); 6] = [
            (
                Class::Transient,
                &[
                    "HTTP/1.1 503", "Request failed with status code 429",
                    "Error: listen EADDRINUSE", "Command timed out after 2m",
                    "HTTPError: 500 Server Error", "Quota exceeded for requests per minute",
                ],
            ),
            (
                Class::Environment,
                &[
                    "bash: mvn: command not found",
                    "EACCES: permission denied",
                    "DATABASE_URL is not set",
                    "KeyError: 'DATABASE_URL'",
                    "Cannot find module 'express'",
                    "no such file or directory, open '.env'",
                    "make[1]: gcc: No such file or directory",
                    "/usr/bin/env: 'node': No such file or directory",
                    "Error: spawn git ENOENT",
                    "No module named 'yaml'",
                    "No module named 'google.protobuf'",
                    "Cannot find package 'zod' imported from /app/a.js",
                ],
            ),
            (
                Class::Terminal,
                &[
                    "HTTP 401: Bad credentials",
                    "CONFLICT (content): Merge conflict in a.rs",
                    "git@x: Permission denied (publickey).",
                    "Pull request #4 (Fix) is closed",
                    "npm error code E401",
                    "quota exceeded",
                    "X Pull request #4 is not mergeable: \
                     the merge commit cannot be cleanly created.",
                ],
            ),
            (
                Class::Mismatch,
                &[
                    "InputValidationError: bad", "no such column: price",
                    "column u.price does not exist",
                ],
            ),
            (
                Class::DeadEnd,
                &[
                    "KeyError: 'a'",
                    "Error 404: Not Found",
                    "a.py line 503 is wrong",
                    "cursor is already closed",
                    "no name 'filePermissions'",
                    "src/schema.ts is wrong",
                    "internal/contracts/a.go",
                    "make: rules.mk: No such file or directory",
                    "cat: notes: No such file or directory",
                    "ModuleNotFoundError: No module named 'shop.carts'",
                    "Cannot find module './crat'",
                    "Cannot find module '/app/src/crat.js' imported from /app/src/main.js",
                    "Cannot find module '@/lib/crat' from 'a.test.ts'",
                ],
            ),
            (
                Class::NeedsPerson,
                &[
                    "sudo: a terminal is required to read the password",
                    "error: gpg failed to sign the data",
                    "error: 1Password: failed to fill whole buffer",
                    "fatal: could not read Username for 'https://example.com': \
                     terminal prompts disabled",
                    "sign_and_send_pubkey: signing failed: agent refused operation\n\
                     Permission denied (publickey).",
                    "npm error code EOTP",
                ],
            ),
        ];
        for (class, errors) in classes {
            for error in errors {
                assert_eq!(Class::of(error, false), class, "{error}");
            }
        }
    }

    #[test]
    fn a_test_about_credentials_is_not_a_refused_credential() {
        assert_eq!(
            Class::of("AssertionError: expected 200, got 401 Unauthorized", true),
            Class::DeadEnd
        );
    }
}
