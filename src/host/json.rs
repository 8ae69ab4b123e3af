//! Reads JSON whose shape differs between versions and tools. A value of an unexpected type is
//! taken as absent, and a large one is not decoded until it is needed.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::engine::call::Hash;
use crate::engine::text::{prefix, suffix};

/// A larger value is not decoded whole.
pub const HUGE_BYTES: usize = 1 << 20;

/// A document that is one object.
pub fn object<'a, T: Deserialize<'a>>(json: &'a str) -> Option<T> {
    // serde would also fill a struct from a list.
    if json.trim_start().starts_with('{') { serde_json::from_str(json).ok() } else { None }
}

/// An object without its null fields, any of which can void a whole reply. `None` if none is left.
pub fn without_nulls(mut object: Value) -> Option<Value> {
    let fields = object.as_object_mut()?;
    fields.retain(|_, value| !value.is_null());
    if fields.is_empty() { None } else { Some(object) }
}

/// A list's items, and none for anything else.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A value of any type, or none.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Field<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Field<'a> {
    /// Its own JSON, unless it is null.
    pub fn raw(self) -> Option<&'a str> {
        self.0.map(RawValue::get)
    }

    /// `None` also for an empty string.
    pub fn string(self) -> Option<Cow<'a, str>> {
        string(self.raw()?).filter(|text| !text.is_empty())
    }

    pub fn owned(self) -> Option<String> {
        self.string().map(Cow::into_owned)
    }

    /// See [`text_of`].
    pub fn text(self) -> Cow<'a, str> {
        text_of(self.raw())
    }

    pub fn is(self, word: &str) -> bool {
        self.string().is_some_and(|text| text == word)
    }

    pub fn is_true(self) -> bool {
        self.raw() == Some("true")
    }

    pub fn count(self) -> u64 {
        self.raw().and_then(|digits| digits.parse().ok()).unwrap_or(0)
    }

    /// An RFC 3339 time, as milliseconds since 1970.
    pub fn time(self) -> Option<u64> {
        self.string()?.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok()
    }

    pub fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.raw()?).ok()
    }
}

fn string(raw: &str) -> Option<Cow<'_, str>> {
    let inner = raw.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') {
        serde_json::from_str(raw).ok().map(Cow::Owned)
    } else {
        Some(inner.into())
    }
}

/// Decoding takes twice a string's size, so of a huge one only the two ends are decoded. A hash
/// stands for the middle, so that two strings which differ there still do.
fn ends_of_string(raw: &str) -> Option<Cow<'_, str>> {
    // No escape has a space in it, so a string can be cut at one.
    let head = prefix(raw, HUGE_BYTES / 2).rfind(' ');
    let tail = suffix(raw, HUGE_BYTES / 2).split_once(' ');
    match head.zip(tail).filter(|_| raw.len() > HUGE_BYTES) {
        Some((end, (_, tail))) => {
            let ends = format!("{}\\n{}\\n{tail}", &raw[..end], Hash::of(raw));
            Some(string(&ends)?.into_owned().into())
        }
        None => string(raw),
    }
}

/// A string, or the text of a list of content blocks, or else the JSON as it stands.
pub fn text_of(value: Option<&str>) -> Cow<'_, str> {
    #[derive(Deserialize)]
    struct Block {
        text: String,
    }
    let raw = value.unwrap_or_default();
    match raw.as_bytes().first() {
        Some(b'"') => ends_of_string(raw).unwrap_or_default(),
        Some(b'[') => serde_json::from_str::<Vec<Block>>(raw).map_or(raw.into(), |blocks| {
            blocks.into_iter().map(|block| block.text).collect::<Vec<_>>().join("\n").into()
        }),
        _ => raw.into(),
    }
}

/// A value that holds objects, read in the same pass as its parent.
#[derive(Debug, Default)]
pub enum Nested<T> {
    Object(T),
    List(Vec<T>),
    Text(String),
    #[default]
    Other,
}

impl<T> Nested<T> {
    pub fn object(&self) -> Option<&T> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    pub fn list(&self) -> &[T] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Nested<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NestedVisitor(PhantomData))
    }
}

struct NestedVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for NestedVisitor<T> {
    type Value = Nested<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(Nested::Object)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Nested::List)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Nested::Text(text.to_owned()))
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(Nested::Other)
    }

    fn visit_bool<E: de::Error>(self, _: bool) -> Result<Self::Value, E> {
        Ok(Nested::Other)
    }

    fn visit_u64<E: de::Error>(self, _: u64) -> Result<Self::Value, E> {
        Ok(Nested::Other)
    }

    fn visit_i64<E: de::Error>(self, _: i64) -> Result<Self::Value, E> {
        Ok(Nested::Other)
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<Self::Value, E> {
        Ok(Nested::Other)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[derive(Default, Deserialize)]
    #[serde(default, bound(deserialize = "'de: 'a"))]
    struct Sample<'a> {
        text: Field<'a>,
        list: Nested<Box<Sample<'a>>>,
        number: Field<'a>,
        null: Field<'a>,
    }

    #[test]
    fn any_value_may_stand_where_an_object_is_expected() {
        for odd in ["7", "-1", "0.5", "true", "null", "\"word\""] {
            let written = format!(r#"{{"list": {odd}, "number": 3}}"#);
            assert_eq!(
                object::<Sample>(&written).map(|read| read.number.count()),
                Some(3),
                "{odd}"
            );
        }
    }

    #[test]
    fn a_huge_string_keeps_its_ends_and_differs_by_its_middle() {
        let read = |middle: &str| {
            let side = "a \"line\" é\n".repeat(HUGE_BYTES / 10);
            let written = Value::from(format!("first\n{side}{middle}{side}last")).to_string();
            text_of(Some(&written)).into_owned()
        };
        let text = read("one");
        assert!(text.starts_with("first\na \"line\"") && text.ends_with("é\nlast"));
        assert!(text.len() < HUGE_BYTES);
        assert_eq!(text, read("one"));
        assert_ne!(text, read("two"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn fields_read_as_they_were_written(
            text in "(\\PC|[\n\"\\\\]){1,40}",
            number: u64,
            pretty: bool,
        ) {
            let value = serde_json::json!(
                {"text": text, "list": [{"text": text, "list": 7}], "number": number, "null": null}
            );
            let written = if pretty { format!("{value:#}") } else { value.to_string() };
            let read: Sample = object(&written).unwrap();
            prop_assert_eq!(read.text.owned(), Some(text.clone()));
            prop_assert_eq!(read.list.list()[0].text.owned(), Some(text));
            prop_assert_eq!((read.number.count(), read.number.string()), (number, None));
            prop_assert_eq!(read.null.raw(), None);
            for (cut, _) in written.char_indices() {
                prop_assert!(object::<Sample>(&written[..cut]).is_none());
            }
        }
    }
}
