//! `report --html`: one page that stands alone, in which others' text stays text.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::past::{DAY, HOUR, PastSession};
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
    assert_eq!(counts, [2, 3, 3]);
    assert_mentions(&page, &["gh pr diff … --name-only", "Edit src/tax.ts", "default-src 'none'"]);
    for loader in ["<script", "<link", "src=", "url(", "@import", "://"] {
        assert!(!page.contains(loader), "{loader}");
    }
    for link in page.split("href=\"").skip(1) {
        let section = link.strip_prefix('#').unwrap().split('"').next().unwrap();
        assert!(page.contains(&format!("id=\"{section}\"")), "{section}");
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
    let deploy = format!("deploy '{hostile}' '<b>`x`' --password {SECRET}");
    let error = format!("Exit code 1\nerror: unknown flag: FROM-OUTPUT {hostile}");
    let steps = json!([
        {"prompt": format!("Deploy {hostile}")},
        {"repeat": 3, "steps": [{"bash": format!("{deploy} db:up"), "fail": error}]},
        {"bash": format!("{deploy} db_up"), "ok": "deployed"},
        {"bash": "git commit -m x", "ok": format!("[main 1a2b3c4] {hostile}")},
        {"bash": "make test", "fail": error},
    ]);
    for (id, folder) in [("one", "/a/<u>one"), ("again", "/a/<u>one"), ("two", "/a/<u>two")] {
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

/// The sum of one column of the table under the charts.
fn sum_of(page: &str, column: &str) -> f64 {
    let cell = format!("data-name=\"{column}\">");
    let value = |row: &str| {
        let text = row.split(&cell).nth(1).unwrap().split('<').next().unwrap();
        text.replace(['$', ','], "").parse::<f64>().unwrap()
    };
    page.split("<tr class=\"period\">").skip(1).map(value).sum()
}

#[test]
fn the_charts_add_up_to_the_total_however_long_the_history() {
    for (days_apart, unit) in [(1, "day"), (30, "week"), (200, "month"), (1000, "year")] {
        let sandbox = Sandbox::new();
        for number in 0..10 {
            let session =
                PastSession::new(&sandbox, &format!("s{number}"), HOUR + number * days_apart * DAY);
            let failing = json!({"bash": "make", "fail": "Exit code 2\nerror: no rule"});
            session.play(json!([failing, {"bash": "ls", "ok": "a"}])).write(&sandbox);
        }
        let totals = &sandbox.report(&["--html", "page.html"])["totals"];
        let page = sandbox.read("page.html");
        assert_mentions(&page, &[&format!("Estimated cost by {unit}")]);
        assert_eq!((sum_of(&page, "Calls"), sum_of(&page, "Failed")), (20.0, 10.0), "{unit}");
        assert!((sum_of(&page, "Cost") - totals["dollars"].as_f64().unwrap()).abs() < 0.005);
        assert_eq!(page.matches("<g>").count(), 2 * page.matches("class=\"period\"").count());
    }
}

#[test]
fn the_page_has_the_costliest_failures_even_if_they_have_stopped() {
    let sandbox = Sandbox::new();
    let refused = |name: String| json!({"bash": name, "fail": "Exit code 1\nunknown flag: x"});
    let dear = json!(vec![refused("costly".to_owned()); 400]);
    let cheap: serde_json::Value = (0..60).map(|number| refused(format!("tool{number}"))).collect();
    for (number, (days_ago, steps)) in
        [(91, &dear), (90, &dear), (2, &cheap), (1, &cheap)].iter().enumerate()
    {
        PastSession::new(&sandbox, &format!("s{number}"), days_ago * DAY)
            .play((*steps).clone())
            .write(&sandbox);
    }
    let screen = sandbox.run(&["report", "--html", "page.html"]).ok();
    assert!(screen.lines().count() < 40, "{screen}");
    assert_mentions(&sandbox.read("page.html"), &["50 costliest of 61", "<code>costly</code>"]);
}

#[test]
fn an_unfolded_loop_shows_where_it_began_and_what_ended_it() {
    let sandbox = Sandbox::new();
    let failing = json!({"bash": "make", "fail": "Exit code 2\nerror: no rule"});
    let steps = json!([{"bash": "ls", "ok": "a"}, {"repeat": 4, "steps": [failing]}, {"bash": "make", "ok": "built"}]);
    sandbox.past_sessions(&[steps]);
    sandbox.run(&["report", "--html", "page.html"]).ok();
    let page = sandbox.read("page.html");
    let notes = page.split("<li>").skip(1).map(|item| {
        let item = item.split("</li>").next().unwrap();
        ["began", "alarm", "ended it"].into_iter().find(|note| item.contains(note)).unwrap_or("")
    });
    assert_eq!(notes.collect::<Vec<_>>(), ["", "began", "", "alarm", "", "ended it"]);
}

#[test]
fn a_loop_of_forced_turns_shows_those() {
    let sandbox = Sandbox::new();
    let turn = [
        json!({"prompt": "Stop hook feedback: the list is not done"}),
        json!({"answer": "It is."}),
    ];
    let steps = json!([{"prompt": "Go"}, {"bash": "ls", "ok": "a"}, {"answer": "Done."}, {"repeat": 5, "steps": turn}]);
    sandbox.past_sessions(&[steps]);
    sandbox.run(&["report", "--html", "page.html"]).ok();
    let page = sandbox.read("page.html");
    assert_mentions(&page, &["forced turns in a row", ">forced</span>"]);
    assert!(!page.contains("<code>ls</code>"), "{page}");
}
