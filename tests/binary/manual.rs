//! `--help`, `completions` and `man`.

use crate::support::Sandbox;

/// The commands that `--help` lists.
fn commands(sandbox: &Sandbox) -> Vec<String> {
    let help = sandbox.run(&["--help"]).ok();
    let listing = &help[help.find("Set up:").unwrap()..help.find("Options:").unwrap()];
    let names = listing.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<String> = names.map(str::to_owned).collect();
    assert!(names.len() > 20, "{help}");
    names
}

#[test]
fn every_command_has_help_of_its_own() {
    let sandbox = Sandbox::new();
    for name in commands(&sandbox) {
        let help = sandbox.run(&[&name, "--help"]).ok().replace(".exe", "");
        assert!(help.contains(&format!("Usage: retry-breaker {name}")), "{help}");
    }
    assert!(!sandbox.store.exists());
}

#[test]
fn the_examples_name_real_commands_and_options() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(&["--help"]).ok();
    let examples: Vec<&str> =
        help[help.find("Examples:").unwrap()..].split("retry-breaker ").skip(1).collect();
    assert!(examples.len() > 3);
    for example in examples {
        let words = example.split("  ").next().unwrap().split(')').next().unwrap().split(' ');
        sandbox
            .run(&words.take_while(|word| *word != "--").chain(["--help"]).collect::<Vec<_>>())
            .ok();
    }
}

#[test]
fn a_mistyped_command_gets_a_suggestion() {
    let ran = Sandbox::new().run(&["instal"]);
    assert!(ran.code == 2 && ran.stderr.contains("'install'"), "{ran:?}");
}

#[test]
fn each_shell_completes_every_command() {
    let sandbox = Sandbox::new();
    let names = commands(&sandbox);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = sandbox.run(&["completions", shell]).ok();
        assert!(
            names.iter().all(|name| script.contains(name)) && script.contains("runs-per-day"),
            "{shell}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn bash_really_completes() {
    let sandbox = Sandbox::new();
    let script = r#"source <(retry-breaker completions bash)
        function=$(complete -p retry-breaker | sed 's/.*-F \([^ ]*\).*/\1/')
        COMP_WORDS=(retry-breaker install --st) COMP_CWORD=2
        $function retry-breaker --st install && echo "${COMPREPLY[@]}""#;
    assert_eq!(
        crate::support::Ran::of(sandbox.program("bash").args(["-c", script]), b"").ok(),
        "--statusline\n"
    );
}

#[test]
fn the_man_page_covers_every_command() {
    let sandbox = Sandbox::new();
    let page = sandbox.run(&["man"]).ok().replace("\\-", "-");
    for name in commands(&sandbox) {
        assert!(page.contains(&format!(".SS \"retry-breaker {name}")), "{name}");
    }
    assert!(
        page.contains("--stall <DURATION>")
            && page.contains("[default: 15m]")
            && page.contains("EXIT STATUS")
    );
}
