//! A frame's rows as CSV or JSON. An `f32` gets the fewest digits that read back as the same bits.

use crate::cells::numbers::is_number;
use crate::frame::{Frame, Values};
use serde::Serialize;
use std::sync::Arc;

/// Whether a spreadsheet would run this text. Signs alone, such as `+` or `+/-`, have nothing to run.
fn is_formula(cell: &str) -> bool {
    let cell = cell.trim();
    let has_operand = cell.contains(|letter| !"=+-@/* ".contains(letter));
    cell.starts_with(['=', '+', '-', '@']) && has_operand && !is_number(cell)
}

/// Quotes go around any delimiter that a reader might choose, and not only around the comma.
fn push_csv_text(text: &mut Vec<u8>, cell: &str) {
    if cell.is_empty() {
        return;
    }
    let guard = is_formula(cell).then_some(b'\'');
    if cell.bytes().any(|byte| matches!(byte, b',' | b';' | b'\t' | b'"' | b'\r' | b'\n')) {
        text.push(b'"');
        text.extend(guard);
        text.extend_from_slice(cell.replace('"', "\"\"").as_bytes());
        text.push(b'"');
    } else {
        text.extend(guard);
        text.extend_from_slice(cell.as_bytes());
    }
}

pub(super) fn csv_header(names: &[Arc<str>]) -> Vec<u8> {
    let mut text = Vec::new();
    for (index, name) in names.iter().enumerate() {
        text.extend((index > 0).then_some(b','));
        push_csv_text(&mut text, name);
    }
    text.push(b'\n');
    text
}

pub(super) fn csv_rows(frame: &Frame) -> Vec<u8> {
    let mut text = Vec::with_capacity(8 * frame.rows() * frame.columns.len());
    let mut digits = zmij::Buffer::new();
    for row in 0..frame.rows() {
        for (index, column) in frame.columns.iter().enumerate() {
            if index > 0 {
                text.push(b',');
            }
            match &column.values {
                Values::Float32(values) if values[row].is_nan() => {}
                Values::Float32(values) => {
                    text.extend_from_slice(digits.format(values[row]).as_bytes())
                }
                _ => push_csv_text(&mut text, &column.raw_text(row)),
            }
        }
        text.push(b'\n');
    }
    text
}

fn push_json(text: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    serde_json::to_writer(text, value).expect("plain values always serialise");
}

/// An object for each row, with a comma before it. A missing `f32` or category is `null`, and a
/// cell of any other type is a string.
pub(super) fn json_rows(frame: &Frame) -> Vec<u8> {
    let mut text = Vec::new();
    for row in 0..frame.rows() {
        for (index, column) in frame.columns.iter().enumerate() {
            text.extend(if index > 0 { "," } else { ",\n{" }.bytes());
            push_json(&mut text, &*column.name);
            text.push(b':');
            match &column.values {
                Values::Float32(values) => push_json(&mut text, &values[row]),
                Values::Category { codes, .. } if codes[row].is_none() => push_json(&mut text, &()),
                _ => push_json(&mut text, &*column.raw_text(row)),
            }
        }
        text.push(b'}');
    }
    text
}

/// Closes the list of rows, and adds the members of `summary` to the object around it.
pub(super) fn json_end(summary: &impl Serialize) -> Vec<u8> {
    let mut members = Vec::new();
    push_json(&mut members, summary);
    [b"\n],", &members[1..], b"\n"].concat()
}
