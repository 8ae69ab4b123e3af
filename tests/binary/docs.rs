//! The README and the manual say what the binary does.

use crate::support::{Ran, Sandbox, code_blocks, page, repository};
use serde_json::{Value, json};

const ROOT_PAGES: [&str; 4] = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md"];

#[test]
fn the_readmes_samples_are_real() {
    let (sandbox, session) = (Sandbox::new(), "825fa5f7-0c1d-4e2f-8a3b-4c5d6e7f8a9b");
    sandbox.run(&["mode", "block"]).ok();
    let failure = json!({"bash": "npm test", "fail": "Exit code 1\nError: listen EADDRINUSE: address already in use :::3000", "session": session});
    let said = sandbox.play(json!([{"repeat": 6, "steps": [failure]}]));
    let mut printed: Vec<String> = said.into_iter().map(|said| said.person).collect();
    let input = sandbox.complete(&json!({"session_id": session})).to_string();
    printed.push(
        Ran::of(sandbox.command(&["statusline"]).env("NO_COLOR", "1"), input.as_bytes()).ok(),
    );

    let samples = code_blocks(&page("README.md"), "text");
    assert_eq!(samples.len(), 3);
    for sample in samples {
        assert!(
            printed.iter().any(|output| output.contains(&sample)),
            "{sample}\nis not in {printed:#?}"
        );
    }
}

#[test]
fn each_rules_example_draws_the_message_that_its_section_shows() {
    let repeat = |times: u32, steps: Value| json!({"repeat": times, "steps": steps});
    let pytest = |test: &str, error: &str| {
        let output =
            format!("Exit code 1\nFAILED t.py::{test} - {error}\n1 failed, 5 passed in 1s");
        json!({"bash": "pytest", "fail": output})
    };
    let edit = |name: &str| json!({"edit": ["cart.py", format!("{name} {{n}}"), format!("{name} {{n}}!")]});
    let import_error = "Exit code 1\nImportError: cannot import name 'total' from 'cart'";
    let lines = |first: u32, last: u32| -> String {
        (first..=last).map(|line| format!("total_{line} = price * {line}\n")).collect()
    };
    let part =
        |first| json!({"bash": format!("sed -n {first},45p cart.py"), "ok": lines(first, 45)});
    let examples = [
        (
            "retry",
            json!([repeat(
                3,
                json!([{"bash": "npm test", "fail": "Exit code 1\nError: listen EADDRINUSE"}])
            )]),
        ),
        ("futile-fix", json!([repeat(3, json!([edit("fix"), pytest("cart", "assert 10 != 25")]))])),
        (
            "same-error",
            json!(
                ["a", "b", "c", "d"]
                    .map(|name| json!({"bash": format!("python {name}.py"), "fail": import_error}))
            ),
        ),
        ("repeat", json!([repeat(4, json!([{"bash": "git status", "ok": "nothing to commit"}]))])),
        (
            "nothing-new",
            json!([{"bash": "cat cart.py", "ok": lines(1, 60)}, part(1), part(2), part(3), part(4), part(5)]),
        ),
        (
            "oscillation",
            json!([repeat(
                2,
                json!([
                    edit("a"),
                    pytest("cart", "assert 1 == 2"),
                    edit("b"),
                    pytest("shipping", "KeyError: 'fee'")
                ])
            )]),
        ),
        (
            "no-progress",
            json!([repeat(12, json!([edit("fix"), pytest("case_{n}", "KeyError: 'key_{n}'")]))]),
        ),
    ];
    let rules = page("docs/rules.md");
    for (rule, steps) in examples {
        let section = rules.split("\n## ").find(|section| section.starts_with(rule)).unwrap();
        let message = &code_blocks(section, "text")[0];
        let warning = Sandbox::new().play(steps).pop().unwrap().person;
        assert!(warning.contains(message), "{rule}: {warning}");
    }
}

#[test]
fn the_commands_page_has_every_command_and_flag() {
    let (sandbox, commands) = (Sandbox::new(), page("docs/commands.md"));
    let help = sandbox.run(&["--help"]).ok();
    let listing = help
        .split("Options:")
        .next()
        .unwrap()
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in listing {
        let opens = |line: &&str| {
            line.strip_prefix(&format!("| `{name}"))
                .is_some_and(|rest| rest.starts_with([' ', '`']))
        };
        let row = commands.lines().find(opens).unwrap_or_else(|| panic!("{name} has no row"));
        let help = sandbox.run(&["help", name]).ok();
        let flags = help
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with('-'))
            .filter_map(|line| line.split(' ').find(|word| word.starts_with("--")));
        flags
            .filter(|flag| *flag != "--help")
            .for_each(|flag| assert!(row.contains(flag), "{name} {flag}"));
    }
}

#[test]
fn the_configuration_page_has_every_key_and_a_sound_example() {
    let (sandbox, configuration) = (Sandbox::new(), page("docs/configuration.md"));
    sandbox.write(sandbox.store.join("config.json"), &code_blocks(&configuration, "json")[0]);
    let listed = sandbox.run(&["config"]);
    assert_eq!(
        (listed.code, listed.stderr.as_str(), sandbox.status()["mode"].as_str()),
        (0, "", Some("block"))
    );
    for key in listed.stdout.lines().filter_map(|line| line.split(' ').next()) {
        assert!(configuration.contains(&format!("`{key}`")), "{key}");
    }
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    let pages: Vec<String> = std::fs::read_dir(repository().join("docs"))
        .unwrap()
        .flatten()
        .filter(|entry| entry.path().is_file())
        .map(|entry| format!("docs/{}", entry.file_name().display()))
        .collect();
    for path in pages.iter().cloned().chain(ROOT_PAGES.map(str::to_owned)) {
        let folder = std::path::Path::new(&path).parent().unwrap();
        for link in page(&path).split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            if file.ends_with(".png") {
                assert!(repository().join(folder).join(file).is_file(), "{path}: {link}");
                continue;
            }
            let target =
                page(if file.is_empty() { path.clone().into() } else { folder.join(file) });
            let mut headings = target
                .lines()
                .filter_map(|line| line.strip_prefix("## "))
                .map(|heading| heading.to_lowercase().replace(' ', "-").replace(['\'', ','], ""));
            assert!(
                anchor.is_empty() || headings.any(|heading| heading == anchor),
                "{path}: {link}"
            );
        }
    }
    for path in pages {
        assert!(page("README.md").contains(&format!("({path})")), "{path}");
    }
}
