//! What a host builds on to read its transcripts.

mod lines;
mod recorder;
mod transcripts;
mod walk;

pub use lines::Lines;
pub use recorder::{Reader, Record, Recorder};
pub use transcripts::{Listing, Opening, Transcripts};
pub use walk::{files_below, files_in_any_form};
