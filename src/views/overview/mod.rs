//! What is open now, as `status`, `watch`, `check`, `log`, the status line and the band show it.
//! Each of them chooses sessions and projects, and [`Overview`] alone says what is open in them.

pub mod health;
pub mod jobs;
pub mod log;
mod open;
pub mod status;
pub mod watch;

pub use open::Overview;
