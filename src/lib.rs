//! retry-breaker notices when a coding agent is going round in circles. `docs/code.md` maps the
//! code.
//!
//! This library exists for the binary, its tests and its fuzzers. It is no public API.
//! In the pure modules, clippy denies what `clippy.toml` lists.

pub mod cli;
mod control;
mod effects;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod engine;
mod exit;
mod hook;
pub mod host;
mod render;
mod replay;
mod restart;
mod run;
mod setup;
mod store;
mod system;
mod views;
mod workspace;

/// Property tests are seeded, so that a run which passed once passes again.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
