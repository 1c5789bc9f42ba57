//! Classifying a document that arrives in chunks.

use crate::model::{bytes_of, scorelet_model};
use crate::pointers::{apart, put, slice, slice_apart, span};
use crate::status::*;
use core::ffi::{c_char, c_void};
use core::ops::Range;
use scorelet_runtime::text::Document;

/// A document being read. It needs its workspace, and the model's bytes, until it is finished.
#[repr(C)]
pub struct scorelet_document {
    /// Private.
    opaque: [u64; 40],
}

/// How much of a document the model knew.
#[repr(C)]
pub struct scorelet_known {
    /// How many different terms, stop words aside.
    pub terms: u32,
    /// The share of the words, stop words included.
    pub share: f32,
    /// 1 if that is too little for any class. The probabilities then mean little.
    pub is_other: u32,
}

/// What a `scorelet_document` holds.
#[repr(C)]
struct Begun {
    mark: usize,
    workspace: Range<usize>,
    model_bytes: Range<usize>,
    document: Document<'static, 'static>,
}

const MARK: usize = 0x5C0E_D0C5;
const _: () = assert!(
    size_of::<Begun>() <= size_of::<scorelet_document>()
        && align_of::<Begun>() <= align_of::<scorelet_document>()
);

unsafe fn begun<'a>(document: *mut scorelet_document) -> Result<&'a mut Begun> {
    span(document, 1)?;
    // SAFETY: the struct starts with an integer, and holds a `Begun` if that is the mark.
    unsafe {
        if document.cast::<usize>().read() == MARK {
            Ok(&mut *document.cast())
        } else {
            Err(SCORELET_NOT_OPEN)
        }
    }
}

/// Starts a document, for a model whose `field_count` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_begin_document(
    model: *const scorelet_model,
    workspace: *mut c_void,
    workspace_len: usize,
    document: *mut scorelet_document,
) -> scorelet_status {
    // SAFETY: the header's contract, the two do not overlap, and a `Begun` fits.
    unsafe {
        put(document.cast(), || {
            let workspace = workspace.cast::<u8>();
            let written = [span(workspace, workspace_len)?, span(document, 1)?];
            let model = scorelet_model::get(model, &written)?;
            let document = model
                .document(slice_apart(workspace, workspace_len, &[span(document, 1)?])?)
                .map_err(of_scoring)?;
            let workspace = span(workspace, model.workspace_bytes())?;
            Ok(Begun { mark: MARK, workspace, model_bytes: bytes_of(model), document })
        })
    }
}

unsafe fn feed(
    document: *mut scorelet_document,
    text: *const c_char,
    text_len: usize,
    feed: fn(&mut Document<'static, 'static>, &[u8]),
) -> scorelet_status {
    // SAFETY: the header's contract, and the text overlaps nothing that is written.
    status(|| unsafe {
        let read = span(text, text_len)?;
        let own = span(document, 1)?;
        let begun = apart(&read, &own).and_then(|()| begun(document))?;
        apart(&read, &begun.workspace)?;
        slice(text.cast(), text_len).map(|text| feed(&mut begun.document, text))
    })
}

/// Reads more of the text, as plain UTF-8. A chunk may end inside a word or a character, and bytes
/// that are not UTF-8 count as spaces.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_feed_text(
    document: *mut scorelet_document,
    text: *const c_char,
    text_len: usize,
) -> scorelet_status {
    // SAFETY: the header's contract.
    unsafe { feed(document, text, text_len, Document::feed) }
}

/// The same for the title, which may come before or after the text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_feed_title(
    document: *mut scorelet_document,
    text: *const c_char,
    text_len: usize,
) -> scorelet_status {
    // SAFETY: the header's contract.
    unsafe { feed(document, text, text_len, Document::feed_title) }
}

/// Ends the document, and writes `class_count` probabilities and how much of it was known.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_finish_document(
    document: *mut scorelet_document,
    probabilities: *mut f32,
    probabilities_len: usize,
    known: *mut scorelet_known,
) -> scorelet_status {
    // SAFETY: the header's contract. Clearing the mark makes this the document's only owner.
    unsafe {
        put(known, || {
            let begun = begun(document)?;
            apart(&span(known, 1)?, &begun.model_bytes)?;
            let probabilities = slice_apart(
                probabilities,
                probabilities_len,
                &[span(document, 1)?, begun.workspace.clone(), begun.model_bytes.clone()],
            )?;
            begun.mark = 0;
            let known =
                (&raw const begun.document).read().finish(probabilities).map_err(of_scoring)?;
            Ok(scorelet_known {
                terms: known.terms,
                share: known.share,
                is_other: known.is_other.into(),
            })
        })
    }
}
