//! Reads models and keys, and writes files whole or not at all.

mod interrupt;

pub use interrupt::*;

use anyhow::{Context, Result, bail};
use scorelet_runtime::Model;
use scorelet_trainer::{PrivateKey, PublicKey};
use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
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

/// A place to write, known to be none of the command's inputs.
pub struct Output {
    path: PathBuf,
}

impl Output {
    /// Checks what can be known before the work is done.
    pub fn new(path: &Path, inputs: &[&Path]) -> Result<Self> {
        // Following links writes to what they point at, and sees through them to an input.
        let path = if is_standard_stream(path) {
            path.to_owned()
        } else {
            fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
        };
        let is_this = |input: &&Path| match is_standard_stream(input) {
            true => same_file::Handle::stdin().is_ok_and(|stdin| {
                same_file::Handle::from_path(&path).is_ok_and(|own| own == stdin)
            }),
            false if input.is_dir() => {
                fs::canonicalize(input).is_ok_and(|folder| path.starts_with(folder))
            }
            false => input.is_file() && same_file::is_same_file(input, &path).unwrap_or(false),
        };
        if path.is_file() && inputs.iter().any(is_this) {
            bail!(
                "{} is an input of this command\n  help: give the output another name",
                path.display()
            );
        }
        let output = Self { path };
        if output.path.is_dir() {
            bail!("cannot write {}: it is a folder", output.path.display());
        } else if !output.folder().is_dir() {
            bail!(
                "cannot write {}: there is no folder {}",
                output.path.display(),
                output.folder().display()
            );
        } else if output.path.is_file() && holds_key(&output.path) {
            bail!(
                "{} is a key, which is never overwritten\n  help: give the output another name",
                output.path.display()
            );
        }
        Ok(output)
    }

    /// Whether writing to `other` would write here too.
    pub fn is(&self, other: &Path) -> bool {
        let place = |output: &Self| {
            (fs::canonicalize(output.folder()).ok(), output.path.file_name().map(ToOwned::to_owned))
        };
        Self::new(other, &[]).is_ok_and(|other| place(&other) == place(self))
    }

    fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// Lets `write` fill a new file, which replaces the old one only if it succeeds.
    pub fn write_with<T>(&self, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        let unwritable = || format!("cannot write {}", self.path.display());
        let existing = fs::metadata(&self.path).ok();
        if is_standard_stream(&self.path) {
            return write(&mut std::io::stdout().lock());
        } else if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            // A device or a pipe cannot be replaced.
            return write(&mut File::create(&self.path).with_context(unwritable)?);
        }
        let create = |path: &Path| {
            let mut unfinished = interrupt::unfinished();
            let file = File::options().write(true).create_new(true).open(path);
            file.inspect(|_| unfinished.push(path.to_owned()))
        };
        let mut file = tempfile::Builder::new()
            .prefix(".scorelet-")
            .make_in(self.folder(), create)
            .with_context(unwritable)?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions()).with_context(unwritable)?;
        }
        let mut buffered = BufWriter::new(&mut file);
        let result = write(&mut buffered)?;
        buffered.flush().with_context(unwritable)?;
        drop(buffered);
        file.as_file().sync_data().with_context(unwritable)?;
        let mut unfinished = interrupt::unfinished();
        unfinished.retain(|path| path != file.path());
        file.persist(&self.path).map_err(|failure| failure.error).with_context(unwritable)?;
        Ok(result)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.write_with(|output| {
            output.write_all(bytes).with_context(|| format!("cannot write {}", self.path.display()))
        })
    }
}

fn holds_key(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.len() < 256)
        && (read_key::<PrivateKey>(path).is_ok() || read_key::<PublicKey>(path).is_ok())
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
