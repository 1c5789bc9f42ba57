//! Turns Universal Binary JSON, which XGBoost saves by default, into the JSON that it stands for.

use crate::error::{Result, damaged, unknown};
use std::fmt::Write;

/// XGBoost's own files nest less than half as deep.
const MAX_DEPTH: usize = 32;

struct Transcoder<'a> {
    rest: &'a [u8],
    json: String,
}

pub fn to_json(file: &[u8]) -> Result<String> {
    let mut transcoder = Transcoder { rest: file, json: String::new() };
    let marker = transcoder.byte()?;
    transcoder.value(marker, 0)?;
    Ok(transcoder.json)
}

impl Transcoder<'_> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) =
            self.rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
        self.rest = rest;
        Ok(*bytes)
    }

    fn byte(&mut self) -> Result<u8> {
        self.take().map(|[byte]| byte)
    }

    /// Takes `marker` if it comes next.
    fn skip(&mut self, marker: u8) -> bool {
        let Some(rest) = self.rest.strip_prefix(&[marker]) else { return false };
        self.rest = rest;
        true
    }

    fn integer(&mut self, marker: u8) -> Result<i64> {
        Ok(match marker {
            b'i' => i8::from_be_bytes(self.take()?).into(),
            b'U' => self.byte()?.into(),
            b'I' => i16::from_be_bytes(self.take()?).into(),
            b'l' => i32::from_be_bytes(self.take()?).into(),
            b'L' => i64::from_be_bytes(self.take()?),
            _ => return Err(unknown("UBJSON marker", &char::from(marker).to_string())),
        })
    }

    /// A length or a count, which cannot be more than the bytes that are left.
    fn length(&mut self) -> Result<usize> {
        let marker = self.byte()?;
        let length = usize::try_from(self.integer(marker)?).ok();
        length.filter(|&length| length <= self.rest.len()).ok_or_else(|| damaged("it is cut short"))
    }

    fn string(&mut self) -> Result<()> {
        let length = self.length()?;
        let (bytes, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.print(serde_json::Value::from(String::from_utf8_lossy(bytes)));
        Ok(())
    }

    fn print(&mut self, text: impl std::fmt::Display) {
        write!(self.json, "{text}").expect("writing to a string cannot fail");
    }

    /// Infinity is spelled as in XGBoost's JSON, and NaN already is.
    fn float(&mut self, number: impl std::fmt::LowerExp) {
        self.print(format!("{number:e}").replace("inf", "Infinity"));
    }

    fn value(&mut self, marker: u8, depth: usize) -> Result<()> {
        match marker {
            b'Z' => self.print("null"),
            b'T' => self.print(true),
            b'F' => self.print(false),
            b'S' => self.string()?,
            b'd' => {
                let number = f32::from_be_bytes(self.take()?);
                self.float(number);
            }
            b'D' => {
                let number = f64::from_be_bytes(self.take()?);
                self.float(number);
            }
            b'[' | b'{' if depth == MAX_DEPTH => return Err(damaged("it is nested too deeply")),
            b'[' => self.container([b'[', b']'], depth)?,
            b'{' => self.container([b'{', b'}'], depth)?,
            _ => {
                let whole = self.integer(marker)?;
                self.print(whole);
            }
        }
        Ok(())
    }

    /// An array or an object. It may state its elements' one type, and their count in place of an end.
    fn container(&mut self, [open, close]: [u8; 2], depth: usize) -> Result<()> {
        let shared_marker = self.skip(b'$').then(|| self.byte()).transpose()?;
        let count = self.skip(b'#').then(|| self.length()).transpose()?;
        // Elements that take no bytes could turn a small file into endless text.
        if shared_marker.is_some_and(|marker| !b"iUIlLdD".contains(&marker)) {
            return Err(damaged("a typed array does not hold numbers"));
        }
        self.json.push(open.into());
        let mut done = 0;
        while count.map_or_else(|| !self.skip(close), |count| done < count) {
            self.json.extend((done > 0).then_some(','));
            if open == b'{' {
                self.string()?;
                self.json.push(':');
            }
            let marker = shared_marker.map_or_else(|| self.byte(), Ok)?;
            self.value(marker, depth + 1)?;
            done += 1;
        }
        self.json.push(close.into());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_container_is_read_and_a_cut_file_is_refused() {
        let file = b"{i\x01a[$d#i\x02\x3f\xc0\0\0\xff\x80\0\0i\x01b[SU\x02\"xI\xff\xfeT]}";
        assert_eq!(to_json(file).unwrap(), r#"{"a":[1.5e0,-Infinity],"b":["\"x",-2,true]}"#);
        assert!((0..file.len()).all(|length| to_json(&file[..length]).is_err()));
        assert!(to_json(&[b'['; 100]).is_err());
    }
}
