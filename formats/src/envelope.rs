//! The first 16 bytes, which say whether the rest can be trusted, and the signature at the end.
//!
//! The envelope keeps this layout in every format version, so damage is never taken for age.

use crate::OpenError;
use bytemuck::{Pod, Zeroable};

/// The high first byte catches transfers that keep only seven bits.
pub const MAGIC: [u8; 4] = *b"\x89SLM";
/// The format version that this build reads and writes.
pub const VERSION: u16 = 1;
/// The length of the envelope.
pub const BYTES: usize = size_of::<Envelope>();
/// The length of an Ed25519 signature.
pub const SIGNATURE_BYTES: usize = 64;
/// What signing adds to a file: a serial number and a signature.
pub const TRAILER_BYTES: usize = size_of::<u32>() + SIGNATURE_BYTES;

/// The checksum and the signature both cover the file from the version onwards.
const COVERED_FROM: usize = 8;
const SIGNED: u16 = 1;

// Sixteen tables are seven times as fast as one, but take 16 KiB of flash.
const TABLES: usize = if cfg!(target_pointer_width = "64") { 16 } else { 1 };
static CRC: crc::Crc<u32, crc::Table<TABLES>> =
    crc::Crc::<u32, crc::Table<TABLES>>::new(&crc::CRC_32_ISO_HDLC);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Envelope {
    magic: [u8; 4],
    checksum: u32,
    version: u16,
    flags: u16,
    length: u32,
}

/// A file whose envelope has been checked.
#[derive(Clone, Copy)]
pub struct Contents<'a> {
    /// The file without its serial number and signature.
    pub body: &'a [u8],
    /// The signature, if there is one. Nothing here verifies it.
    pub signature: Option<Signature<'a>>,
}

/// The parts of a signed file.
#[derive(Clone, Copy)]
pub struct Signature<'a> {
    /// The number that orders a fleet's models.
    pub serial: u32,
    /// The bytes that were signed, which include the serial number.
    pub message: &'a [u8],
    /// The Ed25519 signature of `message`.
    pub bytes: &'a [u8; SIGNATURE_BYTES],
}

/// Checks the magic, length, checksum and version of `file`.
pub fn open(file: &[u8]) -> Result<Contents<'_>, OpenError> {
    if file.iter().zip(&MAGIC).any(|(found, magic)| found != magic) {
        return Err(OpenError::NotAModel);
    }
    let envelope: Envelope =
        bytemuck::cast(*file.first_chunk::<BYTES>().ok_or(OpenError::Truncated)?);
    if file.len() < envelope.length as usize {
        return Err(OpenError::Truncated);
    }
    if file.len() > envelope.length as usize
        || CRC.checksum(&file[COVERED_FROM..]) != envelope.checksum
    {
        return Err(OpenError::Damaged);
    }
    if envelope.version != VERSION {
        return Err(OpenError::Version(envelope.version));
    }
    match envelope.flags {
        0 => Ok(Contents { body: file, signature: None }),
        SIGNED => split_signed(file).ok_or(OpenError::Malformed),
        _ => Err(OpenError::Malformed),
    }
}

fn split_signed(file: &[u8]) -> Option<Contents<'_>> {
    let (signed, bytes) = file.split_last_chunk()?;
    let (body, serial) = signed.split_last_chunk()?;
    let message = signed.get(COVERED_FROM..)?;
    Some(Contents {
        body,
        signature: Some(Signature { serial: u32::from_le_bytes(*serial), message, bytes }),
    })
}

/// Fills in the envelope at the start of `file`. With `signed`, the file ends in a trailer.
///
/// # Panics
/// If `file` is shorter than an envelope or longer than 4 GiB.
pub fn seal(file: &mut [u8], signed: bool) {
    let length = u32::try_from(file.len()).expect("a model file is under 4 GiB");
    let flags = if signed { SIGNED } else { 0 };
    let envelope = Envelope { magic: MAGIC, checksum: 0, version: VERSION, flags, length };
    file[..BYTES].copy_from_slice(bytemuck::bytes_of(&envelope));
    let checksum = CRC.checksum(&file[COVERED_FROM..]);
    file[MAGIC.len()..COVERED_FROM].copy_from_slice(&checksum.to_le_bytes());
}
