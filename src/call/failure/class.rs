//! What kind of trouble a failure is, which decides the advice.

use serde::{Deserialize, Serialize};

use crate::call::text::{Table, listed, mentions, words};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    Transient,
    Environment,
    Terminal,
    Mismatch,
    #[default]
    DeadEnd,
}

const TERMINAL: &Table = &Table::phrases(
    "token expired|token has expired|token is expired|expired token|expiredtoken|session expired|session has expired|\
    credentials have expired|credentials expired|key has expired|key expired|bad credentials|invalid credentials|invalid api key|invalid_api_key|\
    incorrect api key|invalid x-api-key|invalid_grant|authentication failed|401 unauthorized|permission denied (publickey|been revoked|\
    merge conflict|conflict (content)|automatic merge failed|unmerged files|unmerged paths|pull request is closed|pull request was closed|\
    is already closed|already merged|because it is closed|quota exceeded|exceeded your current quota|quota exhausted|insufficient_quota|\
    credit balance is too low|out of credits|payment required",
);
const TRANSIENT: &Table = &Table::phrases(
    "too many requests|rate limit|rate_limit|timed out|timeout exceeded|etimedout|timeouterror|deadline exceeded|\
    service unavailable|bad gateway|gateway time|internal server error|overloaded|temporarily unavailable|temporary failure|try again later|\
    eaddrinuse|address already in use|port is already|already in use|resource busy|port busy|ebusy|database is locked|could not get lock|\
    index.lock|waiting for lock|lock is held|econnreset|connection reset|econnrefused|connection refused|failed to connect|eai_again|pool exhausted",
);
const ENVIRONMENT: &Table = &Table::phrases(
    "permission denied|operation not permitted|eacces|eperm|access is denied|command not found|: not found|\
    is not recognized as|executable file not found|posix_spawn|no module named|environment variable|env var|unbound variable|is not set|\
    not defined correctly|.env'|.env:|.env file|.env not|no space left|read-only file system|has been denied|requires approval|haven't granted|\
    denied by your permission|could not resolve host|cannot connect to the docker daemon",
);
const MISMATCH: &Table = &Table::phrases(
    "validationerror|validation error|validation failed|schema|no such column|no such table|unknown column|undefinedcolumn|\
    column \"|relation \"|unknown field|missing field|missing required|required parameter|unexpected parameter|unrecognized argument|\
    unknown option|unknown flag|unexpected keyword argument|no such tool|invalid params|unprocessable|cannot query field|contract",
);
/// Words that make a three-digit number an HTTP status.
const HTTP_WORDS: &Table = &Table::words("http status code error returned response");

impl Class {
    /// Judges the lines that state the error. `tests_failed` rules out the classes whose phrases, in a
    /// test run, are more likely the subject of a test than trouble of the agent's own.
    pub fn of(error: &str, tests_failed: bool) -> Self {
        let error = error.to_ascii_lowercase();
        if tests_failed && mentions(&error, "assert|expected|want") {
            return Self::DeadEnd;
        }
        let tokens: Vec<&str> = words(&error).filter(|word| word.len() > 1).collect();
        let status = tokens
            .windows(2)
            .find(|pair| listed(HTTP_WORDS, pair[0]) && pair[1].len() == 3 && pair[1].parse::<u16>().is_ok());
        let status = status.map_or("", |pair| pair[1]);
        if !tests_failed && (mentions(&error, TERMINAL) || listed("401 402", status)) {
            Self::Terminal
        } else if mentions(&error, TRANSIENT) || listed("408 429 500 502 503 504 529", status) {
            Self::Transient
        } else if mentions(&error, ENVIRONMENT) || status == "403" {
            Self::Environment
        } else if mentions(&error, MISMATCH) || status == "422" {
            Self::Mismatch
        } else {
            Self::DeadEnd
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Transient => "transient",
            Self::Environment => "environment",
            Self::Terminal => "terminal",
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
        for (class, errors) in [
            (
                Class::Transient,
                "HTTP/1.1 503;Request failed with status code 429;Error: listen EADDRINUSE;Command timed out after 2m",
            ),
            (
                Class::Environment,
                "bash: mvn: command not found;EACCES: permission denied;DATABASE_URL is not set;no such file or directory, open '.env'",
            ),
            (
                Class::Terminal,
                "HTTP 401: Bad credentials;CONFLICT (content): Merge conflict in a.rs;git@x: Permission denied (publickey).;Pull request is closed;quota exceeded",
            ),
            (Class::Mismatch, "InputValidationError: bad;no such column: price"),
            (Class::DeadEnd, "KeyError: 'a';a.py line 503 is wrong"),
        ] {
            for error in errors.split(';') {
                assert_eq!(Class::of(error, false), class, "{error}");
            }
        }
    }

    #[test]
    fn a_test_about_credentials_is_not_a_refused_credential() {
        assert_eq!(Class::of("AssertionError: expected 200, got 401 Unauthorized", true), Class::DeadEnd);
    }
}
