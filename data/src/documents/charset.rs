//! A document's bytes as characters: in the set that it declares, or else in the likeliest one.

use super::markup::looks_marked_up;
use encoding_rs::Encoding;
use std::borrow::Cow;

/// How far into a page its declaration is looked for.
const DECLARED_WITHIN: usize = 4_096;

/// The character set that follows `key=` in a header or a tag, as in `text/html; charset=koi8-r`.
pub(super) fn named_in(text: &str, key: &str) -> Option<&'static Encoding> {
    let text = text.to_ascii_lowercase();
    let value = text.split_once(key)?.1.trim_start().strip_prefix('=')?;
    let mut words =
        value.split(|letter: char| "\"';>/?".contains(letter) || letter.is_whitespace());
    Encoding::for_label_no_replacement(words.find(|word| !word.is_empty())?.as_bytes())
}

/// The character set in a page's `meta` tag or XML declaration.
fn declared_in_markup(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(DECLARED_WITHIN)]);
    let declared = |tag: &str| match tag.get(..4)?.to_ascii_lowercase().as_str() {
        "meta" => named_in(tag.split('>').next()?, "charset"),
        "?xml" => named_in(tag.split('>').next()?, "encoding"),
        _ => None,
    };
    let encoding = start.split('<').skip(1).find_map(declared).filter(|_| looks_marked_up(&start));
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    encoding.map(Encoding::output_encoding)
}

fn guessed(bytes: &[u8]) -> &'static Encoding {
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    // The detector is slow, and has nothing to find in UTF-8.
    detector.feed(if str::from_utf8(bytes).is_ok() { &[] } else { bytes }, true);
    detector.guess(None, chardetng::Utf8Detection::Allow)
}

/// A byte order mark wins, then what a header has `declared`, then the page's own declaration.
pub(super) fn decode<'a>(bytes: &'a [u8], declared: Option<&'static Encoding>) -> Cow<'a, str> {
    let encoding = declared.or_else(|| declared_in_markup(bytes)).unwrap_or_else(|| guessed(bytes));
    encoding.decode(bytes).0
}
