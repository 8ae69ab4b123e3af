//! What the commands show, as data. `render` gives it its markup.

pub mod card;
pub mod overview;
pub mod replay;
#[deny(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod report;
pub mod usage;
