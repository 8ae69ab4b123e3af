//! The command line of a further attempt.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail};

use super::options::as_text;
use crate::engine::call::shell::{Invocation, parse};
use crate::exit::Misuse;
use crate::host::{self, is_one_of};

/// The command with the words of `--escalate`. It is refused if it cannot start a fresh session.
pub fn command(first: &[OsString], escalate: Option<&str>) -> Result<Vec<OsString>> {
    let Some(added) = shlex::split(escalate.unwrap_or_default()) else {
        bail!(Misuse("--escalate has a quote that is not closed".to_owned()));
    };
    let command = escalated(first, &added);
    let words = as_text(&command);
    refuse_to_continue(&shlex::try_join(words.iter().map(String::as_str))?)?;
    if let Some(script) = shell_script(&words) {
        refuse_to_continue(script)?;
        let reads_arguments = |rest: &str| rest.trim_start_matches('{').starts_with(is_argument);
        if !added.is_empty() && !script.split('$').skip(1).any(reads_arguments) {
            bail!(Misuse(
                "the shell would drop the words of --escalate: pass them on, as in \
                 `sh -c 'claude -p task \"$@\"' sh`"
                    .to_owned()
            ));
        }
    }
    Ok(command)
}

/// As in `$1`, `$@` and `$*`.
fn is_argument(name: char) -> bool {
    name.is_ascii_digit() || name == '@' || name == '*'
}

/// The script of `sh -c SCRIPT`.
fn shell_script(words: &[String]) -> Option<&str> {
    let is_it = |three: &&[String]| {
        three[0].ends_with("sh") && three[1].starts_with('-') && three[1].ends_with('c')
    };
    words.windows(3).find(is_it).map(|three| three[2].as_str())
}

fn refuse_to_continue(line: &str) -> Result<()> {
    for command in parse(line) {
        let invocation = Invocation::of(&command);
        let Some(host) = host::named(invocation.program) else { continue };
        let mut options = invocation.args.iter().take_while(|word| *word != "--");
        if let Some(option) = options.find(|word| is_one_of(host.product().resuming_words, word)) {
            bail!(Misuse(format!(
                "--attempts needs a fresh session each time, and `{option}` ties {} to one that \
                 exists: leave out one of the two",
                host.product().name
            )));
        }
    }
    Ok(())
}

/// The words go before a client's `--`, after which it would take them for the prompt.
fn escalated(first: &[OsString], added: &[String]) -> Vec<OsString> {
    let client = first.iter().enumerate().find_map(|(index, word)| {
        Some((index, host::named(Path::new(word).file_stem()?.to_str()?)?))
    });
    let Some((start, host)) = client else {
        return first.iter().cloned().chain(added.iter().map(OsString::from)).collect();
    };
    let end = (start..first.len()).find(|&index| first[index] == "--").unwrap_or(first.len());
    // Most clients reject a second model, or use neither.
    let names_model = |word: &str| is_one_of(host.product().model_flags, word);
    let replaces_model = added.iter().any(|word| names_model(word));
    let mut command = first[..start].to_vec();
    let mut own = first[start..end].iter();
    while let Some(word) = own.next() {
        let text = word.to_string_lossy();
        if !replaces_model || !names_model(&text) {
            command.push(word.clone());
        } else if !text.contains('=') {
            own.next();
        }
    }
    command.extend(added.iter().map(OsString::from));
    command.extend_from_slice(&first[end..]);
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second(first: &str, escalate: &str) -> Result<String> {
        let first: Vec<OsString> = first.split(' ').map(Into::into).collect();
        Ok(command(&first, Some(escalate))?.join(" ".as_ref()).into_string().unwrap())
    }

    #[test]
    fn the_added_words_go_where_the_client_reads_them_as_options() {
        for (first, expected) in [
            ("claude -p task", "claude -p task --model big"),
            ("claude --model=small -p -- task", "claude -p --model big -- task"),
            ("env -- codex exec -m small task", "env -- codex exec task --model big"),
            ("./nightly -m small -- task", "./nightly -m small -- task --model big"),
        ] {
            assert_eq!(second(first, "--model big").unwrap(), expected);
        }
        let kept = second("codex exec -m small task", "-c effort=high").unwrap();
        assert_eq!(kept, "codex exec -m small task -c effort=high");
    }

    #[test]
    fn only_what_resumes_a_session_on_that_host_is_refused() {
        for first in [
            "claude -p task -c", "timeout 1h claude --resume=abc -p task",
            "claude -p task --session-id abc", "codex exec resume --last", "opencode run -s abc",
            "gemini -r latest -p task", "copilot --continue -p task",
        ] {
            assert!(second(first, "").is_err_and(|error| error.is::<Misuse>()), "{first}");
        }
        assert!(second("claude -p task", "--continue").is_err());
        for first in ["codex exec -c a=b task", "claude -p -- --continue", "./nightly --resume"] {
            assert_eq!(second(first, "").unwrap(), first);
        }
    }
}
