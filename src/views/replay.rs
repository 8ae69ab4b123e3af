//! The incidents in past sessions, as `replay` lists them.

use crate::replay::Found;

/// What all recordings held from `start` on, which is in seconds since 1970.
#[derive(Default)]
pub struct PastIncidents {
    pub start: u64,
    pub found: Vec<Found>,
    pub calls: u64,
    pub sessions: usize,
}
