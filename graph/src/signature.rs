//! The serial number and the signature at the end of a model file.

use scorelet_formats::envelope::{self, SIGNATURE_BYTES};
use scorelet_runtime::Model;

/// The model's own file with this serial number and a signature, in place of any that it had. `sign`
/// is given the bytes to sign.
pub fn signed_file(
    model: &Model,
    serial: u32,
    sign: impl FnOnce(&[u8]) -> [u8; SIGNATURE_BYTES],
) -> Vec<u8> {
    let mut file = [model.body(), &serial.to_le_bytes(), &[0; SIGNATURE_BYTES]].concat();
    // The signature covers the envelope's length and flags, and the checksum then covers the signature.
    envelope::seal(&mut file, true);
    let blank = trailer(&file).expect("it was just sealed as signed");
    let signature = sign(blank.message);
    file.truncate(file.len() - SIGNATURE_BYTES);
    file.extend(signature);
    envelope::seal(&mut file, true);
    file
}

/// The serial number of a signed file. This does not verify the signature.
pub fn serial_number(file: &[u8]) -> Option<u32> {
    trailer(file).map(|trailer| trailer.serial)
}

fn trailer(file: &[u8]) -> Option<envelope::Signature<'_>> {
    envelope::open(file).ok()?.signature
}
