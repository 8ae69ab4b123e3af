//! retry-breaker notices when a coding agent is going round in circles. `docs/code.md` maps the
//! code.
//!
//! This library exists for the binary, its tests and its fuzzers. It is no public API.
//! In the pure modules, clippy denies what `clippy.toml` lists.

#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod breaker;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod call;
pub mod cli;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod detect;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod event;
mod hook;
pub mod host;
pub mod json_file;
mod place;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod prices;
mod recover;
mod replay;
mod report;
mod store;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
mod summary;
mod system;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod text;
mod units;
pub mod user_file;

/// Property tests are seeded, so that a run which passed once passes again.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
