//! Turns C's pointers and lengths into slices, refusing all that can be seen to be wrong.
//!
//! Each function requires that a pointer which passes is valid for its length during the call.

use crate::status::*;
use core::ffi::c_char;
use core::ops::Range;

/// The addresses of `len` elements.
#[inline(always)]
pub(crate) fn span<T>(pointer: *const T, len: usize) -> Result<Range<usize>> {
    if pointer.is_null() || !pointer.is_aligned() {
        return Err(SCORELET_BAD_POINTER);
    }
    let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| bytes <= isize::MAX as usize);
    Ok(pointer.addr()
        ..bytes.and_then(|bytes| pointer.addr().checked_add(bytes)).ok_or(SCORELET_BAD_LENGTH)?)
}

#[inline(always)]
pub(crate) fn apart(first: &Range<usize>, second: &Range<usize>) -> Result<()> {
    if first.end.min(second.end) <= first.start.max(second.start) {
        Ok(())
    } else {
        Err(SCORELET_BAD_POINTER)
    }
}

#[inline(always)]
pub(crate) unsafe fn slice<'a, T>(pointer: *const T, len: usize) -> Result<&'a [T]> {
    // SAFETY: the pointer is aligned and not NULL, and the caller vouches for the rest.
    span(pointer, len).map(|_| unsafe { core::slice::from_raw_parts(pointer, len) })
}

#[inline(always)]
pub(crate) unsafe fn slice_mut<'a, T>(pointer: *mut T, len: usize) -> Result<&'a mut [T]> {
    // SAFETY: as in `slice`.
    span(pointer, len).map(|_| unsafe { core::slice::from_raw_parts_mut(pointer, len) })
}

/// A buffer to write, unless it overlaps one of `others`.
#[inline(always)]
pub(crate) unsafe fn slice_apart<'a, T>(
    pointer: *mut T,
    len: usize,
    others: &[Range<usize>],
) -> Result<&'a mut [T]> {
    let own = span(pointer, len)?;
    others.iter().try_for_each(|other| apart(&own, other))?;
    // SAFETY: the caller's promise is passed on.
    unsafe { slice_mut(pointer, len) }
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, len: usize) -> Result<&'a str> {
    // SAFETY: the caller's promise is passed on.
    str::from_utf8(unsafe { slice(pointer.cast(), len) }?).map_err(|_| SCORELET_NOT_UTF8)
}

/// Stores a call's result, or passes its failure on. A bad `output` is reported first.
#[inline(always)]
pub(crate) unsafe fn put<T>(output: *mut T, result: impl FnOnce() -> Result<T>) -> scorelet_status {
    // SAFETY: as in `slice`.
    status(|| span(output, 1).and_then(|_| result()).map(|value| unsafe { output.write(value) }))
}
