//! The layout of hooks that several clients share:
//! `{"hooks": {EVENT: [{"matcher": …, "hooks": [{"type": "command", "command": …}]}]}}`.

mod coverage;
mod edit;
mod entry;
mod simple;

pub use coverage::{Wired, survey};
pub use edit::{unwire, wire};
pub use entry::{Need, Subscription, command, launch_of};
pub use simple::{SimpleWiring, WiredFile};
