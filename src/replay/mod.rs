//! The driver for recordings: finds their order, decodes them, and plays them through `step`.

mod applied;
mod effort;
mod found;
mod playback;
mod projects;
mod recording;
mod series;
mod task;
mod tracker;
mod trail;

pub use applied::Applied;
pub use effort::Effort;
pub use found::{Found, Step};
pub use playback::{Listener, Progress, play_all};
pub use recording::{Recording, unreadable};
pub use series::Originals;
