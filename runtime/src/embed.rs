//! Builds a model into a program.

use scorelet_formats::{Directory, envelope};

/// Bytes at an address that suits every kernel.
#[repr(C, align(64))]
pub struct Aligned<T: ?Sized>(pub T);

/// The workspace size that a file states, which opening later checks.
pub const fn stated_workspace_bytes(file: &[u8]) -> usize {
    let at = envelope::BYTES + core::mem::offset_of!(Directory, workspace_bytes);
    assert!(
        file.len() >= Directory::END && file[0] == envelope::MAGIC[0],
        "this is not a Scorelet model"
    );
    u32::from_le_bytes([file[at], file[at + 1], file[at + 2], file[at + 3]]) as usize
}

/// Declares a module that holds a model file, aligned, and the size of its workspace.
///
/// The path is relative to the source file, as with `include_bytes!`.
///
/// ```
/// scorelet_runtime::include_model!(mod loans = "../../fixtures/models/boost.slm");
///
/// let model = scorelet_runtime::Model::open(loans::BYTES)?;
/// let workspace = [0u8; loans::WORKSPACE_BYTES];
/// assert_eq!(workspace.len(), model.workspace_bytes());
/// # Ok::<(), scorelet_runtime::OpenError>(())
/// ```
#[macro_export]
macro_rules! include_model {
    ($visibility:vis mod $name:ident = $path:expr) => {
        /// A Scorelet model that is built in.
        $visibility mod $name {
            static ALIGNED: &$crate::Aligned<[u8]> = &$crate::Aligned(*include_bytes!($path));
            /// The model file.
            pub static BYTES: &[u8] = &ALIGNED.0;
            /// The smallest workspace that scores it.
            pub const WORKSPACE_BYTES: usize = $crate::stated_workspace_bytes(include_bytes!($path));
        }
    };
}
