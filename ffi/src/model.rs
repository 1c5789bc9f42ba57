//! Opening a model into memory that the caller owns.

use crate::pointers::{apart, put, slice, span};
use crate::status::*;
use core::ops::Range;
use scorelet_runtime::Model;

/// An opened model. It points into the model's bytes and owns nothing, so it can be copied, shared
/// between threads and dropped at any time.
#[repr(C)]
pub struct scorelet_model {
    /// Private.
    opaque: [usize; 24],
}

/// What a `scorelet_model` holds.
#[repr(C)]
struct Opened {
    mark: usize,
    model: Model<'static>,
}

const MARK: usize = 0x5C0E_1E75;
const _: () = assert!(
    size_of::<Opened>() <= size_of::<scorelet_model>()
        && align_of::<Opened>() <= align_of::<scorelet_model>()
);

impl scorelet_model {
    /// The model for a call that writes to the addresses `written`, which may hold neither this
    /// struct nor the model's bytes.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) unsafe fn get<'a>(
        model: *const Self,
        written: &[Range<usize>],
    ) -> Result<&'a Model<'static>> {
        let own = span(model, 1)?;
        // SAFETY: the struct starts with an integer, and holds an `Opened` if that is the mark.
        let model = unsafe {
            if model.cast::<usize>().read() != MARK {
                return Err(SCORELET_NOT_OPEN);
            }
            &(*model.cast::<Opened>()).model
        };
        for range in written {
            apart(range, &own).and(apart(range, &bytes_of(model)))?;
        }
        Ok(model)
    }

    /// Stores what `result` makes of the model.
    #[inline(always)]
    pub(crate) unsafe fn put<T>(
        model: *const Self,
        output: *mut T,
        result: impl FnOnce(&Model<'static>) -> Result<T>,
    ) -> scorelet_status {
        // SAFETY: the caller's promise is passed on.
        unsafe { put(output, || result(Self::get(model, &[span(output, 1)?])?)) }
    }
}

/// The addresses of a model's bytes.
#[inline(always)]
pub(crate) fn bytes_of(model: &Model) -> Range<usize> {
    let bytes = model.body().as_ptr_range();
    bytes.start.addr()..bytes.end.addr()
}

/// Checks all of a model file and opens it. A signature is allowed but not verified.
///
/// The bytes must stay in place and unchanged while the model is in use. On failure `model` is left
/// as it was, so an older model in it stays open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_open(
    model: *mut scorelet_model,
    bytes: *const u8,
    bytes_len: usize,
) -> scorelet_status {
    // SAFETY: the header's contract, and an `Opened` fits.
    unsafe {
        put(model.cast(), || {
            apart(&span(model, 1)?, &span(bytes, bytes_len)?)?;
            Ok(Opened {
                mark: MARK,
                model: Model::open(slice(bytes, bytes_len)?).map_err(of_opening)?,
            })
        })
    }
}

/// Like `scorelet_open`, for a model signed by a trusted key with a serial number of `min_serial`
/// or more, which it stores in `serial`. `keys` holds one or more public keys of 32 bytes each.
///
/// It needs a library built with the `signatures` feature.
#[cfg(feature = "signatures")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_open_signed(
    model: *mut scorelet_model,
    bytes: *const u8,
    bytes_len: usize,
    keys: *const u8,
    keys_len: usize,
    min_serial: u32,
    serial: *mut u32,
) -> scorelet_status {
    // SAFETY: the header's contract, and an `Opened` fits.
    unsafe {
        put(model.cast(), || {
            let read = span(bytes, bytes_len)?;
            apart(&span(model, 1)?, &read).and(apart(&span(serial, 1)?, &read))?;
            let (keys @ [_, ..], []) = slice(keys, keys_len)?.as_chunks() else {
                return Err(SCORELET_BAD_LENGTH);
            };
            let (model, number) = Model::open_signed(slice(bytes, bytes_len)?, keys, min_serial)
                .map_err(of_opening)?;
            serial.write(number);
            Ok(Opened { mark: MARK, model })
        })
    }
}
