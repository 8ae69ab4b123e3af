//! Finds secrets by their shape or by the name in front of them.

use std::borrow::Cow;
use std::ops::Range;

use super::lists::List;
use super::{Lexicon, listed, mentions, opens_with, prefix};

pub const REDACTED: &str = "[redacted]";

/// Prefixes that only tokens have.
const TOKEN_PREFIXES: &Lexicon = &Lexicon::new(&[
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-", "xoxb-", "xoxp-",
    "xoxa-", "xoxr-", "xoxs-", "xapp-", "AKIA", "ASIA", "AIza", "GOCSPX-", "ya29.", "sk-ant-",
    "sk-proj-", "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "dop_v1_", "shpat_",
    "shpss_", "dckr_pat_", "lin_api_", "sq0atp-", "sq0csp-", "glsa_", "PMAK-", "tskey-", "hvs.",
    "AGE-SECRET-KEY-", "pypi-Ag", "SG.", "eyJ", "ATATT", "sntrys_", "hooks.slack.com/services/",
    "discord.com/api/webhooks/",
]);
/// Prefixes that ordinary names have too (`npm_config_cache`), so the rest must look random.
const SHARED_PREFIXES: &Lexicon = &Lexicon::new(&[
    "sk-", "npm_", "pypi-", "hf_", "gsk_", "xai-", "ntn_", "secret_", "r8_", "pplx-", "dapi",
    "sbp_", "key-", "nvapi-",
]);
const MIN_TOKEN_BODY: usize = 10;
const MIN_RANDOM_RUN: usize = 16;
const MIN_SPOKEN: usize = 7;

/// Endings of names whose value is a secret, in lower case without separators.
const SECRET_ENDINGS: &[&str] = &[
    "password", "passwd", "passphrase", "secret", "token", "apikey", "accesskey", "secretkey",
    "privatekey", "accountkey", "signingkey", "encryptionkey", "masterkey", "licensekey",
    "credential", "credentials",
];
/// Last words that mark a secret only in a longer name: `DB_PASS`, but not "pass: 3".
const SECRET_LAST_WORDS: &[&str] = &["pass", "pwd", "pw", "auth", "pat"];
/// Headers, whose value runs to the end of the line or quote.
const SECRET_HEADERS: &[&str] = &["authorization", "proxy-authorization", "cookie", "set-cookie"];
/// Commands whose `-p` takes a password.
const PASSWORD_FLAG_USERS: &[&str] = &["mysql", "mariadb", "sshpass", "login", "mongo"];

pub fn redact(text: &str) -> Cow<'_, str> {
    redact_start(text, usize::MAX)
}

/// The text, redacted, up to where it has shown `wanted` characters other than white space.
pub fn redact_start(text: &str, mut wanted: usize) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let (mut out, mut copied, mut at) = (String::new(), 0, 0);
    while at < bytes.len() && (wanted > 0 || !text.is_char_boundary(at)) {
        wanted -= usize::from(bytes[at] > b' ' && text.is_char_boundary(at));
        if at > 1 && bytes[at - 2..=at].iter().all(u8::is_ascii_lowercase) {
            // Nothing starts inside a word.
            let skipped =
                bytes[at + 1..].iter().take(wanted).take_while(|b| b.is_ascii_lowercase()).count();
            (at, wanted) = (at + 1 + skipped, wanted - skipped);
            continue;
        }
        // An escape such as `\n` or `%20` ends in a letter or digit, but parts words all the same.
        let fresh = matches!(
            bytes[..at],
            [] | [.., b'\\', b'n' | b't' | b'r'] | [.., b'%', b'0'..=b'9', _]
        );
        let starts_word =
            bytes[at].is_ascii_alphanumeric() && (fresh || !bytes[at - 1].is_ascii_alphanumeric());
        let starts_name = is_name(bytes[at]) && (fresh || !is_name(bytes[at - 1]));
        let secret = None
            .or_else(|| {
                starts_name
                    .then(|| private_key(text, at).or_else(|| named_value(text, at)))
                    .flatten()
            })
            .or_else(|| starts_word.then(|| token(text, at)).flatten())
            .or_else(|| (bytes[at] == b':').then(|| url_password(text, at)).flatten());
        match secret.filter(|secret| !secret.is_empty()) {
            Some(secret) => {
                // What leads up to a secret can be one too: `https://TOKEN:x@host`.
                let mut starts = (at..secret.start).filter(|&from| text.is_char_boundary(from));
                let lead = starts.find_map(|from| token(text, from)).unwrap_or(secret.clone());
                let secret = lead.start..secret.end.max(lead.end);
                out.push_str(&text[copied..secret.start]);
                out.push_str(REDACTED);
                (copied, at) = (secret.end, secret.end);
            }
            None => at += 1,
        }
    }
    if copied == 0 { Cow::Borrowed(&text[..at]) } else { Cow::Owned(out + &text[copied..at]) }
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn run_end(text: &str, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + text.as_bytes()[from..].iter().take_while(|&&b| belongs(b)).count()
}

fn token(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = &text[at..];
    let certain = opens_with(rest, TOKEN_PREFIXES);
    if !certain && !opens_with(rest, SHARED_PREFIXES) {
        return None;
    }
    let lead = &rest[..TOKEN_PREFIXES
        .leads(rest.as_bytes())
        .chain(SHARED_PREFIXES.leads(rest.as_bytes()))
        .next()?];
    let dotted = lead.contains('.') || lead == "eyJ";
    let end = run_end(text, at + lead.len(), |b| {
        is_name(b) || (dotted && b == b'.') || (b == b'/' && lead.ends_with('/'))
    });
    let body = &text[at + lead.len()..end];
    let random = body.split(['-', '_']).any(|run| run.len() >= MIN_RANDOM_RUN)
        || (body.len() >= 2 * MIN_RANDOM_RUN
            && has_digit(body)
            && body.bytes().any(|b| b.is_ascii_uppercase()));
    // `ASIA_PACIFIC_REGION` is a name, and an access key's id has no separators.
    let certain = certain && !(lead == "ASIA" && body.contains(['-', '_']));
    (body.len() >= MIN_TOKEN_BODY && (certain || random)).then_some(at..end)
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|b| b.is_ascii_digit())
}

/// A PEM block, to the end of the text when its last line was cut off.
fn private_key(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = text[at..].strip_prefix("-----BEGIN ")?;
    if !prefix(rest, 40).contains("PRIVATE KEY") {
        return None;
    }
    let close =
        rest.find("-----END ").and_then(|end| Some(end + 9 + rest[end + 9..].find("-----")? + 5));
    Some(at..close.map_or(text.len(), |close| text.len() - rest.len() + close))
}

fn url_password(text: &str, at: usize) -> Option<Range<usize>> {
    let start = at + text[at..].starts_with("://").then_some(3)?;
    let end = run_end(text, start, |b| !b.is_ascii_whitespace() && !b"/\"'".contains(&b));
    let user_end = start + text[start..end].rfind('@')?;
    match text[start..user_end].find(':') {
        Some(colon) => Some(start + colon + 1..user_end),
        None => (user_end - start >= 2 * MIN_TOKEN_BODY).then_some(start..user_end),
    }
}

/// The value after a secret-looking variable, flag, header or JSON key that starts at `at`.
fn named_value(text: &str, at: usize) -> Option<Range<usize>> {
    let name_end = run_end(text, at, is_name);
    let name = &text[at..name_end];
    let after_quote = run_end(text, name_end, |b| b"\"'\\".contains(&b));
    let sign = run_end(text, after_quote, |b| b == b' ');
    let spaces = |from| run_end(text, from, |b| b == b' ' || b == b'\t');
    match text.as_bytes()[sign..] {
        [b':', b':', ..] | [b'=', b'=', ..] | [b':', b'/', ..] => None,
        [sign_byte @ (b'=' | b':'), ..] => {
            let lower = name.to_ascii_lowercase();
            let start = spaces(run_end(text, sign + 1, |b| b == b'>' || b == b'='));
            if listed(SECRET_HEADERS, &lower) {
                let start = run_end(text, start, |b| b"\"'\\".contains(&b));
                return Some(start..run_end(text, start, |b| !b"\"'\n\\".contains(&b)));
            }
            let in_query = at > 0
                && b"?&".contains(&text.as_bytes()[at - 1])
                && (listed(&["key", "sig"], &lower) || lower.ends_with("signature"));
            if !in_query && !is_secret_name(name, &lower) {
                return short_flag_value(text, at, name_end);
            }
            let value = value_at(text, start);
            // After a colon there is often prose: "invalid token: expired".
            let found = &text[value.clone()];
            let prose = sign_byte == b':'
                && value.start == start
                && !lower.contains("pass")
                && !has_digit(found)
                && found.len() < MIN_RANDOM_RUN;
            (!prose && !listed(&["YES)", "NO)"], found)).then_some(value)
        }
        _ if name.starts_with('-')
            && name.len() > 4
            && is_secret_name(name, &name.to_ascii_lowercase()) =>
        {
            let start = spaces(name_end);
            (start > name_end && !text[start..].starts_with('-')).then(|| value_at(text, start))
        }
        _ if name.eq_ignore_ascii_case("bearer")
            || name == "aws_secret_access_key"
            || name == "password" =>
        {
            let value = value_at(text, spaces(name_end));
            let found = &text[value.clone()];
            (value.start > name_end
                && (found.len() >= MIN_RANDOM_RUN || (found.len() >= 6 && has_digit(found))))
            .then_some(value)
            .or_else(|| spoken_value(text, name, name_end))
        }
        _ => spoken_value(text, name, name_end).or_else(|| short_flag_value(text, at, name_end)),
    }
}

/// `config set auth_token x7Kq…`, "the key is x7Kq…". Without a sign, only a value that looks random counts.
fn spoken_value(text: &str, name: &str, name_end: usize) -> Option<Range<usize>> {
    let lead =
        [" is: ", " is ", " "].into_iter().find(|lead| text[name_end..].starts_with(lead))?;
    let value = value_at(text, name_end + lead.len());
    let found = text[value.clone()].trim_end_matches(['.', ',']);
    let shortest = if lead == " " { MIN_RANDOM_RUN } else { MIN_SPOKEN };
    let random = found.len() >= shortest
        && has_digit(found)
        && found.bytes().any(|b| b.is_ascii_alphabetic())
        && !found.contains(['/', '.', ':', '_']);
    let named = || {
        let lower = name.to_ascii_lowercase();
        is_secret_name(name, &lower) || (lower == "key" && lead != " ")
    };
    (random && named()).then_some(value)
}

fn is_secret_name(name: &str, lower: &str) -> bool {
    let squeezed = lower.replace(['_', '-'], "");
    let last_word = lower.rsplit_once(['_', '-']).map_or("", |(_, last)| last);
    let shouted = !name.bytes().any(|b| b.is_ascii_lowercase());
    SECRET_ENDINGS.iter().any(|ending| squeezed.ends_with(ending))
        || (listed(SECRET_LAST_WORDS, last_word) && !lower.starts_with("test"))
        || (shouted && (last_word == "key" || mentions(lower, &["secret_", "password_", "token_"])))
}

/// `curl -u me:secret`, `mysql -psecret`, `docker login -p secret`.
fn short_flag_value(text: &str, at: usize, name_end: usize) -> Option<Range<usize>> {
    let flag = &text[at..name_end];
    let next = || value_at(text, run_end(text, name_end, |b| b == b' ' || b == b'='));
    let line =
        || super::suffix(&text[..at], 200).rsplit(['\n', ';', '&', '|']).next().unwrap_or_default();
    if flag == "-u" || flag == "--user" {
        let value = next();
        let colon =
            text[value.clone()].find(':').filter(|_| mentions(line(), &["curl", "http"]))?;
        Some(value.start + colon + 1..value.end)
    } else if (flag.starts_with("-p") && mentions(line(), PASSWORD_FLAG_USERS))
        || (flag == "-a" && line().contains("redis-cli"))
    {
        Some(if flag.len() == 2 { next() } else { value_at(text, at + 2) })
    } else {
        None
    }
}

/// A quoted value without its quotes, or a bare one up to the next separator.
fn value_at(text: &str, at: usize) -> Range<usize> {
    let bytes = text.as_bytes();
    match bytes[at..] {
        [b'\\', b'"', ..] => at + 2..run_end(text, at + 2, |b| b != b'\\' && b != b'\n'),
        [quote @ (b'"' | b'\''), ..] => {
            let mut end = at + 1;
            while end < bytes.len()
                && bytes[end] != b'\n'
                && (bytes[end] != quote || bytes[end - 1] == b'\\')
            {
                end += 1;
            }
            at + 1..end
        }
        _ => at..run_end(text, at, |b| !b.is_ascii_whitespace() && !b"\"'`;&".contains(&b)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn names_are_kept_and_values_go() {
        for (text, expected) in [
            ("DB_PASS=hunter2 npm test", "DB_PASS=[redacted] npm test"),
            ("deploy --api-key abc --dry-run", "deploy --api-key [redacted] --dry-run"),
            (r#"{"clientSecret": "a b", "n": 1}"#, r#"{"clientSecret": "[redacted]", "n": 1}"#),
            ("curl -H 'Authorization: Basic dTpw' x", "curl -H 'Authorization: [redacted]' x"),
            ("curl -u me:pw https://x", "curl -u me:[redacted] https://x"),
            ("postgres://me:p@ss@db/x", "postgres://me:[redacted]@db/x"),
            ("my password is hunter2, ok", "my password is [redacted] ok"),
            ("config set auth_token a1b2c3d4e5f6g7h8", "config set auth_token [redacted]"),
            ("mysql -uroot -pabc!d db", "mysql -uroot -p[redacted] db"),
            (
                "a -----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY----- b",
                "a [redacted] b",
            ),
        ] {
            assert_eq!(redact(text), expected);
        }
    }

    #[test]
    fn a_token_in_the_place_of_a_user_goes_too() {
        let token = format!("ghp_{}", "Zq7".repeat(12));
        assert_eq!(
            redact(&format!("https://{token}:x-oauth-basic@example.com")),
            "https://[redacted]@example.com"
        );
        assert_eq!(
            redact(&format!("curl -u {token}:x example.com")),
            "curl -u [redacted] example.com"
        );
    }

    #[test]
    fn ordinary_text_survives() {
        for text in [
            "git show 9fceb02d0ae598e95dc970b74767f19372d61af8",
            "src/auth/token.rs:12:5: invalid token: expired",
            "tests/test_password.py::test_token - AssertionError",
            "npm_config_cache_folder=/x max_tokens=100 mkdir -p task-management-service",
            "docker run -u 1000:1000 -p 80:80 ssh://git@example.com/x",
            "Pass: False",
            "Access denied (using password: YES)",
            "the token is expired, unexpected token TS1005, grep token src/v2/long_file_name.rs",
            "ASIA_PACIFIC_REGION=1",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_token_goes_wherever_it_stands(before in "\\PC{0,40}", body in "[A-Za-z0-9]{36}", after in "\\PC{0,40}") {
            let text = format!("{before} ghp_{body} {after}");
            prop_assert!(!redact(&text).contains(&body));
        }

        #[test]
        fn text_without_a_redaction_is_unchanged(text in "([-a-z:=@/'\"\\\\ é]|token|-p|://|-----BEGIN ){0,30}") {
            let redacted = redact(&text);
            prop_assert!(redacted == text || redacted.contains(REDACTED));
        }
    }
}
