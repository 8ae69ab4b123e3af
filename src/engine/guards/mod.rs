//! The one place that denies a call, parks a session or refuses a run.
//!
//! The rules only count and give a verdict. What follows from that, in each mode, is decided here.

pub mod budget;
pub mod circuit;
pub mod collision;
pub mod gate;
pub mod hold;
pub mod park;
pub mod quota;
mod scope;
pub mod tripwire;
