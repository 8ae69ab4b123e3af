//! `report --html`: one page that stands alone, in which others' text stays text.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::past::{HOUR, PastSession};
use crate::support::state::assert_mentions;
use crate::support::{Sandbox, repository};

const MARKUP: &str = r#"</title></pre><script>alert(1)</script><img src=x onerror="alert(2)">"#;
const SECRET: &str = "Zq7Xw2Kv9Jm4PbZq7Xw2Kv9Jm4Pb";

/// The names of the elements that a page opens.
fn elements(page: &str) -> BTreeSet<&str> {
    let tags = page.split('<').skip(1).filter(|tag| !tag.starts_with(['/', '!']));
    tags.filter_map(|tag| tag.split([' ', '>', '\n']).next()).collect()
}

#[test]
fn the_page_has_its_charts_tables_and_calls_and_loads_nothing() {
    let (sandbox, shop) = (Sandbox::new(), repository().join("fixtures/shop"));
    let printed = sandbox.run(&["report", shop.to_str().unwrap(), "--html", "shop.html"]).ok();
    assert!(printed.ends_with("The page is in shop.html.\n"), "{printed}");
    let page = sandbox.read("shop.html");
    let counts = ["<svg", "<table", "<details"].map(|tag| page.matches(tag).count());
    assert_eq!(counts, [2, 2, 2]);
    assert_mentions(&page, &["gh pr diff … --name-only", "Edit src/tax.ts", "default-src 'none'"]);
    for loader in ["<script", "<link", "src=", "href=", "url(", "@import", "://"] {
        assert!(!page.contains(loader), "{loader}");
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let permissions = sandbox.project.join("shop.html").metadata().unwrap().permissions();
        assert_eq!(permissions.mode() & 0o777, 0o600);
    }
}

#[test]
fn markup_stays_text_and_secrets_are_redacted_in_every_form() {
    let sandbox = Sandbox::new();
    let token = format!("{}p_{SECRET}", "gh");
    let hostile = format!("\x1b]0;title\x07{token} {MARKUP}");
    let deploy = format!("deploy --password {SECRET} '{hostile}' '`x`'");
    let error = format!("Exit code 1\nerror: unknown flag: FROM-OUTPUT {hostile}");
    let steps = json!([
        {"prompt": format!("Deploy {hostile}")},
        {"repeat": 3, "steps": [{"bash": format!("{deploy} --fast"), "fail": error}]},
        {"bash": format!("{deploy} --slow"), "ok": "deployed"},
        {"bash": "git commit -m x", "ok": format!("[main 1a2b3c4] {hostile}")},
        {"bash": "make test", "fail": error},
    ]);
    for (id, folder) in [("one", "/a/<u>one"), ("two", "/a/<u>two")] {
        let session = PastSession::new(&sandbox, id, HOUR).with(json!({"cwd": folder}));
        session.play(steps.clone()).write(&sandbox);
    }
    let args = ["report", "--all", "--since", "1d"];
    let screen = sandbox.run(&[&args[..], &["--html", "page.html"]].concat()).ok();
    let (page, report) = (sandbox.read("page.html"), sandbox.report(&args[1..]));
    for output in [&screen, &page, &report.to_string()] {
        assert!(!output.contains(SECRET) && !output.contains("title\x07"), "{output}");
        assert!(!output.contains('\x1b') && !output.contains("\\u001b"), "{output}");
        assert_mentions(output, &["[redacted]", "alert(1)"]);
    }
    assert!(elements(&page).is_disjoint(&BTreeSet::from(["script", "img", "u"])), "{page}");
    assert_eq!(page.matches("</pre>").count(), 1);
    for start in ["Deploy", "unknown flag: FROM-OUTPUT", "[main 1a2b3c4]"] {
        assert_mentions(&page, &[&format!("{start} [redacted] &#60;/title&#62;")]);
    }

    // The line to paste quotes two commands, which cannot close their spans, and no output.
    let advice = report["recurring"][0]["advice"].as_str().unwrap();
    let mut prose = String::new();
    for event in pulldown_cmark::Parser::new(advice) {
        match event {
            pulldown_cmark::Event::Text(text) => prose += &text,
            pulldown_cmark::Event::InlineHtml(html) => panic!("{html} in {advice}"),
            _ => {}
        }
    }
    assert_eq!(prose, "Use , not .");
    assert!(!advice.contains("FROM-OUTPUT"));
}

#[test]
fn a_secret_at_the_end_of_what_is_kept_of_a_long_command_is_not_shown_in_part() {
    let sandbox = Sandbox::new();
    // Whatever the cut's exact place, one of these addresses loses the `@` that marks its secret.
    for (number, padding) in (820..880).step_by(10).enumerate() {
        let words = format!("{} ", "w".repeat(99)).repeat(9);
        let command = format!("deploy{number} {} postgres://app:{SECRET}@db", &words[..padding]);
        let steps = json!([{"bash": command, "fail": "Exit code 1\nunknown flag: x"}]);
        for copy in ["a", "b"] {
            let session = PastSession::new(&sandbox, &format!("{copy}{number}"), HOUR);
            session.play(steps.clone()).write(&sandbox);
        }
    }
    let report = sandbox.report(&[]);
    assert_eq!(report["recurring"].as_array().unwrap().len(), 6);
    assert!(!report.to_string().contains(&SECRET[..4]), "{report}");
}
