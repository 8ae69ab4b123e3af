//! What ran, what failed and what got past it.

pub mod attempt;
pub mod fact;
pub mod finding;
pub mod ledger;
pub mod phrase;
