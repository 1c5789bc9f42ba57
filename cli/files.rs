//! Reads models and keys, and writes files whole or not at all.

mod interrupt;
mod output;

pub use interrupt::*;
pub use output::{Contents, Output, Staged};

use anyhow::{Context, Result, bail};
use scorelet_runtime::Model;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// The trainer writes nothing larger, apart from a signature.
const MAX_MODEL_BYTES: u64 = (1 << 30) + 1024;

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut read = || match is_standard_stream(path) {
        true => {
            std::io::stdin().take(limit + 1).read_to_end(&mut bytes).map(|length| length as u64)
        }
        false => match File::open(path)? {
            file if file.metadata()?.len() > limit => Ok(u64::MAX),
            file => file.take(limit + 1).read_to_end(&mut bytes).map(|length| length as u64),
        },
    };
    if read().with_context(|| format!("cannot read {}", path.display()))? > limit {
        bail!("cannot read {}: it is larger than the limit of {limit} bytes", path.display());
    }
    Ok(bytes)
}

/// A small file whose first four bytes are `wanted`. A pipe is left unread.
pub fn read_if(path: &Path, wanted: impl Fn([u8; 4]) -> bool) -> Result<Option<Vec<u8>>> {
    let mut start = [0; 4];
    let is_wanted = path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && wanted(start);
    is_wanted.then(|| read(path, 1 << 26)).transpose()
}

/// A model file in memory.
pub struct ModelFile {
    path: PathBuf,
    buffer: Vec<u8>,
    /// Where the file starts in `buffer`: on a cache line, where scoring is fastest.
    start: usize,
}

impl ModelFile {
    pub fn read(path: &Path) -> Result<Self> {
        let mut buffer = read(path, MAX_MODEL_BYTES)?;
        if buffer.is_empty() {
            bail!("cannot open {}: the file is empty", path.display());
        }
        buffer.reserve_exact(64);
        let start = buffer.as_ptr().addr().wrapping_neg() % 64;
        buffer.splice(..0, std::iter::repeat_n(0, start));
        Ok(Self { path: path.to_owned(), buffer, start })
    }

    /// Names the file in the error of something that opens it.
    pub fn open_with<'a, T>(
        &'a self,
        open: impl FnOnce(&'a [u8]) -> Result<T, scorelet_runtime::OpenError>,
    ) -> Result<T> {
        open(&self.buffer[self.start..])
            .with_context(|| format!("cannot open {}", self.path.display()))
    }

    pub fn open(&self) -> Result<Model<'_>> {
        self.open_with(Model::open)
    }
}

pub fn read_key<K: FromStr<Err = scorelet_trainer::Error>>(path: &Path) -> Result<K> {
    String::from_utf8_lossy(&read(path, 1 << 20)?)
        .parse()
        .with_context(|| format!("cannot use {} as the key", path.display()))
}

/// `STEM.slm`, or `STEM-2.slm` and so on where that would replace a different file.
pub fn unused_model_name(stem: &str, model: &[u8]) -> PathBuf {
    let names = std::iter::once(format!("{stem}.slm"))
        .chain((2..).map(|number| format!("{stem}-{number}.slm")));
    let is_free =
        |path: &PathBuf| !path.exists() || fs::read(path).is_ok_and(|bytes| bytes == model);
    names.map(PathBuf::from).find(is_free).expect("the numbers never run out")
}

/// Parses `-o` for the commands that also print a report.
pub fn file_name(text: &str) -> Result<PathBuf, &'static str> {
    if text == "-" {
        Err("this command writes to a file, not to standard output")
    } else {
        Ok(text.into())
    }
}
