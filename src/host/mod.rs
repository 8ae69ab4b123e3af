//! The clients that run agents.

pub mod claude;
pub mod hooks_file;
pub mod launcher;
pub mod wiring;

use wiring::Wiring;

pub const DEFAULT: &dyn Host = &claude::Claude;
pub const ALL: &[&dyn Host] = &[DEFAULT];

pub trait Host: Sync {
    /// As `--host` and the `host` field of JSON spell it.
    fn id(&self) -> &'static str;

    /// The product's name.
    fn name(&self) -> &'static str;

    fn wiring(&self) -> &dyn Wiring;
}

pub fn named(id: &str) -> Option<&'static dyn Host> {
    ALL.iter().copied().find(|host| host.id() == id)
}
