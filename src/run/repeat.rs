//! The command line of a further attempt.

use std::ffi::OsString;

use anyhow::{Result, bail};

use super::client::{Client, script_position};
use super::options::as_text;
use crate::engine::call::shell::parse;
use crate::exit::Misuse;
use crate::host::is_one_of;

/// The command with the words of `--escalate`. It is refused if it cannot start a fresh session.
pub fn command(first: &[OsString], escalate: Option<&str>) -> Result<Vec<OsString>> {
    let Some(added) = shlex::split(escalate.unwrap_or_default()) else {
        bail!(Misuse("--escalate has a quote that is not closed".to_owned()));
    };
    let command = escalated(first, &added);
    let clients = Client::all_in(&as_text(&command));
    clients.iter().filter(|it| it.is_program || it.does_work()).try_for_each(refuse_to_continue)?;
    if !added.is_empty() && drops_added_words(&as_text(first)) {
        bail!(Misuse(
            "the shell would drop the words of --escalate: pass them on, as in \
             `sh -c 'claude -p task \"$@\"' sh`"
                .to_owned()
        ));
    }
    Ok(command)
}

/// A shell takes the word after its script for its own name, and hands on the rest only if asked.
fn drops_added_words(command: &[String]) -> bool {
    let is_outermost = Client::all_in(command).iter().any(Client::is_certain);
    let Some(script) = script_position(command).filter(|_| !is_outermost) else { return false };
    let Some(given) = command.len().checked_sub(script + 2) else { return true };
    let is_added = |name: char| {
        name == '@' || name == '*' || name.to_digit(10).is_some_and(|at| at as usize > given)
    };
    let reads_added = |word: &str| {
        let mut names = word.split('$').skip(1).map(|rest| rest.trim_start_matches('{'));
        !word.starts_with('\'') && names.any(|name| name.starts_with(is_added))
    };
    let simples = parse(&command[script]);
    let mut options = simples.iter().flat_map(|it| it.typed.iter().take_while(|it| **it != "--"));
    !options.any(|word| reads_added(word))
}

fn refuse_to_continue(client: &Client) -> Result<()> {
    let product = client.host.product();
    match client.options().iter().find(|word| is_one_of(product.resuming_words, word)) {
        Some(option) => bail!(Misuse(format!(
            "--attempts needs a fresh session each time, and `{option}` ties {} to one that \
             exists: leave out one of the two",
            product.name
        ))),
        None => Ok(()),
    }
}

/// The words go before a client's `--`, after which it would take them for the prompt.
fn escalated(first: &[OsString], added: &[String]) -> Vec<OsString> {
    let client = Client::all_in(&as_text(first)).pop();
    let Some((start, client)) = client.and_then(|client| Some((client.position?, client))) else {
        return first.iter().cloned().chain(added.iter().map(OsString::from)).collect();
    };
    let end = start + 1 + client.options().len();
    // Most clients reject a second model, or use neither.
    let names_model = |word: &str| is_one_of(client.host.product().model_flags, word);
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
            ("npx @openai/codex@1 exec -- task", "npx @openai/codex@1 exec --model big -- task"),
            ("flock claude claude -p -- task", "flock claude claude -p --model big -- task"),
            ("flock lock claude --model small", "flock lock claude --model big"),
            ("bash nightly.sh -c conf", "bash nightly.sh -c conf --model big"),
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
            "claude -p task -c",
            "timeout 1h claude --resume=abc -p task",
            "claude -p task --session-id abc",
            "codex exec resume --last",
            "opencode run -s abc",
            "gemini -r latest -p task",
            "copilot --continue -p task",
            "npx -y @anthropic-ai/claude-code -p task -c",
            "flock -n lock claude -c -p task",
        ] {
            assert!(second(first, "").is_err_and(|error| error.is::<Misuse>()), "{first}");
        }
        assert!(second("claude -p task", "--continue").is_err());
        for first in ["codex exec -c a=b task", "claude -p -- --continue", "./nightly --resume"] {
            assert_eq!(second(first, "").unwrap(), first);
        }
    }
}
