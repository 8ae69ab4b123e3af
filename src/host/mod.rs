//! The clients that run agents. Nothing outside this folder knows their JSON, folders or flags.

mod adapter;
pub mod bundle;
mod claude;
mod codex;
mod copilot;
mod gemini;
mod hook_event;
pub mod hooks_file;
mod input;
pub mod intake;
mod json;
mod known;
pub mod launcher;
mod list;
mod opencode;
pub mod original_file;
mod patch;
mod process;
mod product;
mod quota;
mod reading;
mod tools;
pub mod transcript;
pub mod wiring;

pub use adapter::Host;
pub use input::{Calls, Input, Reach};
pub use known::AGENTS;
pub use list::{
    ALL, DEFAULT, WITH_STATUS_LINE, in_use, kill_switch_dir, named, receive, sender_of, stored,
};
pub use product::{Product, is_one_of};
