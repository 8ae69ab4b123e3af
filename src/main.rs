//! retry-breaker notices when a coding agent is going round in circles. `docs/code.md` maps the code.

mod breaker;
mod call;
mod claude;
mod cli;
mod detect;
mod encoding;
mod json_file;
mod recover;
mod replay;
mod store;
mod system;
mod units;

use std::process::ExitCode;

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    // What the client starts all the time bypasses clap, which is slow to build, and whose usage errors
    // exit 2 and so would deny a tool.
    match args.split_first() {
        Some((verb, rest)) if verb == "hook" && !rest.iter().any(|arg| arg == "--help" || arg == "-h") => {
            cli::hook::from_stdin()
        }
        Some((verb, rest)) if verb == "statusline" => cli::statusline::quickly(rest).unwrap_or_else(cli::parse_and_run),
        Some(_) => cli::parse_and_run(),
        None => cli::bare(),
    }
}

/// Property tests are seeded, so that a run which passed once passes again.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
