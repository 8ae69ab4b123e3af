//! Wires the binary into a client, takes it out again, and checks that the wiring works.

mod binary;
pub mod doctor;
mod files;
mod install;
mod uninstall;

pub use files::SettingsChoice;
pub use install::{Extras, install};
pub use uninstall::uninstall;
