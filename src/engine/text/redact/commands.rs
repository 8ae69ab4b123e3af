//! Secrets that are known only by the program which they go to: `curl -u`, `mysql -p`, `sudo -S`.

use std::ops::Range;

use super::value::{Value, is_quoting, run_end, skip_spaces};
use crate::engine::text::cut::{prefix, suffix};
use crate::engine::text::{Lexicon, listed, mentions};

/// A program's flags are looked for this far after its name.
const REACH: usize = 2000;
/// An `echo` and the command that it feeds are looked for within this many bytes.
const PIPE_REACH: usize = 300;

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Password,
    /// Only `-pX` is a password. In `-p X` the word is a database, unless it was meant as one.
    AttachedPassword,
    /// A user's name, this character, and the password.
    UserAndPassword(char),
    /// `name=value`, or else the name of a file.
    Cookies,
}

/// The flags that take a secret, for each word of [`PROGRAMS`].
fn flags_of(program: &str) -> &'static [(&'static str, Takes)] {
    const USER: Takes = Takes::UserAndPassword(':');
    match program {
        "curl" => &[
            ("-u", USER),
            ("--user", USER),
            ("-U", USER),
            ("--proxy-user", USER),
            ("-b", Takes::Cookies),
            ("--cookie", Takes::Cookies),
        ],
        "http" | "https" | "xh" => &[("-a", USER), ("--auth", USER), ("-u", USER)],
        "smbclient" => &[("-U", Takes::UserAndPassword('%'))],
        "sqlcmd" | "bcp" | "zip" | "unzip" | "mosquitto_pub" | "mosquitto_sub" => {
            &[("-P", Takes::Password)]
        }
        "nuget" => &[("-k", Takes::Password)],
        "secret" => &[("-b", Takes::Password), ("--body", Takes::Password)],
        "put-parameter" => &[("--value", Takes::Password)],
        "create-secret" | "put-secret-value" => &[("--secret-string", Takes::Password)],
        "redis-cli" | "valkey-cli" => &[("-a", Takes::Password)],
        "ldapsearch" | "ldapadd" | "ldapmodify" => &[("-w", Takes::Password)],
        "ssh-keygen" => &[("-N", Takes::Password), ("-P", Takes::Password)],
        "openssl" => &[("-k", Takes::Password)],
        "mysql" | "mysqldump" | "mysqladmin" | "mysqlsh" | "mysqlimport" | "mariadb"
        | "mariadb-dump" | "mariadb-admin" | "7z" => &[("-p", Takes::AttachedPassword)],
        _ => &[("-p", Takes::Password)],
    }
}

/// `login` stands for the subcommand of docker, az, oc and many more.
const PROGRAMS: &Lexicon = &Lexicon::new(&[
    "curl", "http", "https", "xh", "smbclient", "sqlcmd", "bcp", "zip", "unzip", "mosquitto_pub",
    "mosquitto_sub", "redis-cli", "valkey-cli", "ldapsearch", "ldapadd", "ldapmodify",
    "ssh-keygen", "openssl", "mysql", "mysqldump", "mysqladmin", "mysqlsh", "mysqlimport",
    "mariadb", "mariadb-dump", "mariadb-admin", "7z", "mongo", "mongosh", "mongodump",
    "mongorestore", "mongoimport", "mongoexport", "sshpass", "unlock-keychain", "login", "twine",
    "nuget", "secret", "put-parameter", "create-secret", "put-secret-value",
]);
/// Commands that take a secret with no flag before it, so that any operand which looks like one
/// goes.
const TAKE_OPERANDS: &Lexicon = &Lexicon::new(&[
    "cargo login ", "vault login ", "htpasswd -", "sqlplus ", "rabbitmqctl add_user ",
    "rabbitmqctl change_password ",
]);
/// Programs after which tests are often named.
const ALSO_NAMES: &[&str] = &["login", "mongo"];
/// After one of these, such a word is a filter for tests or the name of something else.
const TAKE_NAMES: &[&str] =
    &["cargo test ", "go test ", "pytest ", "nextest run ", "pytest -k ", "--name ", "grep "];
/// Commands that read a secret from their input.
const SECRET_READERS: &[&str] = &[
    "--password-stdin", "--with-token", "--passphrase-fd", "sudo -S", "sudo -kS", "chpasswd",
    "passwd --stdin", "secret set", "secret put", "secret create", "env add", "kinit",
];

/// The command in which the scan stands, if some of its flags take secrets.
#[derive(Default)]
pub struct Command {
    flags: &'static [(&'static str, Takes)],
    start: usize,
    open_quote: Option<u8>,
    takes_operand: bool,
}

impl Command {
    pub fn see_punctuation(&mut self, bytes: &[u8], at: usize) {
        if (self.flags.is_empty() && !self.takes_operand) || bytes[..at].ends_with(b"\\") {
            return;
        }
        match (self.open_quote, &bytes[at..]) {
            (Some(open), [byte, ..]) if open == *byte => self.open_quote = None,
            (None, [quote @ (b'"' | b'\''), ..]) => self.open_quote = Some(*quote),
            (None, [b'\n' | b';' | b'|', ..] | [b'&', b'&', ..]) => *self = Self::default(),
            _ => {}
        }
    }

    /// Takes in a word, and gives the secret that it points to.
    pub fn see_word(&mut self, text: &str, span: Range<usize>) -> Option<Range<usize>> {
        let word = &text[span.clone()];
        if word.starts_with('-') {
            return if span.start - self.start <= REACH { self.argument(text, span) } else { None };
        }
        if word == "echo" || word == "printf" {
            return piped_secret(text, span.end);
        }
        if self.takes_operand && span.start - self.start <= REACH {
            let value = Value::at(text, span.start);
            return value.secret().filter(|_| value.looks_made_up() && !value.judged.contains('/'));
        }
        if TAKE_OPERANDS.opens(&text[span.start..]) {
            *self = Self { start: span.start, takes_operand: true, ..Self::default() };
        } else if PROGRAMS.has(word) && is_run(text, &span) {
            // In a list of arguments, the program's name has a closing quote of its own.
            let open_quote = text[span.end..].bytes().next().filter(|b| b"\"'".contains(b));
            *self =
                Self { flags: flags_of(word), start: span.start, open_quote, takes_operand: false };
        }
        None
    }

    fn argument(&mut self, text: &str, span: Range<usize>) -> Option<Range<usize>> {
        let (flag_end, takes) = self.flags.iter().find_map(|&(flag, takes)| {
            Some((span.start + flag_length(&text[span.clone()], flag, takes)?, takes))
        })?;
        let apart = Value::argument_after(text, flag_end);
        let value = apart.unwrap_or_else(|| {
            Value::at(text, flag_end + usize::from(text[flag_end..].starts_with('=')))
        });
        match takes {
            Takes::Cookies if !value.judged.contains('=') => None,
            Takes::Cookies => value.secret(),
            Takes::UserAndPassword(separator) => match value.judged.split_once(separator)? {
                // Many APIs take their key as a user with no password.
                (_, "") => value.secret().filter(|_| !value.judged.starts_with('$')),
                (user, _) => value.after(user.len() + 1).secret(),
            },
            Takes::AttachedPassword if apart.is_some() && !value.looks_made_up() => None,
            Takes::Password | Takes::AttachedPassword => {
                // The next `-p` is another program's: `sshpass -p x ssh -p 22`.
                if self.flags.len() == 1 {
                    *self = Self::default();
                }
                if is_port_mapping(value.judged) { None } else { value.secret() }
            }
        }
    }
}

/// How much of a word is the flag: `-u`, `-uadmin`, or after curl's own switches `-sSu`.
fn flag_length(word: &str, flag: &str, takes: Takes) -> Option<usize> {
    if flag.starts_with("--") || word.starts_with("--") {
        return if word == flag { Some(flag.len()) } else { None };
    }
    let switches = match takes {
        Takes::UserAndPassword(_) | Takes::Cookies => "fgiIkLnNOsSv",
        Takes::Password | Takes::AttachedPassword => "",
    };
    let rest = word[1..].trim_start_matches(|c| switches.contains(c)).strip_prefix(&flag[1..])?;
    // openssl's `-key` and `-keyout` are flags of their own.
    if flag == "-k" && !rest.is_empty() { None } else { Some(word.len() - rest.len()) }
}

/// Whether the word is a program being run, rather than a folder, a file or a test.
fn is_run(text: &str, span: &Range<usize>) -> bool {
    let before = &text[..span.start];
    let after = &text[span.end..];
    let is_in_path = before.ends_with(['/', '.']) && !before.ends_with("bin/");
    let is_name = listed(ALSO_NAMES, &text[span.clone()])
        && TAKE_NAMES.iter().any(|taker| before.ends_with(taker));
    (after.starts_with([' ', '\t', '"', '\'']) || after.starts_with(".exe"))
        && !is_in_path
        && !is_name
}

fn is_port_mapping(value: &str) -> bool {
    value.contains(':') && value.bytes().all(|b| b.is_ascii_digit() || b == b':' || b == b'.')
}

/// `echo x | docker login --password-stdin`, from the end of `echo`.
fn piped_secret(text: &str, end: usize) -> Option<Range<usize>> {
    let line = prefix(&text[end..], PIPE_REACH).split('\n').next()?;
    let option = [" -ne", " -n", " -e"].into_iter().find(|option| line.starts_with(option));
    let mut value = Value::argument_after(text, end + option.map_or(0, str::len))?;
    if listed(&["%s", "%s\\n"], value.judged) {
        let closed = run_end(text, value.judged_end(), is_quoting);
        value = Value::argument_after(text, closed)?;
    }
    let (between, reader) = line.get(value.judged_end() - end..)?.split_once('|')?;
    let reader = reader.split([';', '|', '&']).next()?;
    if between.contains([';', '&']) || !mentions(reader, SECRET_READERS) {
        return None;
    }
    value.secret()
}

/// `sudo -S true <<< x`, from the first `<`.
pub fn here_string(text: &str, at: usize) -> Option<Range<usize>> {
    if !text[at..].starts_with("<<<") || text[at..].starts_with("<<<<") {
        return None;
    }
    let reader = suffix(&text[..at], PIPE_REACH).rsplit(['\n', ';', '|', '&']).next()?;
    if !mentions(reader, SECRET_READERS) {
        return None;
    }
    Value::at(text, skip_spaces(text, at + "<<<".len())).secret()
}
