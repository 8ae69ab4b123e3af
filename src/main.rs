//! retry-breaker notices when a coding agent is going round in circles. `docs/code.md` maps the code.

// On Linux with glibc the standard library's start-up is skipped: see `system::start`.
#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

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

#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    system::start::prepare();
    std::process::exit(dispatch().code())
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() {
    std::process::exit(dispatch().code())
}

fn dispatch() -> cli::Exit {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    // What the client starts all the time bypasses clap, which is slow to build, and whose usage errors
    // exit 2 and so would deny a tool.
    match args.split_first() {
        Some((verb, rest))
            if verb == "hook" && !rest.iter().any(|arg| arg == "--help" || arg == "-h") =>
        {
            cli::hook::from_stdin()
        }
        Some((verb, rest)) if verb == "statusline" => {
            cli::statusline::quickly(rest).unwrap_or_else(cli::parse_and_run)
        }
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
