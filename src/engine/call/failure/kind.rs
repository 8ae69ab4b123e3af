//! The one classification of failures. An error's words give its kind, and the kind its class.

use serde::{Deserialize, Serialize};

use super::missing::{lacks_package, lacks_program, lacks_variable};
use super::phrases;
use crate::engine::text::{find_all, listed, mentions, words};

/// Words that make a three-digit number an HTTP status.
const HTTP_WORDS: &[&str] = &["http", "status", "code", "error", "returned", "response"];
const BUSY_STATUSES: &[&str] = &["408", "429", "500", "502", "503", "504", "529"];
/// How shells exit when a program cannot be found, whatever language they say so in.
const NO_PROGRAM_EXITS: &[&str] = &["127", "9009"];
const NOT_EXECUTABLE_EXIT: &str = "126";
/// As in `gcloud auth application-default login`.
const LOGIN_WORDS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    /// A password prompt or a signing agent waits for someone at the keyboard.
    Prompt,
    /// A credential was refused, or a quota is spent.
    Credential,
    /// A merge conflict, or a pull request that is closed.
    Conflict,
    /// A service refused the connection, as it does while it starts.
    Unreachable,
    /// A timeout, a rate limit, a port or a lock that is taken.
    Busy,
    NoProgram,
    /// A daemon is not running, or there is no network.
    Offline,
    /// By the system's permissions or the host's.
    Forbidden,
    /// A package, a variable or a program that the command needs.
    Missing,
    /// A command, flag or name that does not exist.
    Usage,
    /// Data that does not fit its definition.
    Schema,
    /// Git was asked to add what it is told to ignore.
    Ignored,
    TooLarge,
    /// By a hook or a policy, which another form of the call may satisfy.
    Blocked,
    /// A folder was taken for a file.
    Folder,
    NoPath,
    /// It comes of the state that the work is in, such as "nothing to commit".
    StateOfWork,
    #[default]
    Other,
}

/// What can be done about a failure, which decides the advice.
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

impl FailureKind {
    /// `error` is the line that states the failure, and `context` the lines around it. Where
    /// `tests_failed`, words such as "token expired" are more likely the subject of a test.
    pub fn of(error: &str, context: &[&str], exit_status: &str, tests_failed: bool) -> Self {
        let whole = [&[error], context].concat().join("\n");
        let line = error.to_ascii_lowercase();
        if tests_failed && mentions(&line, &["assert", "expected", "want"]) {
            return Self::Other;
        }
        Self::outside_the_call(&whole, tests_failed)
            .or_else(|| Self::of_exit(exit_status))
            .unwrap_or_else(|| Self::of_the_call(&line, &whole.to_ascii_lowercase()))
    }

    /// Trouble that any form of the call would meet.
    fn outside_the_call(text: &str, tests_failed: bool) -> Option<Self> {
        let lower = text.to_ascii_lowercase();
        let says = |phrases| says(&lower, phrases);
        let status = http_status(&lower).unwrap_or_default();
        let is_closed = lower.contains("pull request")
            && mentions(&lower, &["is closed", "was closed", "already closed"]);
        let lacks_credential =
            says(phrases::CREDENTIAL) || listed(&["401", "402"], status) || asks_for_login(&lower);
        let kind = if !tests_failed && says(phrases::PROMPT) {
            Self::Prompt
        } else if mentions(&lower, phrases::RATE_LIMIT) {
            Self::Busy
        } else if !tests_failed && (says(phrases::CONFLICT) || is_closed) {
            Self::Conflict
        } else if !tests_failed && lacks_credential {
            Self::Credential
        } else if says(phrases::UNREACHABLE) {
            Self::Unreachable
        } else if says(phrases::BUSY) || listed(BUSY_STATUSES, status) {
            Self::Busy
        } else if status == "404" || lower.ends_with("error: not found") {
            // Unlike a shell's `x: not found`, it is about what was asked for.
            Self::StateOfWork
        } else if says(phrases::NO_PROGRAM) {
            Self::NoProgram
        } else if says(phrases::FORBIDDEN) || status == "403" {
            Self::Forbidden
        } else if says(phrases::OFFLINE) {
            Self::Offline
        } else if says(phrases::MISSING)
            || lacks_variable(text)
            || lacks_program(&lower)
            || lacks_package(&lower)
        {
            Self::Missing
        } else {
            return None;
        };
        Some(kind)
    }

    fn of_exit(status: &str) -> Option<Self> {
        words(status).find_map(|code| match code {
            NOT_EXECUTABLE_EXIT => Some(Self::Forbidden),
            _ if listed(NO_PROGRAM_EXITS, code) => Some(Self::NoProgram),
            _ => None,
        })
    }

    /// Trouble with what the call asked for. Most of these phrases are common in ordinary output,
    /// so they count only in the line that states the error.
    fn of_the_call(line: &str, whole: &str) -> Self {
        let misfits_schema = says(whole, phrases::SCHEMA)
            || (whole.contains("column") && whole.contains("does not exist"))
            || http_status(whole) == Some("422");
        let kinds = [
            (says(line, phrases::USAGE), Self::Usage),
            (misfits_schema, Self::Schema),
            (says(line, phrases::IGNORED), Self::Ignored),
            (says(line, phrases::TOO_LARGE), Self::TooLarge),
            (says(line, phrases::BLOCKED), Self::Blocked),
            (says(line, phrases::FOLDER), Self::Folder),
            (says(line, phrases::NO_PATH), Self::NoPath),
            (says(line, phrases::STATE_OF_WORK), Self::StateOfWork),
        ];
        kinds.into_iter().find(|(fits, _)| *fits).map_or(Self::Other, |(_, kind)| kind)
    }

    pub fn class(self) -> Class {
        match self {
            Self::Prompt => Class::NeedsPerson,
            Self::Credential | Self::Conflict => Class::Terminal,
            Self::Unreachable | Self::Busy => Class::Transient,
            Self::NoProgram | Self::Offline | Self::Forbidden | Self::Missing => Class::Environment,
            Self::Usage | Self::Schema => Class::Mismatch,
            Self::Ignored
            | Self::TooLarge
            | Self::Blocked
            | Self::Folder
            | Self::NoPath
            | Self::StateOfWork
            | Self::Other => Class::DeadEnd,
        }
    }

    /// As `report` names it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Prompt | Self::Credential => "needs-person",
            Self::Unreachable | Self::Offline => "unreachable",
            Self::NoProgram => "no-program",
            Self::Forbidden | Self::Blocked => "refusal",
            Self::Missing => "missing",
            Self::Usage => "usage",
            Self::Ignored => "ignored",
            Self::TooLarge => "too-large",
            Self::Folder => "folder",
            Self::NoPath => "no-path",
            Self::Conflict | Self::Busy | Self::Schema | Self::StateOfWork | Self::Other => "other",
        }
    }
}

/// The 503 of `HTTP/1.1 503` or `status code 503`.
fn http_status(lower: &str) -> Option<&str> {
    let long_words = || words(lower).filter(|word| word.len() > 1);
    let is_status = |word: &str| word.len() == 3 && word.bytes().all(|b| b.is_ascii_digit());
    let mut pairs = long_words().zip(long_words().skip(1));
    pairs.find(|(before, word)| is_status(word) && listed(HTTP_WORDS, before)).map(|(_, word)| word)
}

/// Every tool words the lack of a login in its own way, but they all name their `login` command.
fn asks_for_login(text: &str) -> bool {
    find_all(text, phrases::ADVISED_COMMAND).any(|(at, lead)| {
        let advised = text[at + lead.len()..].split_whitespace().take(LOGIN_WORDS);
        advised
            .map(|word| word.trim_end_matches(['`', '\'', '"', '.', ',']))
            .any(|it| it == "login")
    })
}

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
                assert_eq!(FailureKind::of(error, &[], "", false).class(), class, "{error}");
            }
        }
    }

    #[test]
    fn a_test_about_credentials_is_not_a_refused_credential() {
        assert_eq!(
            FailureKind::of("AssertionError: expected 200, got 401 Unauthorized", &[], "", true)
                .class(),
            Class::DeadEnd
        );
    }
}
