//! Finds the sessions of every host, and reads each as one stream of events.

mod discovery;
mod format;
mod meter;
mod session;
mod stream;

pub use discovery::{Discovered, Scope, find};
pub use format::Format;
pub use meter::TokenMeter;
pub use session::{SessionFiles, subagent_files};
pub use stream::{Skipped, Stream};

pub use super::reading::{LeftOut, Record, Source};
