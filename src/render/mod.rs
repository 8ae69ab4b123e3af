//! Rendering, which comes last: all that it is given is data, and only here does it get markup.

pub mod band;
pub mod card;
pub mod markdown;
pub mod notification;
pub mod paused;
pub mod prompt;
pub mod replay;
pub mod report;
pub mod snapshot;
pub mod status;
pub mod strip;
pub mod terminal;
pub mod usage;
pub mod watch;
