//! Cuts a stream of text into blocks of whole rows, in constant memory.

use super::block::{Block, Dialect, count_lines};
use super::split::whole_rows;
use crate::error::Result;
use crate::table::Source;
use std::io::{ErrorKind, Read};

const MAX_ROW_BYTES: usize = 16 << 20;

pub(super) struct Blocks {
    source: Source,
    text: Box<dyn Read>,
    /// What has been read and not handed out is `buffer[start..end]`, which begins on `line`.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    line: u64,
    /// The start and the line of the last block.
    last: (usize, u64),
    ended: bool,
}

impl Blocks {
    pub fn new(source: &Source, text: Box<dyn Read>) -> Self {
        let source = source.clone();
        Self {
            source,
            text,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            line: 1,
            last: (0, 1),
            ended: false,
        }
    }

    /// The next `size` bytes, and whether they are all that is left.
    fn fill(&mut self, size: usize) -> Result<(&[u8], bool)> {
        if !self.ended && self.end - self.start <= size {
            self.buffer.copy_within(self.start..self.end, 0);
            self.end -= self.start;
            self.start = 0;
            self.buffer.resize(self.buffer.len().max(size + 1), 0);
            while !self.ended && self.end <= size {
                match self.text.read(&mut self.buffer[self.end..]) {
                    Ok(0) => self.ended = true,
                    Ok(length) => self.end += length,
                    Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                    Err(cause) => return Err(self.source.unreadable(cause)),
                }
            }
        }
        let left = &self.buffer[self.start..self.end];
        Ok((&left[..size.min(left.len())], left.len() <= size))
    }

    /// The lines in the next `size` bytes, which are still to be handed out.
    pub fn peek(&mut self, size: usize, dialect: Dialect) -> Result<Block> {
        let line = self.line;
        let (text, is_all) = self.fill(size)?;
        let last_break = memchr::memrchr(b'\n', text).filter(|_| !is_all);
        Ok(Block::new(&text[..last_break.unwrap_or(text.len())], line, dialect))
    }

    pub fn ends_within(&mut self, size: usize) -> Result<bool> {
        Ok(self.fill(size)?.1)
    }

    fn offset(&self, line: u64) -> usize {
        let breaks = memchr::memchr_iter(b'\n', &self.buffer[self.start..self.end]);
        let mut starts = [0].into_iter().chain(breaks.map(|place| place + 1));
        starts.nth((line - self.line) as usize).map_or(self.end, |place| self.start + place)
    }

    /// Hands out again the block just handed out, from this line of it.
    pub fn return_to(&mut self, line: u64) {
        (self.start, self.line) = self.last;
        self.start = self.offset(line);
        self.line = line;
    }

    /// Drops a line that has been peeked at, and all after it.
    pub fn end_before(&mut self, line: u64) {
        self.end = self.offset(line);
    }

    /// Drops the empty lines that end a file whose end has been read.
    pub fn drop_closing_empty_lines(&mut self) {
        while self.buffer[self.start..self.end].ends_with(b"\n\n") {
            self.end -= 1;
        }
    }

    /// The whole rows in the next `size` bytes, or in more if one row is longer.
    pub fn next(&mut self, mut size: usize, dialect: Dialect) -> Result<Option<Block>> {
        let line = self.line;
        loop {
            let (text, is_all) = self.fill(size)?;
            let length = if is_all { text.len() } else { whole_rows(text, dialect.delimiter) };
            if length > 0 {
                let block = Block::new(&text[..length], line, dialect);
                self.last = (self.start, line);
                self.line += count_lines(&self.buffer[self.start..][..length]);
                self.start += length;
                return Ok(Some(block));
            } else if is_all {
                return Ok(None);
            } else if size >= MAX_ROW_BYTES {
                return Err(self
                    .source
                    .at(line, "the row is longer than the limit of 16 MiB")
                    .help("look for a quote that is never closed"));
            }
            size = MAX_ROW_BYTES.min(2 * size);
        }
    }
}
