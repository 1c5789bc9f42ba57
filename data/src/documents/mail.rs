//! A message or a saved web response: its subject and its readable parts, without its headers.

use encoding_rs::Encoding;
use mail_parser::{MessageParser, MessagePart, MimeHeaders};
use std::borrow::Cow;

/// A header block has one of these. `Date:` and `Subject:` alone may be the top of a letter.
const HEADERS: [&str; 7] = [
    "content-type:",
    "mime-version:",
    "message-id:",
    "received:",
    "return-path:",
    "server:",
    "http/",
];

/// One readable part of a message.
pub(super) enum Part {
    /// It was in base64 or quoted-printable, and has been decoded.
    Decoded(String),
    /// Its bytes as they stand, and the character set that its header declares.
    Raw(Vec<u8>, Option<&'static Encoding>),
}

pub(super) struct Mail {
    pub subject: String,
    /// Of a part's alternatives, only one is here. Attachments are not.
    pub parts: Vec<Part>,
}

fn starts_like(line: &[u8], start: &str) -> bool {
    line.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()))
}

/// The status line of a response, or the line that starts a message in a mailbox.
fn is_opening_line(line: &[u8]) -> bool {
    starts_like(line, "http/") || line.starts_with(b"From ")
}

fn is_header_line(line: &[u8]) -> bool {
    let name =
        line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-').count();
    let is_named = line.get(name) == Some(&b':');
    !line.trim_ascii().is_empty() && (is_named || matches!(line, [b' ' | b'\t', ..]))
}

/// The bytes from the first header on, with an empty line after the last, if they start with headers.
fn as_message(bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n').peekable();
    let opening = lines.next_if(|line| is_opening_line(line)).unwrap_or_default();
    let headers: Vec<&[u8]> = lines.take_while(|line| is_header_line(line)).collect();
    let is_telling = |line: &&[u8]| HEADERS.iter().any(|name| starts_like(line, name));
    headers.iter().chain([&opening]).find(|line| is_telling(line))?;
    let message = &bytes[opening.len()..];
    Some(match message.split_at(headers.iter().map(|line| line.len()).sum()) {
        (_, [b'\r' | b'\n', ..]) => message.into(),
        (headers, body) => [headers, b"\n", body].concat().into(),
    })
}

fn read_part(part: &MessagePart, message: &[u8]) -> Part {
    if part.encoding != mail_parser::Encoding::None {
        return Part::Decoded(part.text_contents().unwrap_or_default().into());
    }
    let label = part.content_type().and_then(|kind| kind.attribute("charset"));
    let raw = message.get(part.offset_body as usize..part.offset_end as usize);
    let declared = label.and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    Part::Raw(raw.unwrap_or_default().into(), declared)
}

impl Mail {
    /// Reads bytes that start with a block of headers.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let bytes = as_message(bytes)?;
        let message = MessageParser::new().parse(&*bytes)?;
        let parts: Vec<&MessagePart> = match &message.parts[..] {
            [only] => vec![only],
            _ => message.text_bodies().filter(|part| part.is_text()).collect(),
        };
        Some(Self {
            subject: message.subject().unwrap_or_default().into(),
            parts: parts.into_iter().map(|part| read_part(part, &bytes)).collect(),
        })
    }
}
