//! Text as editors and Windows save it.

use encoding_rs::{Encoding, UTF_8};

/// Whether it opens with the byte order mark of UTF-16.
pub fn is_utf16(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// UTF-8, or what its byte order mark says, without the mark.
pub fn decode_lossy(bytes: &[u8]) -> String {
    UTF_8.decode(bytes).0.into_owned()
}
