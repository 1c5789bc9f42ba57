//! What a model reads of a document, from its bytes or from a table's cell.

use super::mail::{Mail, Part, is_mailbox};
use super::{charset, markup};
use encoding_rs::{Encoding, UTF_8};

/// How much of a file shows whether it is text.
const JUDGED_BYTES: usize = 4_096;

/// What a model reads of a document.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    /// A page's title or a message's subject.
    pub title: String,
    /// The rest.
    pub body: String,
}

/// Text may have a row of control characters, as old signatures do. Other files have them all over,
/// with NUL among them.
fn is_binary(text: &str) -> bool {
    let start = &text.as_bytes()[..text.len().min(JUDGED_BYTES)];
    let is_control = |byte: &u8| matches!(byte, 0..=8 | 14..=26);
    let runs = start.split(|byte| !is_control(byte)).filter(|run| !run.is_empty());
    let are_all_over = 50 * runs.clone().count() > start.len()
        || 2 * runs.map(<[u8]>::len).sum::<usize>() > start.len();
    text.starts_with("%PDF-")
        || (start.contains(&0) && are_all_over && !markup::looks_marked_up(text))
}

impl Text {
    /// Decodes a file, or a download whose server has `declared` its character set.
    pub(super) fn decode(
        bytes: &[u8],
        declared: Option<&'static Encoding>,
    ) -> Result<Self, &'static str> {
        if is_mailbox(bytes) {
            return Err("it is a mailbox of several messages; save each as a file of its own");
        } else if let Some(mail) = Mail::read(bytes) {
            return Ok(Self::of_mail(mail, declared));
        }
        let text = charset::decode(bytes, declared);
        if is_binary(&text) {
            return Err("it is not plain text, HTML or XML");
        }
        Ok(Self::parse(&text))
    }

    /// Reads plain text, a message, HTML or XML, whichever `text` is.
    pub fn parse(text: &str) -> Self {
        match Mail::read(text.as_bytes()) {
            Some(mail) => Self::of_mail(mail, Some(UTF_8)),
            None => Self::of_content(text).with_tidy_title(),
        }
    }

    /// `known` is the character set of the whole message, which overrules those of its parts.
    fn of_mail(mail: Mail, known: Option<&'static Encoding>) -> Self {
        let mut whole = Self { title: mail.subject, body: String::new() };
        for Part { bytes, declared, was_encoded } in mail.parts {
            let encoding = known.filter(|_| !was_encoded).or(declared);
            let own = Self::of_content(&charset::decode(&bytes, encoding));
            whole.title.extend([" ", &own.title]);
            whole.body.extend([&own.body, "\n"]);
        }
        whole.with_tidy_title()
    }

    fn of_content(content: &str) -> Self {
        if markup::looks_marked_up(content) {
            markup::shown_text(content)
        } else {
            Self { title: String::new(), body: content.into() }
        }
    }

    fn with_tidy_title(self) -> Self {
        Self { title: self.title.split_whitespace().collect::<Vec<_>>().join(" "), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> String {
        let text = Text::decode(bytes, None).unwrap();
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
        assert!(
            Text::decode(b"%PDF-1.7", None).is_err()
                && Text::decode(b"PK\x03\x04\0\0", None).is_err()
        );
    }

    #[test]
    fn a_declared_character_set_wins_over_any_guess() {
        let short = encoding_rs::KOI8_R.encode("долг").0;
        let page = |start: &str| [start.as_bytes(), &short].concat();
        for start in [
            "<html><meta charset=koi8-r><p>",
            "<html><META content='text/html; Charset = KOI8-R' http-equiv=content-type>",
            "<?xml version=\"1.0\" encoding=\"koi8-r\"?><r>",
            "Content-Type: text/html; charset=koi8-r\n\n<html><meta charset=utf-8>",
        ] {
            assert_eq!(read(&page(start)), "|долг", "{start}");
        }
        let from_server =
            Text::decode(&page("<html><meta charset=utf-8>"), Some(encoding_rs::KOI8_R));
        assert_eq!(from_server.unwrap().body.trim(), "долг");
        let one_bad_byte = ["<html><meta charset=utf-8>Жалоба ".as_bytes(), b"\xff"].concat();
        assert_eq!(read(&one_bad_byte), "|Жалоба \u{fffd}");
    }

    #[test]
    fn mail_is_decoded_and_its_attachments_are_left_out() {
        let mail = "From a@example.org Mon Jan  1 2024\nSubject: =?utf-8?q?Geb=C3=BChren?= und\n \
            Karte\nContent-Type: multipart/mixed; boundary=a\n\n--a\n\
            Content-Type: multipart/alternative; boundary=b\n\n--b\n\
            Content-Type: text/plain; charset=iso-8859-1\n\
            Content-Transfer-Encoding: quoted-printable\n\nzu h=\noch f=FCr mich\n--b\n\
            Content-Type: text/html\n\n<p>zu hoch</p>\n--b--\n--a\n\
            Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n\nJVBERi0=\n--a--\n";
        assert_eq!(read(mail.as_bytes()), "Gebühren und Karte|zu hoch für mich");
        assert_eq!(Text::parse(mail), Text::decode(mail.as_bytes(), None).unwrap());
        let html =
            b"Content-Type: text/html\nContent-Transfer-Encoding: base64\n\nPHA+c3RvbGVuPC9wPg==\n";
        assert_eq!(read(html), "|stolen");
    }

    #[test]
    fn mail_keeps_its_text_however_it_is_wrapped() {
        let multipart = |kind: &str, first: &str, second: &str| {
            format!(
                "Content-Type: multipart/{kind}; boundary=a\n\n--a\n{first}\n--a\n{second}\n--a--\n"
            )
        };
        let plain = "Content-Type: text/plain\n\n";
        let encoded = "Content-Type: text/plain\nContent-Transfer-Encoding: base64\n\nc3RvbGVu\n";
        let forwarded = format!("Content-Type: message/rfc822\n\n{encoded}");
        for mail in [
            multipart("alternative", plain, "Content-Type: text/html\n\n<p>stolen</p>"),
            multipart("mixed", plain, &forwarded),
            format!("\n{encoded}"),
            format!("{}\n{encoded}<?xml version='1.0'?><plist/>", encoded.len()),
        ] {
            assert_eq!(read(mail.as_bytes()), "|stolen", "{mail}");
        }
        let page = "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n\
            <html><meta charset=3Dkoi8-r>=C4=CF=CC=C7";
        assert_eq!(read(page.as_bytes()), "|долг");

        let in_mailbox = format!("From a@example.org Mon Jan  1 2024\n{encoded}\n");
        assert_eq!(read(in_mailbox.as_bytes()), "|stolen");
        assert!(
            Text::decode(in_mailbox.repeat(2).as_bytes(), None).unwrap_err().contains("mailbox")
        );
    }

    #[test]
    fn markup_gives_the_text_that_a_browser_shows() {
        for (markup, shown) in [
            ("<title>T</title><svg><style/></svg><p>stolen</p>", "T|stolen"),
            ("<html><svg><title/></svg><p>stolen</p><script>var a</script>", "|stolen"),
            ("<html><svg><title>icon</title><text>card</text></svg>", "|card"),
            ("<!DOCTYPE html><html><script src='a.js'/><body>stolen</body></html>", "|stolen"),
            ("<?xml version='1.0'?><x><code>my</code><a>card</a></x>", "|my card"),
            ("<?xml version='1.0'?><html><b>c</b>ard</html>", "|card"),
            ("<?xml version='1.0'?><x><![CDATA[a <limit & so]]></x>", "|a <limit & so"),
            ("<?xml version='1.0'?><x><![CDATA[<p>one</p>two]]></x>", "|one two"),
            ("<html><script>//<![CDATA[\nif (a<b) c('</p>')//]]></script>card", "|card"),
        ] {
            assert_eq!(read(markup.as_bytes()), shown, "{markup}");
        }
    }

    #[test]
    fn a_row_of_control_characters_leaves_a_post_readable() {
        for row in ["\x01".repeat(60), "_\x08".repeat(40), "\0".repeat(20)] {
            let post =
                format!("My card was stolen on Monday, and nobody answers the phone.\n--\n{row}");
            assert!(read(post.as_bytes()).starts_with("|My card"));
        }
    }
}
