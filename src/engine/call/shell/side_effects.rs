//! The ways in which a program that mostly looks can be asked to write as well.

use super::invocation::Invocation;
use super::programs::LIFE_VERBS;
use crate::engine::text::{listed, mentions};

pub fn looks_and_writes(run: &Invocation) -> bool {
    let has_option = |names: &[&str]| {
        run.args.iter().any(|arg| listed(names, arg.split('=').next().unwrap_or_default()))
    };
    // Flags take numbers, and a second file is where the output goes.
    let has_two_files = || {
        let is_number = |word: &str| word.trim_start_matches('+').starts_with(char::is_numeric);
        let is_file = |word: &&str| !is_number(word) || word.contains('.');
        run.operands().filter(is_file).count() + usize::from(run.has_flag(&["-"])) > 1
    };
    match run.program {
        "sed" | "gsed" => sed_scripts(run).any(sed_writes),
        "awk" | "gawk" => run.args.iter().any(|script| awk_writes(script)),
        "sort" => has_option(&["--output"]) || run.args.iter().any(|arg| is_output_cluster(arg)),
        "tree" => run.has_flag(&["-o"]),
        "uniq" | "xxd" => has_two_files(),
        "find" => {
            run.has_flag(&["-fprint", "-fprint0", "-fprintf", "-fls"])
                && !run.has_flag(&["-delete"])
        }
        "yq" => has_option(&["--split-exp"]),
        "date" => has_option(&["-s", "--set"]),
        "journalctl" => run.args.iter().any(|arg| arg.starts_with("--vacuum")),
        "git" => match run.git_verb() {
            Some("reflog") => run.has_flag(&["expire", "delete"]),
            Some("branch") => has_option(&["--set-upstream-to", "--unset-upstream"]),
            _ => has_option(&["--output"]),
        },
        "go" => run.has_flag(&["env"]) && run.has_flag(&["-w", "-u"]),
        "npm" | "pnpm" | "yarn" => matches!(run.args, [verb, _, ..] if verb == "version"),
        // The second word is a name here, and no subcommand: `docker restart logs`.
        "docker" | "podman" => run.args.first().is_some_and(|verb| listed(LIFE_VERBS, verb)),
        _ => false,
    }
}

/// `-o`, `-uo` or `-osorted.txt`.
fn is_output_cluster(arg: &str) -> bool {
    let letters = arg.strip_prefix('-').unwrap_or_default();
    letters.trim_start_matches(['n', 'r', 'u', 'f', 'h']).starts_with('o')
}

/// Those given with `-e`, or else the first operand.
fn sed_scripts<'a>(run: &Invocation<'a>) -> impl Iterator<Item = &'a str> {
    let takes_script =
        |flag: &str| flag == "--expression" || (flag.starts_with('-') && flag.ends_with('e'));
    let flagged = run.args.windows(2).filter(move |pair| takes_script(&pair[0]));
    flagged.map(|pair| pair[1].as_str()).chain(run.operands().take(1))
}

/// Whether it has a `w` or `e`, as a command or as a flag of `s`, outside its patterns.
fn sed_writes(script: &str) -> bool {
    let mut rest = script.chars();
    while let Some(command) = rest.next() {
        match command {
            'w' | 'W' | 'e' => return true,
            '/' => skip_past('/', &mut rest),
            '\\' | 's' | 'y' => {
                let Some(delimiter) = rest.next() else { break };
                skip_past(delimiter, &mut rest);
                if command != '\\' {
                    skip_past(delimiter, &mut rest);
                }
            }
            // Text or a file's name follows, to the end of the line.
            'a' | 'i' | 'c' | 'r' | 'R' | '#' => skip_past('\n', &mut rest),
            // A label follows, or a variable of the shell.
            ':' | 'b' | 't' | 'T' | '$' => {
                let is_name = |c: char| c.is_alphanumeric() || " _{".contains(c);
                if command != '$' || !rest.as_str().starts_with("w ") {
                    rest = rest.as_str().trim_start_matches(is_name).chars();
                }
            }
            _ => {}
        }
    }
    false
}

fn skip_past(delimiter: char, rest: &mut std::str::Chars) {
    while let Some(next) = rest.next().filter(|next| *next != delimiter) {
        if next == '\\' {
            rest.next();
        }
    }
}

/// Whether it runs a command, or redirects a `print`. Elsewhere `>` compares.
fn awk_writes(script: &str) -> bool {
    let redirects = |statement: &str| {
        let unquoted = statement.split('"').step_by(2);
        let mut depth = 0;
        let is_redirect = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0 && (c == '>' || c == '|')
        };
        unquoted.flat_map(str::chars).take_while(|c| !";}\n".contains(*c)).any(is_redirect)
    };
    mentions(script, &["system("]) || script.split("print").skip(1).any(redirects)
}

#[cfg(test)]
mod tests {
    use super::super::invocation::Role;
    use super::super::parse::parse;
    use super::*;

    fn is_a_look(line: &str) -> bool {
        Invocation::of(&parse(line)[0]).role == Role::Look
    }

    #[test]
    fn what_writes_is_no_look() {
        for line in [
            "sed -n 'w out.txt' a", "sed 's/a/b/w out.txt' a", "sed -n -e p -e '/x/w out' a",
            "sed 's|a/b|c|gw out' a", "sed -n '$w last' a", "sed '1e make' a",
            "awk -i inplace 1 a", "awk '{print > $1}' a", "awk '{print $2 | \"sh\"}' a",
            "uniq a b", "uniq -f 1 a b", "xxd -r a.hex out", "sort -uo a a", "sort --output=b a",
            "git diff --output=out", "git -C x log --output out", "tree -o out",
            "find . -fprint list", "git reflog expire --all",
        ] {
            assert!(!is_a_look(line), "{line}");
        }
    }

    #[test]
    fn the_same_programs_mostly_look() {
        for line in [
            "sed -n '/new/,/where/p' web.txt", "sed 's/w/e/g' a", "sed -n 1,40p wiki.md",
            "sed -n \"${line},${end}p\" a", "sed -n \"$first,+9p\" a", "sed -n '\\|a/w|p' a",
            "sed ':where;N;$!bwhere' a", "awk '$3 > 5 {print $1}' a", "awk '{print ($1 > 2)}' a",
            "awk '{print $1 \" -> \" $2}' a", "awk '{print $1} NR > 9 {exit}' a", "uniq -c a",
            "uniq -f 1 a", "xxd -l 64 -s 0x10 a", "sort -k2 -n a", "git diff --stat",
            "git log --output-indicator-new=+", "kubectl get pods --output=json",
        ] {
            assert!(is_a_look(line), "{line}");
        }
    }
}
