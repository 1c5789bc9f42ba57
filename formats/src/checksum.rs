//! The CRC-32 of gzip.

/// Sixteen tables are fastest, and take 16 KiB.
#[cfg(not(target_os = "none"))]
pub(crate) fn crc32(bytes: &[u8]) -> u32 {
    static CRC: crc::Crc<u32, crc::Table<16>> =
        crc::Crc::<u32, crc::Table<16>>::new(&crc::CRC_32_ISO_HDLC);
    CRC.checksum(bytes)
}

#[cfg(target_os = "none")]
pub(crate) use by_nibbles as crc32;

/// For a microcontroller. The crate's smallest table takes 1 KiB of flash, and without one it is
/// several times as slow as this, whose table takes 64 bytes.
#[cfg(any(target_os = "none", test))]
pub(crate) fn by_nibbles(bytes: &[u8]) -> u32 {
    const POLYNOMIAL: u32 = crc::CRC_32_ISO_HDLC.poly.reverse_bits();
    const fn shift_out_bit(state: u32) -> u32 {
        (state >> 1) ^ ((state & 1) * POLYNOMIAL)
    }
    static TABLE: [u32; 16] = {
        let mut table = [0; 16];
        let mut nibble = 0;
        while nibble < table.len() {
            table[nibble] =
                shift_out_bit(shift_out_bit(shift_out_bit(shift_out_bit(nibble as u32))));
            nibble += 1;
        }
        table
    };
    let shift_out_nibble = |state: u32| (state >> 4) ^ TABLE[state as usize % 16];
    let add_byte =
        |state: u32, &byte: &u8| shift_out_nibble(shift_out_nibble(state ^ u32::from(byte)));
    !bytes.iter().fold(u32::MAX, add_byte)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_microcontroller_gets_the_same_checksum() {
        let every_byte: [u8; 256] = core::array::from_fn(|byte| byte as u8);
        assert_eq!(by_nibbles(&every_byte), crc32(&every_byte));
        assert_eq!(by_nibbles(b"123456789"), 0xCBF4_3926);
    }
}
