//! A message or a saved web response: its subject and its readable parts, without its headers.

use encoding_rs::Encoding;
use mail_parser::decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode};
use mail_parser::{Message, MessageParser, MessagePart, MimeHeaders};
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

/// A message that has been forwarded within more others than this is not read.
const MOST_FORWARDS: usize = 16;

/// One readable part of a message.
pub(super) struct Part {
    pub bytes: Vec<u8>,
    /// The character set that its header declares.
    pub declared: Option<&'static Encoding>,
    /// Whether it was in base64 or quoted-printable, which no recoding of the whole message touches.
    pub was_encoded: bool,
}

pub(super) struct Mail {
    pub subject: String,
    /// Of a part's alternatives, only one is here. Forwarded messages are, and attachments are not.
    pub parts: Vec<Part>,
}

fn starts_like(line: &[u8], start: &str) -> bool {
    line.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()))
}

/// The status line of a response, the line that starts a message in a mailbox, the length that Apple
/// Mail puts first, or an empty line.
fn is_opening_line(line: &[u8]) -> bool {
    starts_like(line, "http/")
        || line.starts_with(b"From ")
        || line.trim_ascii().iter().all(u8::is_ascii_digit)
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
    let stated_length = str::from_utf8(opening).ok().and_then(|line| line.trim().parse().ok());
    let message = &bytes[opening.len()..];
    let message = stated_length.and_then(|length| message.get(..length)).unwrap_or(message);
    Some(match message.split_at_checked(headers.iter().map(|line| line.len()).sum())? {
        (_, [b'\r' | b'\n', ..]) => message.into(),
        (headers, body) => [headers, b"\n", body].concat().into(),
    })
}

/// Whether these are several messages in a row, each after a line that starts with `From `.
pub(super) fn is_mailbox(bytes: &[u8]) -> bool {
    if !bytes.starts_with(b"From ") {
        return false;
    }
    let lines: Vec<&[u8]> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
    let starts_message = |lines: &&[&[u8]]| {
        lines[0].starts_with(b"From ") && lines[1..].iter().all(|line| is_header_line(line))
    };
    lines.windows(3).filter(starts_message).count() > 1
}

fn read_part(part: &MessagePart, message: &Message) -> Part {
    let label = part.content_type().and_then(|kind| kind.attribute("charset"));
    let declared = label.and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    let raw = message.raw_message.get(part.offset_body as usize..part.offset_end as usize);
    let raw = raw.unwrap_or_default();
    // The library's own text would ignore a character set that only the page itself declares.
    let decoded = match part.encoding {
        mail_parser::Encoding::None => None,
        mail_parser::Encoding::Base64 => base64_decode(raw),
        mail_parser::Encoding::QuotedPrintable => quoted_printable_decode(raw),
    };
    Part { was_encoded: decoded.is_some(), bytes: decoded.unwrap_or_else(|| raw.into()), declared }
}

/// A message's own text, and then that of any which it forwards.
fn readable_parts(message: &Message, depth: usize) -> Vec<Part> {
    let has_text =
        |part: &&MessagePart| part.text_contents().is_some_and(|own| !own.trim().is_empty());
    let mut own: Vec<&MessagePart> = match &message.parts[..] {
        [only] if !only.is_message() => vec![only],
        _ => message.text_bodies().filter(|part| part.is_text()).filter(has_text).collect(),
    };
    if own.is_empty() {
        own.extend(message.html_bodies().filter(|part| part.is_text()));
    }
    let is_attached =
        |part: &&MessagePart| part.content_disposition().is_some_and(|own| own.is_attachment());
    let forwarded =
        message.parts.iter().filter(|part| !is_attached(part)).filter_map(MessagePart::message);
    let own = own.into_iter().map(|part| read_part(part, message));
    let forwarded = forwarded.filter(|_| depth < MOST_FORWARDS);
    own.chain(forwarded.flat_map(|inner| readable_parts(inner, depth + 1))).collect()
}

impl Mail {
    /// Reads bytes that start with a block of headers.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let bytes = as_message(bytes)?;
        let message = MessageParser::new().parse(&*bytes)?;
        let subject = message.subject().unwrap_or_default().into();
        Some(Self { subject, parts: readable_parts(&message, 0) })
    }
}
