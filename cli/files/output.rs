//! Writes files whole or not at all, and never over something that should be kept.

use super::{interrupt, is_standard_stream, read_key};
use anyhow::{Context, Result, bail};
use scorelet_trainer::{PrivateKey, PublicKey};
use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const MODEL_START: &[u8] = b"\x89SLM";

/// What an output holds, which settles what it may replace.
#[derive(Clone, Copy)]
pub enum Contents<'a> {
    Model,
    Report,
    /// A C header or an ONNX graph.
    Export,
    Predictions,
    /// A table that starts with these bytes.
    Table(&'a [u8]),
}

impl Contents<'_> {
    /// Whether an existing file is an earlier output of this kind, by its name or by how it starts.
    fn may_replace(self, path: &Path) -> bool {
        let mut start = Vec::new();
        let _ = File::open(path).and_then(|file| file.take(1_024).read_to_end(&mut start));
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_named = |extensions: &[&str]| extensions.iter().any(|own| extension == *own);
        let has_word = |word: &str| String::from_utf8_lossy(&start).to_lowercase().contains(word);
        match self {
            _ if start.is_empty() => true,
            _ if start.starts_with(MODEL_START) => matches!(self, Self::Model),
            Self::Model => is_named(&["slm"]),
            Self::Report => is_named(&["html", "htm"]) || has_word("<!doctype html"),
            Self::Export => is_named(&["h", "hpp", "onnx"]) || has_word("scorelet"),
            Self::Predictions => true,
            Self::Table(table) => table.starts_with(&start),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Model => "a model",
            Self::Report => "a report",
            Self::Export => "an export",
            Self::Predictions => "a table of predictions",
            Self::Table(_) => "this table",
        }
    }
}

/// A place to write, known to be none of the command's inputs.
pub struct Output {
    path: PathBuf,
}

impl Output {
    /// Checks what can be known before the work is done.
    pub fn new(path: &Path, contents: Contents, inputs: &[&Path]) -> Result<Self> {
        // Following links writes to what they point at, and sees through them to an input.
        let path = if is_standard_stream(path) || is_descriptor(path) {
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
        if !is_standard_stream(&output.path) {
            output.check_place(contents)?;
        }
        Ok(output)
    }

    fn check_place(&self, contents: Contents) -> Result<()> {
        const RENAME: &str = "help: give the output another name";
        let name = self.path.display();
        match fs::metadata(&self.path) {
            Ok(existing) if existing.is_dir() => bail!("cannot write {name}: it is a folder"),
            // A device or a pipe takes anything.
            Ok(existing) if !existing.is_file() || is_descriptor(&self.path) => return Ok(()),
            Ok(_) if holds_key(&self.path) => {
                bail!("{name} is a key, which is never overwritten\n  {RENAME}")
            }
            Ok(existing) if existing.permissions().readonly() => {
                bail!("cannot write {name}: it is read-only\n  {RENAME}")
            }
            Ok(_) if !contents.may_replace(&self.path) => {
                bail!(
                    "{name} exists, and is not {}\n  {RENAME}, or remove that file",
                    contents.name()
                )
            }
            _ if !self.folder().is_dir() => {
                bail!("cannot write {name}: there is no folder {}", self.folder().display())
            }
            _ => {}
        }
        self.temporary_file().map(drop)
    }

    /// Whether writing to `other` would write here too.
    pub fn is(&self, other: &Self) -> bool {
        let place = |output: &Self| {
            (fs::canonicalize(output.folder()).ok(), output.path.file_name().map(ToOwned::to_owned))
        };
        place(other) == place(self)
    }

    fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// A new file beside the output, which is removed when it is dropped or the program is ended.
    fn temporary_file(&self) -> Result<NamedTempFile> {
        let create = |path: &Path| {
            let mut unfinished = interrupt::unfinished();
            let file = File::options().write(true).create_new(true).open(path);
            file.inspect(|_| unfinished.push(path.to_owned()))
        };
        let file = tempfile::Builder::new().prefix(".scorelet-").make_in(self.folder(), create);
        file.with_context(|| unwritable(&self.path))
    }

    /// Lets `write` fill a new file, which replaces the old one only once it is committed.
    fn stage_with<T>(
        &self,
        write: impl FnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<(Staged, T)> {
        let unwritable = || unwritable(&self.path);
        let staged = |file| Staged { file, path: self.path.clone() };
        let existing = fs::metadata(&self.path).ok();
        if is_standard_stream(&self.path) {
            return Ok((staged(None), write(&mut std::io::stdout().lock())?));
        } else if is_descriptor(&self.path) || existing.as_ref().is_some_and(|own| !own.is_file()) {
            // A device or a pipe cannot be replaced.
            let device = File::options().append(true).open(&self.path);
            let mut device = device.with_context(unwritable)?;
            return Ok((staged(None), write(&mut device)?));
        }
        let mut file = self.temporary_file()?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions()).with_context(unwritable)?;
        }
        let mut buffered = BufWriter::new(&mut file);
        let result = write(&mut buffered)?;
        buffered.flush().with_context(unwritable)?;
        drop(buffered);
        file.as_file().sync_data().with_context(unwritable)?;
        Ok((staged(Some(file)), result))
    }

    pub fn stage(&self, bytes: &[u8]) -> Result<Staged> {
        let write = |output: &mut dyn Write| {
            output.write_all(bytes).with_context(|| unwritable(&self.path))
        };
        Ok(self.stage_with(write)?.0)
    }

    /// Lets `write` fill a new file, which replaces the old one only if it succeeds.
    pub fn write_with<T>(&self, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        let (staged, result) = self.stage_with(write)?;
        Staged::commit([staged]).map(|()| result)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        Staged::commit([self.stage(bytes)?])
    }
}

/// Whether a path names a file that the shell has opened, perhaps to add to it.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|own| path.starts_with(own))
}

fn holds_key(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.len() < 256)
        && (read_key::<PrivateKey>(path).is_ok() || read_key::<PublicKey>(path).is_ok())
}

/// An output that has been written in full, and has yet to take its place.
#[must_use = "the file is removed unless it is committed"]
pub struct Staged {
    /// `None` for a stream or a device, which has been written to directly.
    file: Option<NamedTempFile>,
    path: PathBuf,
}

impl Staged {
    /// Puts the outputs in their places. All have been written, so a full disk replaces none of them.
    pub fn commit(outputs: impl IntoIterator<Item = Self>) -> Result<()> {
        // While this is held, no signal ends the program between one output and the next.
        let mut unfinished = interrupt::unfinished();
        for Self { file, path } in outputs {
            let Some(file) = file else { continue };
            unfinished.retain(|path| path != file.path());
            file.persist(&path)
                .map_err(|failure| failure.error)
                .with_context(|| unwritable(&path))?;
        }
        Ok(())
    }
}

fn unwritable(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
