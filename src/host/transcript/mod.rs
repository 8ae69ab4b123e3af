//! Reads any host's transcripts as one stream of events for each session.

mod files;
mod meter;
mod stream;

pub use files::{Format, SessionFiles, all_sessions, find, group, sessions_of};
pub use meter::TokenMeter;
pub use stream::Stream;

pub use super::reading::{Lines, Record, files_in_any_form};
