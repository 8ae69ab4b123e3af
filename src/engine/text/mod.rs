//! Small text tools, and the one way in which untrusted text becomes fit to store or show.

mod clean;
mod cut;
mod lexicon;
mod lists;
mod path;
pub mod redact;

use std::borrow::Cow;

pub use clean::{plain, safe, safe_window, shown, window};
pub use cut::{clip, prefix, suffix};
pub use lexicon::Lexicon;
pub use lists::{find_all, listed, mentions, opens_with};
pub use path::{file_name, relative, resolve};

/// UTF-8, or what its byte order mark says, without the mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The runs of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// "1 call", "2 calls".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
