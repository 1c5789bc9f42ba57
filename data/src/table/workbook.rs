//! Chooses a sheet of an Excel workbook, and reads its cells.

use super::Source;
use super::sheet::Sheet;
use super::stream::{most_unpacked, too_packed};
use crate::cells::text::find_name;
use crate::error::{Error, Remedy, Result};
use crate::frame::Cell;
use crate::wording::{listed, quoted, suggestion};
use bytes::Bytes;
use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible, Xls, XlsOptions, Xlsx};
use jiff::civil::DateTime;
use std::io::{self, Cursor, Read};

pub(super) fn xlsx(source: &Source, file: Bytes) -> Result<Sheet> {
    check_unpacked_size(&file).map_err(|cause| source.unreadable(cause))?;
    let mut workbook = Xlsx::new(Cursor::new(&file)).map_err(|cause| damaged(source, cause))?;
    let sheets = workbook.sheets_metadata().to_vec();
    chosen(source, &sheets, file.len(), |name, sheet| {
        let mut cells = workbook.worksheet_cells_reader(name).map_err(io::Error::other)?;
        while let Some(cell) = cells.next_cell().map_err(io::Error::other)? {
            sheet.push(cell.get_position(), typed_cell(&cell.get_value().clone().into()))?;
        }
        Ok(())
    })
}

pub(super) fn xls(source: &Source, file: Bytes) -> Result<Sheet> {
    // Sheets are held as full grids, so one far cell in a small file could fill the memory.
    let mut options = XlsOptions::default();
    options.max_cells = most_unpacked(file.len() as u64) as usize / size_of::<Data>();
    let workbook = Xls::new_with_options(Cursor::new(&file), options);
    let mut workbook = workbook.map_err(|cause| damaged(source, cause))?;
    let sheets = workbook.sheets_metadata().to_vec();
    chosen(source, &sheets, file.len(), |name, sheet| {
        let cells = workbook.worksheet_range(name).map_err(io::Error::other)?;
        let (top, left) = cells.start().unwrap_or_default();
        cells.used_cells().try_for_each(|(row, column, value)| {
            sheet.push((top + row as u32, left + column as u32), typed_cell(value))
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
    sheets: &[calamine::Sheet],
    file_bytes: usize,
    mut fill: impl FnMut(&str, &mut Sheet) -> io::Result<()>,
) -> Result<Sheet> {
    let mut read = |name: &str| {
        let mut sheet = Sheet::new(most_unpacked(file_bytes as u64));
        fill(name, &mut sheet).map_err(|cause| source.unreadable(cause))?;
        Ok(sheet)
    };
    let sheets = sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names: Vec<String> = sheets.clone().map(|sheet| sheet.name.clone()).collect();
    if let Some(wanted) = &source.options().sheet {
        let missing = Error::options(format!("{} has no sheet {}", source.name(), quoted(wanted)));
        let found =
            find_name(&names, wanted).ok_or_else(|| missing.help(suggestion(wanted, &names)))?;
        return read(&names[found]);
    }
    let mut only = Sheet::new(0);
    for sheet in sheets.filter(|sheet| sheet.visible == SheetVisible::Visible) {
        match read(&sheet.name)? {
            cells if cells.is_empty() => {}
            cells if only.is_empty() => only = cells,
            _ => {
                let names = listed(names.iter().map(String::as_str));
                return Err(Error::data(format!("{} has several sheets: {names}", source.name()))
                    .with_remedy(Remedy::SetSheet));
            }
        }
    }
    Ok(only)
}

fn typed_cell(value: &Data) -> Cell {
    match value {
        Data::Empty => Cell::Empty,
        Data::Int(number) => Cell::Number(*number as f64),
        Data::Float(number) => Cell::Number(*number),
        Data::Bool(value) => Cell::Boolean(*value),
        Data::DateTime(date) if date.is_datetime() => date_cell(date),
        Data::DateTime(duration) => Cell::Number(duration.as_f64()),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
            Cell::Text(text.as_str().into())
        }
        Data::Error(error) => Cell::Text(error.to_string().into()),
    }
}

/// A time of day is text, and so is a day that only Excel has, such as 29 February 1900.
fn date_cell(serial: &ExcelDateTime) -> Cell {
    let (year, month, day, hour, minute, second, _) = serial.to_ymd_hms_milli();
    if serial.as_f64() < 1.0 {
        return Cell::Text(format!("{hour:02}:{minute:02}:{second:02}").into());
    }
    match DateTime::new(
        year as i16,
        month as i8,
        day as i8,
        hour as i8,
        minute as i8,
        second as i8,
        0,
    ) {
        Ok(date) => Cell::Date(date),
        Err(_) => Cell::Text(format!("{year:04}-{month:02}-{day:02}").into()),
    }
}
