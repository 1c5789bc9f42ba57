//! The text that a browser shows of HTML or XML: no tags, comments, scripts or styles.

use super::Text;
use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer, naive_next_state};

/// What lies inside these is not read by people.
const HIDDEN: [&str; 6] = ["script", "style", "noscript", "noembed", "iframe", "template"];
/// These do not part the letters on either side of them.
const INLINE: [&str; 16] = [
    "a", "b", "big", "code", "em", "font", "i", "mark", "small", "span", "strong", "sub", "sup",
    "tt", "u", "wbr",
];
/// A longer title is one that was never closed.
const LONGEST_TITLE: usize = 1_000;

pub(super) fn looks_marked_up(text: &str) -> bool {
    let text = text.trim_start();
    let starts_like = |place: usize, start: &str| {
        text.get(place..place + start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
    };
    let is_tag = |(place, _)| {
        ["<html", "<title", "<body", "<p>", "<br", "</"].iter().any(|tag| starts_like(place, tag))
    };
    text.match_indices('<').take(20).any(is_tag)
        || text.starts_with("<!")
        || text.starts_with("<?xml")
}

/// Turns each CDATA section into plain markup. A feed may hold a page in one, whose tags stay tags.
fn without_cdata(markup: &str) -> String {
    let mut sections = markup.split("<![CDATA[");
    let mut plain = String::from(sections.next().unwrap_or_default());
    for section in sections {
        let (inside, after) = section.split_once("]]>").unwrap_or((section, ""));
        if looks_marked_up(inside) {
            plain += inside;
        } else {
            plain += &inside.replace('&', "&amp;").replace('<', "&lt;");
        }
        plain += after;
    }
    plain
}

/// Follows a page's tags, and keeps its text.
#[derive(Default)]
struct Page {
    text: Text,
    /// The tag whose attributes are being read.
    opening: String,
    /// The title or hidden element that the text is inside.
    inside: Option<String>,
    /// How many SVG drawings the text is inside. Their titles are not the page's.
    drawings: usize,
    /// Whether it is XML that has not turned out to be HTML, so that any tag may be a record's field.
    has_own_tags: bool,
}

impl Page {
    fn part_words_at(&mut self, tag: &str) {
        self.has_own_tags &= !["html", "p", "div"].contains(&tag);
        if self.has_own_tags || !INLINE.contains(&tag) {
            self.text.body.push(' ');
        }
    }

    /// An element that closes itself, as in `<script/>`, holds nothing and so hides nothing.
    fn open(&mut self, holds_anything: bool) {
        let tag = self.opening.clone();
        self.part_words_at(&tag);
        if holds_anything && self.inside.is_none() {
            self.drawings += usize::from(tag == "svg");
            let is_title = tag == "title" && (self.text.title.is_empty() || self.drawings > 0);
            self.inside = (is_title || HIDDEN.contains(&&*tag)).then_some(tag);
        }
    }

    fn close(&mut self, tag: &str) {
        self.inside.take_if(|inside| inside == tag);
        self.drawings = self.drawings.saturating_sub(usize::from(tag == "svg"));
        self.part_words_at(tag);
    }

    fn add(&mut self, text: &str) {
        match self.inside.as_deref() {
            None => self.text.body += text,
            Some("title") if self.drawings == 0 => self.text.title += text,
            Some(_) => {}
        }
    }
}

fn read(markup: &str) -> Text {
    let is_xml = markup.trim_start().starts_with("<?xml");
    let mut page = Page { has_own_tags: is_xml, ..Page::default() };
    // The callback yields the state that the tokenizer must take on, as it must inside a script.
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                page.opening = String::from_utf8_lossy(name).into()
            }
            CallbackEvent::CloseStartTag { self_closing } => {
                page.open(!self_closing);
                return naive_next_state(page.opening.as_bytes())
                    .filter(|_| !is_xml && !self_closing);
            }
            CallbackEvent::EndTag { name } => page.close(&String::from_utf8_lossy(name)),
            CallbackEvent::String { value } => page.add(&String::from_utf8_lossy(value)),
            _ => {}
        }
        None
    });
    let mut tokenizer = Tokenizer::new_with_emitter(markup, emitter);
    while let Some(Ok(state)) = tokenizer.next() {
        tokenizer.set_state(state);
    }
    drop(tokenizer);
    page.text
}

pub(super) fn shown_text(markup: &str) -> Text {
    let mut text = read(&without_cdata(markup));
    if text.title.len() > LONGEST_TITLE {
        text.body += &read(&std::mem::take(&mut text.title).replace("<title", "<p")).body;
    }
    text
}
