//! The clients that run agents.

pub mod claude;
