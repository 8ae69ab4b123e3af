//! Picks fields out of JSON without building the rest. Most of a transcript is passed over, which jiter
//! does in less than half of serde_json's time.

use std::borrow::Cow;

use jiter::{Jiter, Peek};

use super::intake::closing_quote;

/// A position in a document. Each method takes one value, and gives `None` only if the document is broken.
/// A value of another type than the one asked for is taken as absent, as versions and tools differ in them.
pub struct Json<'a> {
    /// From where the parser started to the end.
    text: &'a str,
    parser: Jiter<'a>,
}

impl<'a> Json<'a> {
    /// Hands each field of a whole document to `take`, which must take its value.
    pub fn read(text: &'a str, take: impl FnMut(&mut Self, &str) -> Option<()>) -> Option<()> {
        let mut json = Self::at(text);
        json.fields(take)?;
        json.parser.finish().ok()
    }

    fn at(text: &'a str) -> Self {
        Self { text, parser: Jiter::new(text.as_bytes()) }
    }

    fn rest(&self) -> Option<&'a str> {
        self.text.get(self.parser.current_index()..)
    }

    pub fn fields(&mut self, mut take: impl FnMut(&mut Self, &str) -> Option<()>) -> Option<()> {
        if self.parser.peek().ok()? != Peek::Object {
            return self.skip();
        }
        // A name is borrowed from the parser, which `take` needs, so it is found again in the text.
        let text = self.text;
        let in_text = |name: &[u8]| {
            text.get(name.as_ptr().addr().checked_sub(text.as_ptr().addr())?..)?.get(..name.len())
        };
        let mut next = self.parser.next_object_bytes().ok()?.map(in_text);
        while let Some(name) = next {
            take(self, name?)?;
            next = self.parser.next_key_bytes().ok()?.map(in_text);
        }
        Some(())
    }

    pub fn is_list(&mut self) -> bool {
        self.parser.peek().is_ok_and(|next| next == Peek::Array)
    }

    pub fn items(&mut self, mut take: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        let mut next = self.parser.next_array().ok()?;
        while next.is_some() {
            take(self)?;
            next = self.parser.array_step().ok()?;
        }
        Some(())
    }

    pub fn skip(&mut self) -> Option<()> {
        match self.parser.peek().ok()? {
            Peek::String => self.quoted().map(drop),
            kind => self.parser.known_skip(kind).ok(),
        }
    }

    /// The string that comes next, as written. Output is full of escapes, at each of which the parser would stop.
    fn quoted(&mut self) -> Option<&'a str> {
        let rest = self.rest()?;
        let (string, after) = rest.split_at(closing_quote(&rest.as_bytes()[1..])? + 2);
        *self = Self::at(after);
        Some(string)
    }

    /// The value's own JSON, unless it is null. An object is walked, so that its strings are passed over quickly too.
    pub fn raw(&mut self, into: &mut Option<&'a str>) -> Option<()> {
        let (kind, from) = (self.parser.peek().ok()?, self.rest()?);
        self.fields(|json, _| json.skip())?;
        *into = from.get(..from.len() - self.rest()?.len()).filter(|_| kind != Peek::Null);
        Some(())
    }

    pub fn string(&mut self, into: &mut Cow<'a, str>) -> Option<()> {
        if self.parser.peek().ok()? != Peek::String {
            return self.skip();
        }
        let start = self.parser.current_index() + 1;
        let decoded = self.parser.known_str().ok()?;
        let unescaped =
            self.text.get(start..start + decoded.len()).filter(|same| std::ptr::eq(*same, decoded));
        *into = unescaped.map_or_else(|| decoded.to_owned().into(), Cow::Borrowed);
        Some(())
    }

    pub fn flag(&mut self, into: &mut bool) -> Option<()> {
        *into = self.parser.peek().ok()? == Peek::True;
        self.skip()
    }

    pub fn count(&mut self) -> Option<u64> {
        let mut raw = None;
        self.raw(&mut raw)?;
        Some(raw.and_then(|digits| digits.parse().ok()).unwrap_or(0))
    }
}

/// The text of a JSON string.
pub fn decode(raw: &str) -> Option<Cow<'_, str>> {
    let inner = raw.strip_prefix('"')?.strip_suffix('"')?;
    if memchr::memchr(b'\\', inner.as_bytes()).is_none() {
        return Some(inner.into());
    }
    Some(
        Jiter::with_tape(raw.as_bytes(), Vec::with_capacity(raw.len()))
            .next_str()
            .ok()?
            .to_owned()
            .into(),
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn fields_read_as_they_were_written(text in "(\\PC|[\n\"\\\\]){0,40}", number: u64, pretty: bool) {
            let value = serde_json::json!({"a": text, "b": [{"é\"": text}], "c": number, "d": text, "e": null, "f": 7});
            let written = if pretty { format!("{value:#}") } else { value.to_string() };
            let (mut string, mut mistyped, mut count, mut raw, mut null) = ("".into(), "".into(), 0, None, None);
            let read = Json::read(&written, |json, name| match name {
                "a" => json.string(&mut string),
                "c" => json.count().map(|found| count = found),
                "d" => json.raw(&mut raw),
                "e" => json.raw(&mut null),
                "f" => json.string(&mut mistyped),
                _ => json.skip(),
            });
            prop_assert_eq!((read, &*string, &*mistyped, count, null), (Some(()), &*text, "", number, None));
            prop_assert_eq!(raw.and_then(decode), Some(Cow::from(&text)));
            for (cut, _) in written.char_indices() {
                prop_assert_eq!(Json::read(&written[..cut], |json, _| json.raw(&mut None)), None);
            }
        }
    }
}
