//! One sheet of an Excel workbook as delimited text, with a line for each of the sheet's rows.

use super::Source;
use super::text::{most_unpacked, push_cell, too_packed};
use super::words::find_name;
use crate::error::{Error, Result, listed, quoted};
use bytes::Bytes;
use calamine::{Data, Reader, Sheet, SheetType, SheetVisible, Xls, XlsOptions, Xlsx};
use std::io::{self, Cursor, Read, Write};

pub(super) fn xlsx(source: &Source, file: Bytes) -> Result<Bytes> {
    check_unpacked_size(&file).map_err(|cause| source.unreadable(cause))?;
    let mut workbook = Xlsx::new(Cursor::new(&file)).map_err(|cause| damaged(source, cause))?;
    let sheets = workbook.sheets_metadata().to_vec();
    chosen(source, &sheets, file.len(), |name, text| {
        let mut cells = workbook.worksheet_cells_reader(name).map_err(io::Error::other)?;
        while let Some(cell) = cells.next_cell().map_err(io::Error::other)? {
            text.push(cell.get_position(), &cell.get_value().clone().into())?;
        }
        Ok(())
    })
}

pub(super) fn xls(source: &Source, file: Bytes) -> Result<Bytes> {
    // Sheets are held as full grids, so one far cell in a small file could fill the memory.
    let mut options = XlsOptions::default();
    options.max_cells = most_unpacked(file.len() as u64) as usize / size_of::<Data>();
    let workbook = Xls::new_with_options(Cursor::new(&file), options);
    let mut workbook = workbook.map_err(|cause| damaged(source, cause))?;
    let sheets = workbook.sheets_metadata().to_vec();
    chosen(source, &sheets, file.len(), |name, text| {
        let cells = workbook.worksheet_range(name).map_err(io::Error::other)?;
        let (top, left) = cells.start().unwrap_or_default();
        cells.used_cells().try_for_each(|(row, column, value)| {
            text.push((top + row as u32, left + column as u32), value)
        })
    })
}

fn damaged(source: &Source, cause: impl std::fmt::Display) -> Error {
    Error::data(format!("cannot read {} as an Excel workbook: {cause}", source.name()))
        .help("unpack an archive first, and save another kind of spreadsheet as .xlsx or CSV")
}

/// Unpacks every member of the archive into nothing, since the sizes that it declares may lie.
fn check_unpacked_size(file: &[u8]) -> io::Result<()> {
    let mut left = most_unpacked(file.len() as u64);
    for start in memchr::memmem::find_iter(file, b"PK\x03\x04") {
        // A member's header takes 30 bytes, and ends with the lengths of the two parts after it.
        let Some(&[a, b, c, d]) = file.get(start + 26..start + 30) else { break };
        let parts =
            usize::from(u16::from_le_bytes([a, b])) + usize::from(u16::from_le_bytes([c, d]));
        let packed = file.get(start + 30 + parts..).unwrap_or_default();
        let mut member = flate2::bufread::DeflateDecoder::new(packed).take(left);
        // What does not unpack is stored as it is, or is the workbook reader's to refuse.
        let _ = io::copy(&mut member, &mut io::sink());
        left = member.limit();
    }
    if left == 0 { Err(too_packed()) } else { Ok(()) }
}

/// The sheet that was named, or else the only visible one that holds anything.
fn chosen(
    source: &Source,
    sheets: &[Sheet],
    file_bytes: usize,
    mut fill: impl FnMut(&str, &mut SheetText) -> io::Result<()>,
) -> Result<Bytes> {
    let mut read = |name: &str| {
        let most = most_unpacked(file_bytes as u64);
        let mut sheet = SheetText { text: Vec::new(), row: 0, column: 0, most };
        fill(name, &mut sheet).map_err(|cause| source.unreadable(cause))?;
        Ok(Bytes::from(sheet.text))
    };
    let sheets = sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names: Vec<String> = sheets.clone().map(|sheet| sheet.name.clone()).collect();
    if let Some(wanted) = &source.options.sheet {
        let missing = Error::data(format!("{} has no sheet {}", source.name(), quoted(wanted)));
        let found = find_name(&names, wanted).ok_or_else(|| missing.suggest(wanted, &names))?;
        return read(&names[found]);
    }
    let mut only = Bytes::new();
    for sheet in sheets.filter(|sheet| sheet.visible == SheetVisible::Visible) {
        match read(&sheet.name)? {
            text if text.is_empty() => {}
            text if only.is_empty() => only = text,
            _ => {
                let names = listed(names.iter().map(String::as_str));
                return Err(Error::data(format!("{} has several sheets: {names}", source.name()))
                    .help("choose one with --sheet"));
            }
        }
    }
    Ok(only)
}

struct SheetText {
    text: Vec<u8>,
    /// The place of the last cell written.
    row: u32,
    column: u32,
    most: u64,
}

impl SheetText {
    fn push(&mut self, (row, column): (u32, u32), value: &Data) -> io::Result<()> {
        let text = &mut self.text;
        if *value == Data::Empty {
            return Ok(());
        } else if (row, column) <= (self.row, self.column) && !text.is_empty() {
            return Err(io::Error::other("its cells are out of order"));
        } else if text.len() as u64 + u64::from(row - self.row) + u64::from(column) > self.most {
            return Err(too_packed());
        }
        let commas = if row > self.row { column } else { column - self.column };
        text.extend(std::iter::repeat_n(b'\n', (row - self.row) as usize));
        text.extend(std::iter::repeat_n(b',', commas as usize));
        (self.row, self.column) = (row, column);
        match value {
            Data::String(cell) | Data::DateTimeIso(cell) | Data::DurationIso(cell) => {
                push_cell(text, cell)
            }
            Data::DateTime(date) if date.is_datetime() => {
                let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
                let date_only = format!("{year:04}-{month:02}-{day:02}");
                let time = format!("{hour:02}:{minute:02}:{second:02}");
                match date.as_f64() {
                    ..1.0 => write!(text, "{time}")?,
                    _ if time == "00:00:00" => write!(text, "{date_only}")?,
                    _ => write!(text, "{date_only} {time}")?,
                }
            }
            other => write!(text, "{other}")?,
        }
        Ok(())
    }
}
