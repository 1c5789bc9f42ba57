//! Any sequence of C calls, with buffers of any length that may be NULL, misaligned or overlapping,
//! keeps inside those buffers.
#![no_main]
#![allow(dead_code, non_camel_case_types, clippy::missing_safety_doc)]

#[path = "../../ffi/src"]
mod ffi {
    pub mod decide;
    pub mod describe;
    pub mod document;
    pub mod model;
    pub mod pointers;
    pub mod row;
    pub mod score;
    pub mod status;
}

use ffi::{
    decide::*, describe::*, document::*, model, model::*, pointers, row::*, score::*, status,
};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use std::mem::MaybeUninit;

const FILES: [&[u8]; 3] = [
    include_bytes!("../../fixtures/models/boost.slm"),
    include_bytes!("../../fixtures/models/loans-mlp.slm"),
    include_bytes!("../../fixtures/models/letters-mlp.slm"),
];
const BUFFER_BYTES: usize = 8_192;

/// Hands out the ends of a few allocations, so that a step past one is seen.
struct Buffers([*mut [u8]; 4], [usize; 6]);

impl Buffers {
    fn any<T>(&self, input: &mut Unstructured) -> Result<(*mut T, usize)> {
        let buffer = *input.choose(&self.0)?;
let way = input.arbitrary::<u8>()?;
        let len = if way < 200 { *input.choose(&self.1)? } else { input.int_in_range(0..=99)? };
        let len = len.min(BUFFER_BYTES / size_of::<T>() - 1);
        let start = buffer
            .cast::<u8>()
            .wrapping_add(BUFFER_BYTES - len * size_of::<T>() - usize::from(way == 254));
        Ok((if way == 255 { std::ptr::null_mut() } else { start.cast() }, len))
    }
}

unsafe fn calls(input: &mut Unstructured, buffers: [*mut [u8]; 4], own: &mut [u8]) -> Result<()> {
    let mut model = MaybeUninit::<scorelet_model>::zeroed();
let mut document = MaybeUninit::<scorelet_document>::zeroed();
    let model = model.as_mut_ptr();
let document = document.as_mut_ptr();
let mut result = [0u64; 16];
    let mut buffers = Buffers(buffers, [0; 6]);
let out = result.as_mut_ptr();
    while !input.is_empty() {
        let (a, a_len) = buffers.any::<f32>(input)?;
let (b, b_len) = buffers.any::<f32>(input)?;
let (c, c_len) = buffers.any::<f32>(input)?;
        let (bytes, bytes_len) = buffers.any::<u8>(input)?;
let index = usize::from(input.arbitrary::<u8>()?) % 40;
        let length = input.int_in_range(0..=24)?;
        let text = input.bytes(length)?;
        let text_len = text.len();
        let text = text.as_ptr().cast();
        let work = bytes.cast();
        unsafe {
            let _ = match input.int_in_range(0..=21)? {
                0 => {
                    let file = FILES[index % FILES.len()];
                    scorelet_open(model, file.as_ptr(), file.len());
                    scorelet_get_info(model, out.cast());
                    let info = &*out.cast::<scorelet_info>();
                    buffers.1 = [
                        info.field_count,
                        info.class_count,
                        info.workspace_bytes,
                        info.drift_bytes,
                        info.field_count + 1,
                        2 * info.field_count,
                    ];
                    0
                }
                1 => scorelet_open_signed(model, bytes, bytes_len, a.cast(), a_len, 0, out.cast()),
                2 => scorelet_get_field(model, index, out.cast()),
                3 => scorelet_find_field(model, text, text_len, out.cast()),
                4 => scorelet_get_category(model, index, text_len, out.cast()),
                5 => scorelet_get_class(model, index, out.cast()),
                6 => scorelet_set_number(model, a, a_len, index, input.arbitrary()?),
                7 => scorelet_set_category(model, a, a_len, index, text, text_len),
                8 => scorelet_set_text(model, a, a_len, index, text, text_len),
                9 => scorelet_get_notes(model, a, a_len, bytes, bytes_len),
                10 => scorelet_score(model, a, a_len, work, bytes_len, b, b_len),
                11 => scorelet_score_batch(model, a, a_len, index, work, bytes_len, b, b_len),
                12 => scorelet_most_likely(a, a_len, out.cast()),
                13 => scorelet_self_test(model, a, a_len, work, bytes_len),
                14 => scorelet_assess(model, a, a_len, b, b_len, out.cast()),
                15 => scorelet_explain(
                    model,
                    a,
                    a_len,
                    b,
                    b_len,
                    work,
                    bytes_len,
                    c,
                    c_len,
                    out.cast(),
                ),
                16 => buffers
                    .any(input)
                    .map(|(fields, len)| scorelet_top_reasons(a, a_len, fields, len, out.cast()))?,
                17 => {
                    scorelet_count_drift(model, a, a_len, b, b_len, work, bytes_len)
                        + scorelet_get_psi(model, work, bytes_len, c, c_len)
                }
                // A document keeps its workspace, so that one is handed to no other call.
                18 => scorelet_begin_document(
                    model,
                    own[BUFFER_BYTES - bytes_len..].as_mut_ptr().cast(),
                    bytes_len,
                    document,
                ),
                19 => scorelet_feed_text(document, text, text_len),
                20 => scorelet_feed_title(document, bytes.cast(), bytes_len),
                _ => scorelet_finish_document(document, a, a_len, out.cast()),
            };
        }
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut buffers = [(); 5].map(|()| vec![0; BUFFER_BYTES]);
    let [own, others @ ..] = &mut buffers;
    // SAFETY: every pointer is NULL or valid for its length, as the header asks.
    let _ = unsafe {
        calls(
            &mut Unstructured::new(bytes),
            others.each_mut().map(|buffer| &raw mut buffer[..]),
            own,
        )
    };
});
