//! The part of an output that is read.

use std::borrow::Cow;

use crate::engine::text::{plain, prefix, suffix};

/// Output is read from its two ends, where runners and compilers put their errors and totals.
pub const HEAD_BYTES: usize = 8 * 1024;
pub const TAIL_BYTES: usize = 16 * 1024;
pub const LINE_BYTES: usize = 600;

/// As `str::lines`, at a fraction of its cost for each line.
pub fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes())
        .chain([text.len()])
        .map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// The ends of an output, without colours.
pub fn excerpt(output: &str) -> Cow<'_, str> {
    // Other control characters do no harm here, and are dropped from whatever is shown.
    let plain = |text| {
        if memchr::memchr2(0x1b, b'\r', str::as_bytes(text)).is_some() {
            plain(text)
        } else {
            text.into()
        }
    };
    if output.len() <= HEAD_BYTES + TAIL_BYTES {
        return plain(output);
    }
    let (head, tail) = (prefix(output, HEAD_BYTES), suffix(output, TAIL_BYTES));
    let head = head.rsplit_once('\n').map_or(head, |(whole, _)| whole);
    let tail = tail.split_once('\n').map_or(tail, |(_, whole)| whole);
    format!("{}\n{}", plain(head), plain(tail)).into()
}
