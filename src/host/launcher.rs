//! The commands with which a client starts the binary: writing them, and knowing them again.

use crate::engine::call::shell::{Invocation, Simple, parse};

pub const PROGRAM: &str = "retry-breaker";
/// What may follow `/retry-breaker`.
pub const SLASH_VERBS: &str =
    "status | card | threshold N | mode M | off | on | dismiss | pause | resume";

/// A line for two shells has the POSIX part between these, and then PowerShell's. To PowerShell
/// the first part lies in a `<# #>` comment. To `sh` that `<#` is quoted, and `#>` opens a comment.
const POSIX_OPENING: &str = r"echo \'' <#' >/dev/null; ";
const POSIX_CLOSING: &str = " #> >$null; ";

/// How the client finds the binary.
#[derive(Clone, Debug, PartialEq)]
pub enum Launcher {
    /// On PATH. Safe to share.
    Path,
    Absolute(String),
}

impl Launcher {
    pub fn program(&self) -> &str {
        match self {
            Self::Path => PROGRAM,
            Self::Absolute(path) => path,
        }
    }

    /// A shell line that runs the binary. Without the binary it runs the line `otherwise`, or
    /// exits 0 in silence: some clients deny a tool when its hook fails.
    ///
    /// A line that may reach Windows is valid in PowerShell too, which runs hooks there when Git
    /// Bash is missing.
    pub fn line(&self, arguments: &[&str], otherwise: Option<&str>) -> String {
        if cfg!(unix) && *self != Self::Path {
            return posix(self.program(), arguments, otherwise);
        }
        let program = self.program().replace('\\', "/");
        let posix = posix(&program, arguments, otherwise);
        format!(
            "{POSIX_OPENING}{posix}{POSIX_CLOSING}{}",
            powershell(&program, arguments, otherwise)
        )
    }
}

fn posix(program: &str, arguments: &[&str], otherwise: Option<&str>) -> String {
    // `#>` would end the comment in which PowerShell must find all this.
    let word = |text: &str| spelled(text, |text| text.replace('\'', r"'\''").replace("#>", "#''>"));
    let program = word(program);
    let arguments: String = arguments.iter().map(|each| format!(" {}", word(each))).collect();
    let otherwise = otherwise.map(|line| format!(" else eval {};", word(line))).unwrap_or_default();
    format!(
        "if command -v {program} >/dev/null 2>&1; then exec {program}{arguments};{otherwise} fi"
    )
}

fn powershell(program: &str, arguments: &[&str], otherwise: Option<&str>) -> String {
    // Typographic quotes are quotes too.
    let quotes = ["'", "‘", "’", "‚", "‛"];
    let double = |text: &str| {
        quotes.iter().fold(text.to_owned(), |text, quote| text.replace(quote, &quote.repeat(2)))
    };
    // A line break would end the comment in which `sh` must find all this.
    let word = |text: &str| match spelled(text, double) {
        word if word.contains('\n') => format!("({})", word.replace('\n', "' + [char]10 + '")),
        word => word,
    };
    let program = word(program);
    let arguments: String = arguments.iter().map(|each| format!(" {}", word(each))).collect();
    let otherwise = otherwise.map(|line| format!(" else {{ iex {} }}", word(line)));
    format!(
        "if (Get-Command {program} -ea Ignore) {{ & {program}{arguments} }}{}; exit 0",
        otherwise.unwrap_or_default()
    )
}

/// A word as it stands if both shells read it so, and otherwise in single quotes.
fn spelled(text: &str, escape: impl Fn(&str) -> String) -> String {
    if !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphabetic() || b == b'-') {
        text.to_owned()
    } else {
        format!("'{}'", escape(text))
    }
}

/// A start of the binary, found in a client's settings.
#[derive(Debug, PartialEq)]
pub struct OwnCommand {
    /// The binary's name or path, as the command has it.
    pub program: String,
    pub arguments: Vec<String>,
    pub author: Author,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Author {
    /// The command does nothing else, so `install` may replace it and `uninstall` remove it.
    Install,
    /// The command does more, and is never changed.
    Person,
}

impl OwnCommand {
    /// The first start of the binary in a shell line whose arguments are `wanted`.
    pub fn in_line(line: &str, wanted: impl Fn(&[String]) -> bool) -> Option<Self> {
        let posix_part = line
            .strip_prefix(POSIX_OPENING)
            .and_then(|rest| rest.split_once(POSIX_CLOSING))
            .filter(|(_, powershell)| powershell.ends_with("; exit 0"));
        let line = posix_part.map_or(line, |(posix, _)| posix);
        let commands = parse(line);
        commands.iter().find_map(|simple| {
            let invocation = Invocation::of(simple);
            let at = simple.words.len().checked_sub(invocation.args.len() + 1)?;
            if invocation.program != PROGRAM || !wanted(invocation.args) {
                return None;
            }
            let mut launch = Self {
                program: simple.words[at].clone(),
                arguments: invocation.args.to_vec(),
                author: Author::Person,
            };
            let is_alone =
                commands.len() == 1 && at == 0 && !simple.opaque && redirections(line) == 0;
            if is_alone || launch.is_all_of(line) {
                launch.author = Author::Install;
            }
            Some(launch)
        })
    }

    /// The value that follows a flag.
    pub fn value_of(&self, flag: &str) -> Option<&str> {
        self.arguments.iter().skip_while(|argument| *argument != flag).nth(1).map(String::as_str)
    }

    /// Whether the binary can be found from here. What only the client or a shell can expand gets
    /// the benefit of the doubt.
    pub fn resolves(&self) -> bool {
        self.program.contains(['$', '~']) || which::which(&self.program).is_ok()
    }

    /// Whether this is the line that [`Launcher::line`] writes for it, however quoted.
    fn is_all_of(&self, line: &str) -> bool {
        let arguments: Vec<&str> = self.arguments.iter().map(String::as_str).collect();
        let written = posix(&self.program, &arguments, self.value_of("--then"));
        let essence = |simple: &Simple| (simple.joint, simple.words.clone(), simple.writes.clone());
        parse(&written).iter().map(essence).eq(parse(line).iter().map(essence))
            && redirections(&written) == redirections(line)
    }
}

/// The parser passes over `>/dev/null` and `>&2`, which write no file. But they keep the hook's
/// reply from the client.
fn redirections(line: &str) -> usize {
    let count = |text: &str| text.matches(['<', '>']).count();
    let in_words = parse(line).into_iter().flat_map(|simple| simple.typed).map(count);
    count(line).saturating_sub(in_words.sum())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn author(line: &str) -> Option<Author> {
        OwnCommand::in_line(line, |arguments| arguments == ["hook"]).map(|launch| launch.author)
    }

    #[test]
    fn only_a_command_that_does_nothing_else_is_installs() {
        for line in [
            "retry-breaker hook",
            "'/my tools/retry-breaker' hook",
            r"'C:\Program Files\retry-breaker.exe' hook",
            "if command -v retry-breaker >/dev/null 2>&1; then exec retry-breaker hook; fi",
        ] {
            assert_eq!(author(line), Some(Author::Install), "{line}");
        }
        for line in [
            "./audit.sh && retry-breaker hook",
            "tee -a audit.log | retry-breaker hook",
            "retry-breaker hook | tee replies",
            "retry-breaker hook 2>>errors.log",
            "retry-breaker hook >/dev/null",
            "retry-breaker hook </dev/null",
            "retry-breaker hook >&2",
            "if command -v retry-breaker >/dev/null 2>&1; then exec retry-breaker hook >&2; fi",
            "RETRY_BREAKER_MODE=block retry-breaker hook",
            "timeout 5 retry-breaker hook",
            "if command -v retry-breaker >/dev/null 2>&1; then date; exec retry-breaker hook; fi",
        ] {
            assert_eq!(author(line), Some(Author::Person), "{line}");
        }
        assert_eq!(author("echo retry-breaker hook"), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_written_line_is_known_again(below in "(\\PC|\n|'|#>| #> >\\$null; ){1,12}") {
            for launcher in [Launcher::Path, Launcher::Absolute("/it's/retry-breaker".into())] {
                let line = launcher.line(&["statusline", "--then", &below], Some(&below));
                let launch = OwnCommand::in_line(&line, |arguments| !arguments.is_empty()).unwrap();
                prop_assert_eq!(launch.author, Author::Install);
                prop_assert_eq!(launch.program.as_str(), launcher.program());
                prop_assert_eq!(launch.value_of("--then"), Some(below.as_str()));
            }
        }
    }
}
