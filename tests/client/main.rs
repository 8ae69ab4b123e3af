//! End to end, with the real clients and a scripted model. `.ci/run client` installs the client and
//! runs these.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod apis;
mod model;
mod quota;
mod screen;
mod stage;

mod attempts;
mod band;
mod counting;
mod hosts;
mod kill_switch;
mod modes;
mod plugin;
mod slash;
mod unattended;
mod warnings;
mod wide;
mod wiring;
