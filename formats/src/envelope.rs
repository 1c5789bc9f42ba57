//! The first 16 bytes, which say whether the rest can be trusted, and the signature at the end.
//!
//! The envelope keeps this layout in every format version, so damage is never taken for age.

use crate::OpenError;
use crate::checksum::crc32;
use bytemuck::{Pod, Zeroable};

/// The high first byte catches transfers that keep only seven bits.
pub const MAGIC: [u8; 4] = *b"\x89SLM";
/// The length of the envelope.
pub const BYTES: usize = size_of::<Envelope>();
/// The length of an Ed25519 signature.
pub const SIGNATURE_BYTES: usize = 64;
/// What signing adds to a file: a serial number and a signature.
pub const TRAILER_BYTES: usize = size_of::<u32>() + SIGNATURE_BYTES;

/// The checksum and the signature both cover the file from the version onwards.
const COVERED_FROM: usize = 8;
const SIGNED: u16 = 1;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Envelope {
    magic: [u8; 4],
    checksum: u32,
    version: u16,
    flags: u16,
    length: u32,
}

/// A format version that this build reads. Each has its own rules for matching text, deciding and
/// giving reasons, so a file keeps its results under any later build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// That of the first release.
    One = 1,
    /// That of new models.
    #[default]
    Two = 2,
}

impl Version {
    /// The version of a file that has been opened, or is being written.
    #[inline(always)]
    pub fn of(file: &[u8]) -> Self {
        if file.get(COVERED_FROM) == Some(&(Self::One as u8)) { Self::One } else { Self::Two }
    }

    /// Puts the version in the envelope of a file that is being written.
    ///
    /// # Panics
    /// If `file` is shorter than an envelope.
    pub fn write(self, file: &mut [u8]) {
        file[COVERED_FROM..][..2].copy_from_slice(&(self as u16).to_le_bytes());
    }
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
    if file.len() > envelope.length as usize || crc32(&file[COVERED_FROM..]) != envelope.checksum {
        return Err(OpenError::Damaged);
    }
    if !(Version::One as u16..=Version::Two as u16).contains(&envelope.version) {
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

/// Fills in the envelope at the start of `file`, around its version. With `signed`, the file ends in
/// a trailer.
///
/// # Panics
/// If `file` is shorter than an envelope or longer than 4 GiB.
pub fn seal(file: &mut [u8], signed: bool) {
    let length = u32::try_from(file.len()).expect("a model file is under 4 GiB");
    let flags = if signed { SIGNED } else { 0 };
    let version = Version::of(file) as u16;
    let envelope = Envelope { magic: MAGIC, checksum: 0, version, flags, length };
    file[..BYTES].copy_from_slice(bytemuck::bytes_of(&envelope));
    let checksum = crc32(&file[COVERED_FROM..]);
    file[MAGIC.len()..COVERED_FROM].copy_from_slice(&checksum.to_le_bytes());
}
