//! Secrets that are known by their own shape: tokens, private keys, and passwords in addresses.

use std::ops::Range;

use super::value::{is_reference, run_end};
use crate::engine::text::cut::{prefix, suffix};
use crate::engine::text::{Lexicon, listed, words};

/// Prefixes that only tokens have. The last two open a key's body, and a PEM file in base64.
const TOKEN_PREFIXES: &Lexicon = &Lexicon::new(&[
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-", "gldt-", "glptt-",
    "xoxb-", "xoxp-", "xoxa-", "xoxe-", "xoxr-", "xoxs-", "xapp-", "AKIA", "ASIA", "AIza",
    "GOCSPX-", "ya29.", "sk-ant-", "sk-proj-", "sk_live_", "sk_test_", "rk_live_", "rk_test_",
    "whsec_", "dop_v1_", "doo_v1_", "shpat_", "shpss_", "dckr_pat_", "lin_api_", "sq0atp-",
    "sq0csp-", "glsa_", "PMAK-", "tskey-", "hvs.", "AGE-SECRET-KEY-", "pypi-Ag", "SG.", "eyJ",
    "ATATT", "sntrys_", "sb_secret_", "pscale_pw_", "figd_", "hooks.slack.com/services/",
    "discord.com/api/webhooks/", "api.telegram.org/bot", "b3BlbnNzaC1rZXk", "LS0tLS1CRUdJTi",
]);
/// Prefixes that ordinary names have too (`npm_config_cache`), so the rest must look random.
const SHARED_PREFIXES: &Lexicon = &Lexicon::new(&[
    "sk-", "npm_", "pypi-", "hf_", "gsk_", "xai-", "ntn_", "secret_", "r8_", "pplx-", "dapi",
    "sbp_", "key-", "nvapi-", "rubygems_", "lsv2_", "tvly-",
]);
const MIN_TOKEN_BODY: usize = 10;
const MIN_RANDOM_RUN: usize = 16;
/// A token is judged by this many bytes after its prefix.
const JUDGED_BYTES: usize = 64;
/// A PEM block's first and last line are no longer than this.
const PEM_MARKER_BYTES: usize = 50;
/// Lines of a key are 64 or 70 characters long. Few words are as long as this.
const MIN_KEY_LINE: usize = 20;
/// Room between two lines of a key for line numbers, a log's prefix or PEM's own headers.
const MAX_KEY_GAP: usize = 160;
/// Room for a user's name and a password.
const MAX_ACCOUNT: usize = 256;
/// What services ask for in the password's place when the user's place holds a token.
const DUMMY_PASSWORDS: &[&str] = &["x-oauth-basic", "api_token"];
const MIN_TOKEN_AS_USER: usize = 8;
/// A name may end in a year, and be written like `JohnDoe`.
const MAX_DIGITS_IN_NAME: usize = 4;
const MAX_CAPITALS_IN_NAME: usize = 2;

pub fn token(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = &text.as_bytes()[at..];
    let certain = TOKEN_PREFIXES.openings(rest).next();
    let start = at + certain.or_else(|| SHARED_PREFIXES.openings(rest).next())?.len();
    let lead = &text[at..start];
    let belongs = |byte: u8| match byte {
        b'.' => lead.contains('.') || lead == "eyJ",
        b'/' | b':' => lead.contains('/'),
        _ => byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-',
    };
    let window = prefix(&text[start..], JUDGED_BYTES);
    let body = &window[..run_end(window, 0, belongs)];
    // `ASIA_PACIFIC_REGION` is a name, and an access key's id has no separators.
    let is_certain = certain.is_some() && !(lead == "ASIA" && body.contains(['-', '_']));
    if body.len() < MIN_TOKEN_BODY || !(is_certain || is_random(body)) {
        return None;
    }
    Some(at..run_end(text, start, belongs))
}

fn is_random(body: &str) -> bool {
    let has_digit = body.bytes().any(|b| b.is_ascii_digit());
    let has_capital = body.bytes().any(|b| b.is_ascii_uppercase());
    let has_long_run = body.split(['-', '_']).any(|run| run.len() >= MIN_RANDOM_RUN);
    (has_long_run && (has_digit || has_capital))
        || (body.len() >= 2 * MIN_RANDOM_RUN && has_digit && has_capital)
}

/// A PEM block, of which either end may have been cut off.
pub fn private_key(text: &str, at: usize) -> Option<Range<usize>> {
    if let Some(end) = key_marker(text, at, "-----END ") {
        let before = text[..at].bytes().rev().take_while(|&b| is_base64(b) || b == b'\n').count();
        return if before >= MIN_KEY_LINE { Some(at - before..end) } else { None };
    }
    let body = key_marker(text, at, "-----BEGIN ")?;
    let mut end = body;
    let mut next = body;
    while next < text.len() && next - end <= MAX_KEY_GAP {
        if let Some(closed) = key_marker(text, next, "-----END ") {
            return Some(at..closed);
        }
        let run = run_end(text, next, is_base64);
        // A key's last line may be short.
        let is_last_line = end > body
            && &text.as_bytes()[end..next] == b"\n"
            && text.as_bytes().get(run).is_none_or(|&byte| byte == b'\n');
        if run - next >= MIN_KEY_LINE || is_last_line {
            end = run;
        }
        next = run.max(next + 1);
    }
    // With no body, it is a message about a key.
    if end > body { Some(at..end) } else { None }
}

/// The end of the line that opens or closes a private key, if one starts at `at`.
fn key_marker(text: &str, at: usize, opening: &str) -> Option<usize> {
    if !text.as_bytes()[at..].starts_with(opening.as_bytes()) {
        return None;
    }
    let start = at + opening.len();
    let (label, _) = prefix(&text[start..], PEM_MARKER_BYTES).split_once("-----")?;
    if label.contains("PRIVATE KEY") { Some(start + label.len() + "-----".len()) } else { None }
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The secret part of an address's account, from the colon before `//`: the password in
/// `postgres://app:secret@db`, and all of `https://TOKEN:x-oauth-basic@host`.
pub fn url_account(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = text[at..].strip_prefix("://")?;
    let start = text.len() - rest.len();
    // Stopping at the next address keeps a text of addresses linear.
    let rest = rest.find("://").map_or(rest, |next| &rest[..next]);
    let url = &rest[..run_end(rest, 0, |b| !b.is_ascii_whitespace() && !b"\"'".contains(&b))];
    let authority = url.split('/').next()?;
    // In `TOKEN@host:8443` the colon is the port's, and no password follows.
    let is_only_port = |user: &str, after: &str| user.contains('@') && after.parse::<u16>().is_ok();
    let account = authority.split_once(':').filter(|(user, after)| !is_only_port(user, after));
    let Some((user, after)) = account else {
        let user = &authority[..authority.rfind('@')?];
        return if is_token(user, "") { Some(start..start + user.len()) } else { None };
    };
    let password = user.len() + 1;
    let is_port = after.bytes().all(|b| b.is_ascii_digit()) || after.starts_with(['$', '{', ':']);
    let end = match after.rfind('@') {
        Some(length) => password + length,
        None if is_port || user.starts_with('[') => return None,
        // A password may have a slash in it, which nobody escaped.
        None => password + url[password..].find('@')?,
    };
    if is_token(user, &url[password..end]) {
        Some(start..start + end)
    } else if is_reference(&url[password..end]) {
        None
    } else {
        Some(start + password..start + end)
    }
}

/// Whether the user in an address is really a token. Tokens have no common shape, so it is taken
/// for one unless it reads as a name: `alice`, `ec2-user`, `x-access-token`.
fn is_token(user: &str, password: &str) -> bool {
    let is_word = |word: &str| {
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let capitals = letters.bytes().filter(u8::is_ascii_uppercase).count();
        word.len() < MIN_RANDOM_RUN
            && word.len() - letters.len() <= MAX_DIGITS_IN_NAME
            && !letters.contains(|c: char| c.is_ascii_digit())
            && (capitals <= MAX_CAPITALS_IN_NAME || capitals == letters.len())
    };
    let is_name = words(&user.replace("%40", "@")).all(is_word);
    let is_long = user.len() >= 2 * MIN_TOKEN_BODY;
    !is_reference(user)
        && (listed(DUMMY_PASSWORDS, password)
            || (is_long && password.is_empty())
            || (user.len() >= MIN_TOKEN_AS_USER && !is_name))
}

/// `app:secret@tcp(db:3306)/shop`, as Go's MySQL driver takes it, from its `@`.
pub fn dsn_password(text: &str, at: usize) -> Option<Range<usize>> {
    // A shell ends a word at the bracket, so that may be missing.
    let network = &text[at + 1..run_end(text, at + 1, |b| b.is_ascii_alphanumeric() || b == b'.')];
    if !listed(&["tcp", "unix"], network) {
        return None;
    }
    let account = suffix(&text[..at], MAX_ACCOUNT).rsplit([' ', '\n', '"', '\'']).next()?;
    let (_, password) = account.split_once(':')?;
    if is_reference(password) { None } else { Some(at - password.len()..at) }
}
