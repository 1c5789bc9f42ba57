//! Opens a model only if a trusted key signed it.

use crate::{Model, OpenError};
use ed25519_compact::{PublicKey, Signature};
use scorelet_formats::envelope;

impl<'a> Model<'a> {
    /// Like [`open`](Self::open), for a model signed by one of the Ed25519 public keys in
    /// `trusted`, with a serial number of `lowest_serial` or more. Returns that number too.
    ///
    /// Nothing past the envelope is read until the signature holds.
    ///
    /// # Errors
    /// [`OpenError::Unsigned`], [`OpenError::WrongSignature`], [`OpenError::Outdated`], or the
    /// errors of [`open`](Self::open).
    pub fn open_signed(
        file: &'a [u8],
        trusted: &[[u8; 32]],
        lowest_serial: u32,
    ) -> Result<(Self, u32), OpenError> {
        let contents = envelope::open(file)?;
        let signed = contents.signature.ok_or(OpenError::Unsigned)?;
        let signature = Signature::new(*signed.bytes);
        if !trusted
            .iter()
            .any(|key| PublicKey::new(*key).verify(signed.message, &signature).is_ok())
        {
            return Err(OpenError::WrongSignature);
        }
        if signed.serial < lowest_serial {
            return Err(OpenError::Outdated(signed.serial));
        }
        Ok((Self::open_body(contents.body)?, signed.serial))
    }
}
