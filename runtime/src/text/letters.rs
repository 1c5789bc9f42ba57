//! What each character is to a word. The format fixes this table, so `core`'s, which changes with
//! the compiler, is not used.

/// A character's part in the words around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// It ends a word.
    Break,
    /// It is skipped, as an accent or a soft hyphen is.
    Silent,
    /// It joins a word as this character, in lower case and without its accent.
    Letter(u32),
    /// It is a word by itself, in a script that has no spaces.
    Word,
}

/// The plain letter of each character from U+00C0, or `_` if it has none.
const LATIN: &[u8; 368] =
    b"aaaaaa_ceeeeiiii_nooooo_ouuuuy__aaaaaa_ceeeeiiii_nooooo_ouuuuy_yaaaaaaccccccccdd\
    ddeeeeeeeeeegggggggghhhhiiiiiiiiii__jjkk_llllllllllnnnnnn___oooooo__rrrrrrssssss\
    ssttttttuuuuuuuuuuuuwwyyyzzzzzzs________________________________oo_____________u\
    u____________________________aaiioouuuuuuuuuu_aaaa____ggkkoooo__j___gg__nnaa__oo\
    aaaaeeeeiiiioooorrrruuuusstt__hh______aaeeoooooo";
/// The same from U+1E00.
const MORE_LATIN: &[u8; 256] =
    b"aabbbbbbccddddddddddeeeeeeeeeeffgghhhhhhhhhhiiiikkkkkkllllllllmmmmmmnnnnnnnnoooo\
    oooopppprrrrrrrrssssssssssttttttttuuuuuuuuuuvvvvwwwwwwwwwwxxxxyyzzzzzzhtwy_s____\
    aaaaaaaaaaaaaaaaaaaaaaaaeeeeeeeeeeeeeeeeiiiioooooooooooooooooooooooouuuuuuuuuuuu\
    uuyyyyyyyy______";
/// Two places for the accents of each letter in [`LATIN`]. `0` is U+0300, `1` is U+0301 and so on, and
/// a point is none. A letter that Unicode does not take apart, such as `đ`, has a stroke.
const LATIN_ACCENTS: &[u8; 736] =
    b"0.1.2.3.8.:...W.0.1.2.8.0.1.2.8...3.0.1.2.3.8...e.0.1.2.8.1.....0.1.2.3.8.:...W.\
      0.1.2.8.0.1.2.8...3.0.1.2.3.8...e.0.1.2.8.1...8.4.4.6.6.X.X.1.1.2.2.7.7.<.<.<.<.\
      e.e.4.4.6.6.7.7.X.X.<.<.2.2.6.6.7.7.W.W.2.2.e.e.3.3.4.4.6.6.X.X.7.e.....2.2.W.W.\
      ..1.1.W.W.<.<.e.e.e.e.1.1.W.W.<.<.......4.4.6.6.;.;.....1.1.W.W.<.<.1.1.2.2.W.W.\
      <.<.W.W.<.<.e.e.3.3.4.4.6.6.:.:.;.;.X.X.2.2.2.2.8.1.1.7.7.<.<...................\
      ................................................K.K...........................K.\
      K.........................................................<.<.<.<.<.<.<.<.848481\
      818<8<8080..84847474........<.<.<.<.X.X.X4X4....<.......1.1.....0.0.:1:1....1.1.\
      ?.?.A.A.?.?.A.A.?.?.A.A.?.?.A.A.?.?.A.A.?.?.A.A.V.V.V.V.....<.<.............7.7.\
      W.W.848434347.7.";
/// The same for [`MORE_LATIN`].
const MORE_LATIN_ACCENTS: &[u8; 512] =
    b"U.U.7.7.S.S.a.a.W1W17.7.S.S.a.a.W.W.].].40404141].].`.`.W6W67.7.4.4.7.7.S.S.8.8.\
      W.W.^.^.`.`.81811.1.S.S.a.a.S.S.S4S4a.a.].].1.1.7.7.S.S.7.7.S.S.a.a.].].31313838\
      404041411.1.7.7.7.7.S.S.S4S4a.a.7.7.S.S.1717<7<7S7S77.7.S.S.a.a.].].T.T.`.`.].].\
      313148483.3.S.S.0.0.1.1.8.8.7.7.S.S.7.7.8.8.7.7.2.2.S.S.a.a.a.8.:.:...7.........\
      S.S.9.9.2121202029292323S2S26161606069696363S6S6S.S.9.9.3.3.2121202029292323S2S2\
      9.9.S.S.S.S.9.9.2121202029292323S2S2K1K1K0K0K9K9K3K3KSKSS.S.9.9.K1K1K0K0K9K9K3K3\
      KSKS0.0.S.S.9.9.3.3.............";
/// Accented Greek and Cyrillic letters, and those with a second form, each with its accents.
const PLAIN: [(char, char, &[u8; 2]); 24] = [
    ('Ά', 'α', b"1."),
    ('Έ', 'ε', b"1."),
    ('Ή', 'η', b"1."),
    ('Ί', 'ι', b"1."),
    ('Ό', 'ο', b"1."),
    ('Ύ', 'υ', b"1."),
    ('Ώ', 'ω', b"1."),
    ('ά', 'α', b"1."),
    ('έ', 'ε', b"1."),
    ('ή', 'η', b"1."),
    ('ί', 'ι', b"1."),
    ('ό', 'ο', b"1."),
    ('ύ', 'υ', b"1."),
    ('ώ', 'ω', b"1."),
    ('ϊ', 'ι', b"8."),
    ('ΐ', 'ι', b"81"),
    ('ϋ', 'υ', b"8."),
    ('ΰ', 'υ', b"81"),
    ('ς', 'σ', b".."),
    ('ё', 'е', b"8."),
    ('й', 'и', b"6."),
    ('ї', 'і', b"8."),
    ('ў', 'у', b"6."),
    ('ѓ', 'г', b"1."),
];

fn lower(code: u32) -> u32 {
    match code {
        0xC6 | 0xD0 | 0xDE | 0x391..=0x3AB | 0x410..=0x42F => code + 0x20,
        0x400..=0x40F => code + 0x50,
        0x531..=0x556 => code + 0x30,
        0x132 | 0x14A | 0x152 | 0x460..=0x481 | 0x48A..=0x4BF | 0x4D0..=0x52F => code | 1,
        0x18F => 0x259,
        0x1C90..=0x1CBF => code - 0xBC0,
        0x1E9E => 0xDF,
        _ => code,
    }
}

/// A letter in lower case with its accent kept, for the Latin, Greek, Cyrillic and Armenian scripts.
pub(crate) fn lower_case(code: u32) -> u32 {
    match code {
        0x41..=0x5A | 0xC0..=0xD6 | 0xD8..=0xDE => code + 0x20,
        0x178 => 0xFF,
        // In these blocks each capital comes just before its small letter.
        0x100..=0x12F | 0x14A..=0x177 | 0x1A0 | 0x218..=0x21B => code | 1,
        0x134..=0x137 | 0x1E00..=0x1E95 | 0x1EA0..=0x1EFF => code | 1,
        0x139..=0x148 | 0x179..=0x17E | 0x1AF => code + code % 2,
        0x386 => 0x3AC,
        0x388..=0x38A => code + 0x25,
        0x38C => 0x3CC,
        0x38E | 0x38F => code + 0x3F,
        _ => lower(code),
    }
}

pub(super) fn part(code: u32) -> Part {
    let latin = |table: &[u8], first: u32| {
        table
            .get((code - first) as usize)
            .filter(|&&letter| letter != b'_')
            .map_or(lower(code), |&letter| letter.into())
    };
    match code {
        0x30..=0x39 | 0x61..=0x7A => Part::Letter(code),
        0x41..=0x5A => Part::Letter(code + 0x20),
        // The full-width forms of those three.
        0xFF10..=0xFF19 | 0xFF41..=0xFF5A => Part::Letter(code - 0xFEE0),
        0xFF21..=0xFF3A => Part::Letter(code - 0xFEC0),
        // Soft hyphens, accents, Hebrew and Arabic vowel points, joiners and variation selectors.
        0xAD
        | 0x300..=0x36F
        | 0x591..=0x5BD
        | 0x640
        | 0x64B..=0x65F
        | 0x200C..=0x200F
        | 0x2060
        | 0xFE00..=0xFE0F
        | 0xFEFF => Part::Silent,
        // Controls, spaces, punctuation, symbols and emoji.
        ..=0xBF
        | 0xD7
        | 0xF7
        | 0x2B9..=0x2FF
        | 0x37E
        | 0x387
        | 0x55A..=0x55F
        | 0x589
        | 0x5BE
        | 0x600..=0x61F
        | 0x66A..=0x66D
        | 0x6D4
        | 0x964
        | 0x965
        | 0xF04..=0xF14
        | 0x1360..=0x1368
        | 0x2000..=0x2BFF
        | 0x2E00..=0x3004
        | 0x3008..=0x303F
        | 0x30FB
        | 0xD800..=0xF8FF
        | 0xFE10..=0xFE6F
        | 0xFF00..=0xFF65
        | 0xFFE0..=0xFFFF
        | 0x1F000..=0x1FFFF
        | 0x40000.. => Part::Break,
        0xC0..=0x22F => Part::Letter(latin(LATIN, 0xC0)),
        0x1E00..=0x1EFF => Part::Letter(latin(MORE_LATIN, 0x1E00)),
        0x370..=0x45F => Part::Letter(
            PLAIN
                .iter()
                .find(|pair| pair.0 as u32 == lower(code))
                .map_or(lower(code), |pair| pair.1 as u32),
        ),
        // Thai, Lao, Burmese, Khmer, kana and Han.
        0xE00..=0xEFF
        | 0x1000..=0x109F
        | 0x1780..=0x17FF
        | 0x3005..=0x30FF
        | 0x3400..=0x9FFF
        | 0xF900..=0xFAFF
        | 0xFF66..=0xFF9F
        | 0x20000.. => Part::Word,
        _ => Part::Letter(lower(code)),
    }
}

/// The accents that [`part`] takes off a character, each as its distance from U+0300.
pub(super) fn accents(code: u32) -> impl Iterator<Item = u8> {
    let pair = |table: &'static [u8], first: u32| table.as_chunks().0.get((code - first) as usize);
    let places = match code {
        0x300..=0x36F => Some([(code - 0x300) as u8 + b'0', b'.']),
        0xC0..=0x22F => pair(LATIN_ACCENTS, 0xC0).copied(),
        0x1E00..=0x1EFF => pair(MORE_LATIN_ACCENTS, 0x1E00).copied(),
        0x370..=0x45F => PLAIN.iter().find(|own| own.0 as u32 == lower(code)).map(|own| *own.2),
        _ => None,
    };
    places.into_iter().flatten().filter_map(|place| place.checked_sub(b'0'))
}
