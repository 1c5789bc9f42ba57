//! The files below a folder.

use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// A document that has yet to be read.
pub(super) struct File {
    /// Its path or URL.
    pub path: PathBuf,
    /// The subfolder that it lies under, which may be empty.
    pub subfolder: String,
    /// Why it could not be listed.
    pub failure: Option<String>,
}

fn is_shown(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_hidden =
        name.starts_with('.') || ["Thumbs.db", "desktop.ini", "__MACOSX"].contains(&&*name);
    entry.depth() == 0 || !is_hidden
}

/// The files below a folder, in the order of their names and without hidden ones. Any other path
/// gives itself.
pub(super) fn walk(root: &Path) -> Vec<File> {
    let file = |path: &Path, failure| {
        let inside = path.strip_prefix(root).ok().and_then(Path::parent);
        let subfolder = inside.and_then(|inside| inside.iter().next()).unwrap_or_default();
        File { path: path.into(), subfolder: subfolder.to_string_lossy().into(), failure }
    };
    if !root.is_dir() {
        return vec![file(root, None)];
    }
    let found = |entry: Result<DirEntry, walkdir::Error>| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| file(entry.path(), None)),
        Err(error) => {
            let cause = error.io_error().map(ToString::to_string);
            let cause = cause.unwrap_or("it links back to its own folder".into());
            Some(file(error.path().unwrap_or(root), Some(cause)))
        }
    };
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name();
    entries.into_iter().filter_entry(is_shown).filter_map(found).collect()
}
