//! Text as editors and Windows save it.

pub const BOM: char = '\u{feff}';

/// With or without a byte order mark: JSON starts with ASCII, which UTF-16 pads with a zero byte.
pub fn is_utf16(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, ..] | [1..=0x7f, 0, _, 0, ..]
    )
}

/// UTF-8 or UTF-16 as text, without a byte order mark.
pub fn decode_lossy(bytes: &[u8]) -> String {
    let text = if is_utf16(bytes) {
        let unit =
            if matches!(bytes[0], 0xfe | 0) { u16::from_be_bytes } else { u16::from_le_bytes };
        String::from_utf16_lossy(
            &bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect::<Vec<_>>(),
        )
    } else {
        String::from_utf8_lossy(bytes).into_owned()
    };
    text.trim_start_matches(BOM).to_owned()
}
