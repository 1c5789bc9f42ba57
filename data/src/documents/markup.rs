//! A document's bytes as plain text: without its MIME headers, tags, scripts and styles.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

/// What lies inside these is not read by people.
const HIDDEN: [&str; 6] = ["script", "style", "noscript", "noembed", "iframe", "template"];
/// These do not part the letters on either side of them.
const INLINE: [&str; 16] = [
    "a", "b", "big", "code", "em", "font", "i", "mark", "small", "span", "strong", "sub", "sup",
    "tt", "u", "wbr",
];
/// A header block has one of these. `Date:` and `Subject:` alone may be the top of a letter.
const HEADERS: [&str; 4] = ["content-type:", "mime-version:", "server:", "http/"];
/// A longer title is one that was never closed.
const LONGEST_TITLE: usize = 1_000;

/// What a model reads of a document.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    /// A page's title or a message's subject.
    pub title: String,
    /// The rest.
    pub body: String,
}

fn starts_like(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
}

/// The header block and what follows it.
fn split_headers(text: &str) -> Option<(&str, &str)> {
    let is_header = |line: &&str| {
        let is_named = line.split_once(':').is_some_and(|(name, _)| {
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        });
        !line.trim().is_empty()
            && (is_named || line.starts_with([' ', '\t']) || starts_like(line, "http/"))
    };
    let (headers, rest) =
        text.split_at(text.split_inclusive('\n').take_while(is_header).map(str::len).sum());
    headers
        .lines()
        .any(|line| HEADERS.iter().any(|name| starts_like(line, name)))
        .then_some((headers, rest))
}

fn looks_marked_up(text: &str) -> bool {
    let text = text.trim_start();
    let is_tag = |(place, _)| {
        ["<html", "<title", "<body", "<p>", "<br", "</"]
            .iter()
            .any(|tag| starts_like(&text[place..], tag))
    };
    text.match_indices('<').take(20).any(is_tag)
        || text.starts_with("<!")
        || text.starts_with("<?xml")
}

impl Text {
    /// Decodes a file or a download.
    pub(super) fn decode(bytes: &[u8]) -> Result<Self, &'static str> {
        let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
        // The detector is slow, and has nothing to find in UTF-8.
        detector.feed(if str::from_utf8(bytes).is_ok() { &[] } else { bytes }, true);
        let text = detector.guess(None, chardetng::Utf8Detection::Allow).decode(bytes).0;
        // Old pages have a stray control character or two, and other files are full of them.
        let controls =
            text.bytes().take(4_096).filter(|byte| matches!(byte, 0..=8 | 14..=26)).count();
        if text.starts_with("%PDF-")
            || (50 * controls > text.len().min(4_096)) && !looks_marked_up(&text)
        {
            return Err("it is not plain text, HTML or XML");
        }
        Ok(Self::parse(&text))
    }

    /// Reads plain text, HTML or XML, whichever `text` is.
    pub fn parse(text: &str) -> Self {
        let (headers, content) = split_headers(text).unwrap_or(("", text));
        let mut text = if looks_marked_up(content) {
            Self::of_markup(content)
        } else {
            Self { title: String::new(), body: content.into() }
        };
        if text.title.len() > LONGEST_TITLE {
            text.body +=
                &Self::of_markup(&std::mem::take(&mut text.title).replace("<title", "<p")).body;
        }
        text.title.extend(
            headers
                .lines()
                .find(|line| starts_like(line, "subject:"))
                .map(|line| &line["subject".len()..]),
        );
        text.title =
            text.title.trim_start_matches(':').split_whitespace().collect::<Vec<_>>().join(" ");
        text
    }

    fn of_markup(markup: &str) -> Self {
        let is_xml = markup.trim_start().starts_with("<?xml");
        let markup = markup.replace("<![CDATA[", "").replace("]]>", "");
        let mut text = Self::default();
        let mut opened = String::new();
        let mut inside = None::<String>;
        let mut emitter =
            CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| -> Option<()> {
                let tag = match event {
                    CallbackEvent::OpenStartTag { name } => {
                        opened = String::from_utf8_lossy(name).into();
                        opened.as_bytes()
                    }
                    CallbackEvent::CloseStartTag { self_closing }
                        if inside.is_none() && !(is_xml && self_closing) =>
                    {
                        inside = (HIDDEN.contains(&&*opened)
                            || opened == "title" && text.title.is_empty())
                        .then(|| opened.clone());
                        return None;
                    }
                    CallbackEvent::EndTag { name } => {
                        inside.take_if(|inside| inside.as_bytes() == name);
                        name
                    }
                    CallbackEvent::String { value } => {
                        let part = match inside.as_deref() {
                            None => &mut text.body,
                            Some("title") => &mut text.title,
                            Some(_) => return None,
                        };
                        *part += &String::from_utf8_lossy(value);
                        return None;
                    }
                    _ => return None,
                };
                text.body
                    .extend((!INLINE.iter().any(|inline| inline.as_bytes() == tag)).then_some(' '));
                None
            });
        emitter.naively_switch_states(!is_xml);
        Tokenizer::new_with_emitter(&markup, emitter).for_each(drop);
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> String {
        let text = Text::decode(bytes).unwrap();
        format!("{}|{}", text.title, text.body.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn only_what_people_read_is_text() {
        let page = b"Server: x\r\nContent-type: text/html\r\n\r\n<TITLE>Loan\n rates</title><style>p{}</style><script>if(a<b)x('</p>')</script><!-- no --><p>Caf&eacute; <b>o</b>pen<li>one<li>two";
        assert_eq!(read(page), "Loan rates|Café open one two");
        assert_eq!(read(b"<?xml version='1.0'?><r><script/><title>A</title><x><![CDATA[b]]></x><title>c</title></r>"), "A|b c");
        assert_eq!(read(b"Subject: Fees\nMIME-Version: 1.0\n\nToo high"), "Fees|Too high");
        assert_eq!(
            read(b"Date: today\n\nIf a < b, write to <me@example.org>"),
            "|Date: today If a < b, write to <me@example.org>"
        );
        assert!(
            read(format!("<title>Never closed<p>{}", "word ".repeat(300)).as_bytes())
                .starts_with("|Never closed word")
        );
    }

    #[test]
    fn any_usual_encoding_is_read_and_other_files_are_refused() {
        let russian = "Жалоба на высокую комиссию за перевод денег";
        let wide: Vec<u8> = "\u{feff}Café".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read(&encoding_rs::WINDOWS_1251.encode(russian).0), format!("|{russian}"));
        assert_eq!(
            [read(b"Le caf\xe9 est ferm\xe9"), read(&wide)],
            ["|Le café est fermé", "|Café"]
        );
        assert!(Text::decode(b"%PDF-1.7").is_err() && Text::decode(b"PK\x03\x04\0\0").is_err());
    }
}
