//! What `report` shows, as a screen, a page or JSON.

mod chart;
pub mod json;
pub mod page;
pub mod screen;
mod wording;
