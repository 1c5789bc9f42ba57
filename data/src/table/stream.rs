//! Tells a file's kind from its bytes, and unpacks and decodes delimited text.

use super::sheet::Sheet;
use super::source::Seekable;
use super::{Source, forms, workbook};
use crate::error::{Error, Result};
use crate::wording::quoted;
use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use std::io::{self, Cursor, Read, Take};
use std::sync::Arc;

/// The most that is held in memory of a pipe or a workbook.
const MAX_HELD_BYTES: u64 = 2 << 30;

pub(super) enum Content {
    /// Text whose lines end in `\n`.
    Delimited(Box<dyn Read>),
    Sheet(Arc<Sheet>),
    Parquet(Box<dyn Seekable>),
}

/// Tells a file's kind by its first bytes, whatever its name.
pub(super) fn open(source: &Source, mut input: Box<dyn Read>) -> Result<Content> {
    let mut start = Vec::new();
    (&mut input).take(8).read_to_end(&mut start).map_err(|cause| source.unreadable(cause))?;
    forms::refuse_other_binary(source, &start)?;
    let input = Cursor::new(start.clone()).chain(input);
    let content = |sheet| Content::Sheet(Arc::new(sheet));
    match start[..] {
        [b'P', b'K', 3, 4, ..] => workbook::xlsx(source, whole(source, input)?).map(content),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => workbook::xls(source, whole(source, input)?).map(content),
        // A page's header follows, which tells it from a column named `PAR1`.
        [b'P', b'A', b'R', b'1', 0x15, ..] => source.seekable(input).map(Content::Parquet),
        [0x1F, 0x8B, ..] => {
            decoded(source, Gzip { packed: MultiGzDecoder::new(input.take(u64::MAX)), unpacked: 0 })
        }
        _ => decoded(source, input),
    }
}

fn decoded(source: &Source, input: impl Read + 'static) -> Result<Content> {
    let named = |name: &String| {
        encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
            Error::options(format!("there is no encoding {}", quoted(name)))
                .help("give one such as windows-1250, windows-1251, shift_jis or utf-16le")
        })
    };
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .encoding(source.options().encoding.as_ref().map(named).transpose()?)
        .utf8_passthru(true)
        .bom_override(true)
        .strip_bom(true)
        .build(input);
    Ok(Content::Delimited(Box::new(Newlines { text, after_return: false })))
}

pub(super) fn whole(source: &Source, input: impl Read) -> Result<Bytes> {
    let mut input = input.take(MAX_HELD_BYTES);
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes).map_err(|cause| source.unreadable(cause))?;
    if input.limit() == 0 {
        return Err(Error::data(format!("{} is larger than the limit of 2 GiB", source.name()))
            .help("a CSV file has no such limit"));
    }
    Ok(bytes.into())
}

/// The most that so many packed bytes may grow to. Real tables grow about tenfold.
pub(super) fn most_unpacked(packed: u64) -> u64 {
    (64 << 20) + 100 * packed
}

pub(super) fn too_packed() -> io::Error {
    io::Error::other(
        "it unpacks to more than the limit of 100 times its size\n  \
         help: if it is a real table, save it as plain CSV",
    )
}

struct Gzip<R> {
    /// The limit counts the packed bytes.
    packed: MultiGzDecoder<Take<R>>,
    unpacked: u64,
}

impl<R: Read> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.packed.read(buffer)?;
        self.unpacked += length as u64;
        let packed = u64::MAX - self.packed.get_ref().limit();
        if self.unpacked > most_unpacked(packed) { Err(too_packed()) } else { Ok(length) }
    }
}

/// Turns every line ending into `\n`.
struct Newlines<R> {
    text: R,
    after_return: bool,
}

impl<R: Read> Read for Newlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        let mut from = 0;
        let mut kept = 0;
        while from < length {
            from += usize::from(self.after_return && buffer[from] == b'\n');
            let found = memchr::memchr(b'\r', &buffer[from..length]).map(|place| from + place);
            if let Some(place) = found {
                buffer[place] = b'\n';
            }
            let end = found.map_or(length, |place| place + 1);
            if from > kept {
                buffer.copy_within(from..end, kept);
            }
            kept += end - from;
            from = end;
            self.after_return = found.is_some();
        }
        if kept == 0 && length > 0 { self.read(buffer) } else { Ok(kept) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_ending_may_straddle_two_reads() {
        let mixed = b"a\r\nb\r\rc\n\r\n\nd\r";
        for cut in 0..mixed.len() {
            let text = mixed[..cut].chain(&mixed[cut..]);
            let mut read = String::new();
            Newlines { text, after_return: false }.read_to_string(&mut read).unwrap();
            assert_eq!(read, "a\nb\n\nc\n\n\nd\n", "{cut}");
        }
    }
}
