//! What a host builds on to read its transcripts.

mod left_out;
mod lines;
mod recorder;
mod source;
mod transcripts;
mod walk;

pub use left_out::LeftOut;
pub use lines::{Lines, MAX_LINE_BYTES};
pub use recorder::{Carried, Reader, Record, Recorder};
pub use source::{PEEKED_LINES, Source};
pub use transcripts::{Layout, Nearby, Opening, Transcripts, Wanted, is_json_lines};
pub use walk::{Walk, entries, folders_below};
