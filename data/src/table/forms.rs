//! Names the forms of file that hold tables but that Scorelet does not read.

use super::Source;
use crate::error::{Error, Result};

/// How each binary form starts.
const SIGNATURES: [(&[u8], &str); 10] = [
    (b"ARROW1", "an Arrow or Feather file"),
    (b"SQLite f", "an SQLite database"),
    (b"<stata_d", "a Stata file"),
    (b"\x72\x02\x01\0", "a Stata file"),
    (b"$FL2", "an SPSS file"),
    (b"\x80\x04\x95", "a Python pickle"),
    (b"\x80\x05\x95", "a Python pickle"),
    (b"BZh91AY&", "compressed with bzip2"),
    (b"\xFD7zXZ", "compressed with xz"),
    (b"\x28\xB5\x2F\xFD", "compressed with Zstandard"),
];

fn refuse(source: &Source, form: Option<&str>) -> Result<()> {
    let Some(form) = form else { return Ok(()) };
    Err(Error::data(format!("{} is {form}, which Scorelet does not read", source.name()))
        .help("save the table as CSV, an Excel workbook or Parquet"))
}

/// Refuses a file whose first eight bytes show another form.
pub(super) fn refuse_other_binary(source: &Source, start: &[u8]) -> Result<()> {
    let known = SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature));
    refuse(source, known.map(|(_, form)| *form))
}

/// Refuses text that starts as JSON, ARFF, XML or HTML does.
pub(super) fn refuse_other_text(source: &Source, text: &str) -> Result<()> {
    // ARFF's comments start with a percent sign.
    let lines = text.lines().skip_while(|line| line.trim().is_empty() || line.starts_with('%'));
    let letters = lines.flat_map(str::chars).filter(|letter| !letter.is_whitespace());
    let start = letters.take(16).collect::<String>().to_lowercase();
    let starts_with = |any: &[&str]| any.iter().any(|opening| start.starts_with(opening));
    let forms: [(&[&str], &str); 3] = [
        (&["[{", "[[", "{\""], "JSON"),
        (&["@relation"], "an ARFF file"),
        (&["<?xml", "<!doctype", "<html", "<table"], "XML or HTML"),
    ];
    refuse(source, forms.iter().find(|(openings, _)| starts_with(openings)).map(|(_, form)| *form))
}
