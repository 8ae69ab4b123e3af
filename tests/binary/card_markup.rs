//! A card goes into job summaries, so all that others wrote must stay text in its Markdown.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use crate::support::Sandbox;
use crate::support::state::assert_mentions;

/// The markup that a renderer finds in a card, apart from paragraphs, code and quotation.
fn markup(card: &str) -> Vec<String> {
    let is_inert = |event: &Event| {
        matches!(
            event,
            Event::Text(_)
                | Event::Code(_)
                | Event::SoftBreak
                | Event::End(_)
                | Event::Start(Tag::Paragraph | Tag::CodeBlock(_) | Tag::BlockQuote(None))
        )
    };
    let events = Parser::new_ext(card, Options::all()).filter(|event| !is_inert(event));
    events.map(|event| format!("{event:?}")).collect()
}

/// The card of a session with this text in every place that a card quotes.
fn card_with(text: &str) -> String {
    let sandbox = Sandbox::new();
    let build = |n: u8| json!({"bash": "make", "fail": format!("Error: step_{n} {text}")});
    let edit = |n: u8| json!({"edit": [format!("{text}.js"), n.to_string(), "x"]});
    let quoted = shlex::try_quote(text).unwrap();
    let stuck = json!({"bash": format!("cat {quoted}"), "fail": "Error: x", "agent": "a1"});
    let todos = json!([{"content": text, "status": "pending"}]);
    let steps = json!([
        {"prompt": format!("Fix\n{text}")},
        {"tool": "TodoWrite", "input": {"todos": todos}, "ok": "noted"},
        build(1), edit(1), build(2), edit(2), build(1), edit(3), build(2), edit(4), build(1),
        {"tool": "Agent", "input": {"description": text}, "response": {"agentId": "a1"}},
        {"repeat": 3, "steps": [stuck]},
    ]);
    sandbox.write_transcript(&steps);
    sandbox.play(steps);
    sandbox.run(&["card"]).ok()
}

#[test]
fn what_others_wrote_adds_no_markup() {
    let expected = markup(&card_with("plain"));
    for text in [
        "<details>", "![x](https://example.com/a.png)", "render(`<h1>hi</h1>`)",
        "` <b> `` <i> ``` <u>", "# *a* __b__ ~~c~~ $d$", "- [ ] a \\",
    ] {
        let card = card_with(text);
        assert_mentions(&card, &[text]);
        assert_eq!(markup(&card), expected, "{card}");
    }
}
