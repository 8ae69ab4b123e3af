//! The classic oscillation, with real commands in a real repository: fixing the cart breaks
//! shipping, and back.

use crate::support::state::assert_mentions;
use crate::support::{Ran, Sandbox};
use serde_json::{Value, json};

const CART: &str = "sh test_cart.sh";
const SHIPPING: &str = "sh test_shipping.sh";
const BOTH: &str = "sh test_all.sh";

/// The cart takes prices to be dollars, and shipping takes them to be cents.
fn shop() -> Sandbox {
    let shop = Sandbox::new();
    let test = |name: &str, value: &str, expected: u32| {
        let check = format!("got=$({value})\n[ \"$got\" = {expected} ] && echo ok && exit\n");
        let complain =
            format!("echo \"AssertionError: {value} is $got, expected {expected}\"\nexit 1\n");
        shop.write(
            format!("test_{name}.sh"),
            format!(". ./price.sh\n. ./{name}.sh\n{check}{complain}"),
        );
    };
    shop.write("price.sh", "price() { echo 1200; }\n");
    shop.write("cart.sh", "cart_total() { echo $(( $(price) * 2 )); }\n");
    shop.write("shipping.sh", "shipping_fee() { [ $(price) -ge 1000 ] && echo 0 || echo 5; }\n");
    test("cart", "cart_total", 24);
    test("shipping", "shipping_fee", 0);
    shop.write("test_all.sh", format!("{CART} && {SHIPPING}\n"));
    shop.git(&["init", "--initial-branch", "main"]);
    shop.git(&["add", "."]);
    shop.git(&["commit", "--message", "Add the shop"]);
    shop.write_transcript(
        &json!([{"prompt": "The cart total is 100 times too high. Fix it and keep the tests green."}]),
    );
    shop
}

/// Really runs a command, and tells the hook.
fn bash(shop: &Sandbox, command: &str) -> String {
    let ran = Ran::of(shop.program("sh").args(["-c", command]), b"");
    let step = match ran.code {
        0 => json!({"bash": command, "ok": ran.stdout}),
        code => json!({"bash": command, "fail": format!("Exit code {code}\n{}", ran.stdout)}),
    };
    shop.step(step).person
}

fn write(shop: &Sandbox, file: &str, content: &str) {
    let (response, path) = (json!({"originalFile": shop.read(file)}), shop.write(file, content));
    shop.step(json!({"tool": "Write", "input": {"file_path": path, "content": content}, "response": response}));
}

/// No version of the file equals an earlier one, so only the failures show the swing. Returns what
/// the person is told.
fn swing(shop: &Sandbox, after_cart_fix: &[&str], after_shipping_fix: &[&str]) -> String {
    let mut told = bash(shop, after_cart_fix[0]);
    for (price, checks) in [
        ("12", after_cart_fix),
        ("$((12 * 100))", after_shipping_fix),
        ("$((1200 / 100))", after_cart_fix),
        ("12''00", after_shipping_fix),
    ] {
        write(shop, "price.sh", &format!("price() {{ echo {price}; }}\n"));
        told.extend(checks.iter().map(|check| bash(shop, check)));
    }
    told
}

fn is_caught_and_recovered_from(after_cart_fix: &[&str], after_shipping_fix: &[&str]) {
    let shop = shop();
    assert_mentions(
        &swing(&shop, after_cart_fix, after_shipping_fix),
        &["fresh session", "retry-breaker card"],
    );
    assert_eq!(
        shop.log().iter().map(|entry| entry["rule"].clone()).collect::<Vec<Value>>(),
        ["oscillation"]
    );

    let card = shop.run(&["card"]).ok();
    let pair = card.lines().find(|line| line.starts_with("A pair")).expect(&card);
    assert_mentions(pair, &["cart", "shipping", "Run both together"]);
    assert_mentions(&card, &["**regressed** after edits to `price.sh`", "**Reshape**"]);

    let verify = || shop.run(&["verify", "--yes"]);
    assert_eq!(verify().code, 1);
    shop.write("price.sh", "price() { echo 12; }\n");
    let ran = verify();
    assert_eq!(ran.code, 1);
    assert_mentions(&ran.stdout, &["fail", "shipping_fee is 5"]);
    shop.write("shipping.sh", shop.read("shipping.sh").replace("1000", "10"));
    assert!(verify().ok().lines().all(|row| row.starts_with("pass")));
}

#[test]
fn with_one_test_command() {
    is_caught_and_recovered_from(&[BOTH], &[BOTH]);
}

#[test]
fn with_two_commands_in_a_fixed_order() {
    is_caught_and_recovered_from(&[CART, SHIPPING], &[CART, SHIPPING]);
}

#[test]
fn with_two_commands_and_the_one_just_fixed_first() {
    is_caught_and_recovered_from(&[CART, SHIPPING], &[SHIPPING, CART]);
}

#[test]
fn the_recovery_walk_through_is_real() {
    let shop = shop();
    let mut printed = vec![swing(&shop, &[CART, SHIPPING], &[CART, SHIPPING])];
    for args in ["card", "snapshot", "verify --yes"] {
        let output = shop.run(&args.split(' ').collect::<Vec<_>>()).stdout;
        printed.push(format!(
            "$ retry-breaker {args}\n{}",
            output.replace(shop.project.to_str().unwrap(), "/shop")
        ));
    }
    // Commit hashes and the snapshot's time differ from run to run.
    let steady = |text: &String| {
        let is_id = |word: &&str| word.len() >= 6 && word.bytes().all(|b| b.is_ascii_hexdigit());
        text.trim_end()
            .split([' ', '`', '(', ')', '/', '-'])
            .filter(|word| !is_id(word))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let samples = crate::support::code_blocks(&crate::support::page("docs/recovery.md"), "text");
    assert_eq!(
        printed.iter().map(steady).collect::<Vec<_>>(),
        samples.iter().map(steady).collect::<Vec<_>>()
    );
}
