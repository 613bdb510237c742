//! The common case at speed: regular rows, and short decimals.
//!
//! Each function gives the answer of the general code, or declines. Neither branches on the data
//! for each byte (Langdale and Lemire, 2019, "Parsing gigabytes of JSON per second").

use super::cells::{self, Span};

const ONES: u64 = u64::MAX / 255;

/// The cells of a block whose `lines` each hold `width` of them, with no blank line, no comment,
/// no stray quote, and no line end inside quotes.
pub(super) fn split(bytes: &[u8], separator: u8, width: usize, lines: usize) -> Option<Vec<Span>> {
    let count = lines.checked_mul(width).filter(|&count| count <= bytes.len())?;
    let mut cells = vec![Span::default(); count + 64];
    let found = mle_core::vectorize!(|_| find_cells(bytes, separator, &mut cells));
    if found != Some(count) || bytes.last() != Some(&b'\n') {
        return None;
    }
    cells.truncate(count);
    for row in cells.chunks_exact_mut(width) {
        let last = &mut row[width - 1];
        if bytes[last.end as usize] != b'\n' {
            return None;
        }
        last.end -= u32::from(last.of(bytes).ends_with(b"\r"));
        if bytes[row[0].start as usize] == b'#'
            || row.iter().all(|cell| cells::is_empty(cell.of(bytes)))
        {
            return None;
        }
    }
    Some(cells)
}

/// Whether some line has an odd number of quotes.
pub(super) fn has_odd_quotes(bytes: &[u8]) -> bool {
    let (mut quotes, mut line_ends_inside) = (Quotes::default(), 0);
    let last = padded_end(bytes);
    mle_core::vectorize!(|_| {
        for chunk in bytes.as_chunks().0.iter().chain([&last]) {
            line_ends_inside |=
                quotes.advance(chunk) & mask(chunk, |byte| (byte == b'\n') | (byte == b'\r'));
        }
    });
    line_ends_inside != 0 || quotes.inside >> 63 != 0
}

/// The bytes past the last whole chunk, as a chunk.
fn padded_end(bytes: &[u8]) -> [u8; 64] {
    let (rest, mut padded) = (bytes.as_chunks::<64>().1, [0; 64]);
    padded[..rest.len()].copy_from_slice(rest);
    padded
}

/// Which bytes of the latest chunk are quotes, and which follow an odd number of them.
#[derive(Default)]
struct Quotes {
    marks: u64,
    inside: u64,
}

impl Quotes {
    #[inline(always)]
    fn advance(&mut self, chunk: &[u8; 64]) -> u64 {
        self.inside = ((self.inside as i64) >> 63) as u64;
        self.marks = 0;
        if chunk.iter().fold(false, |any, &byte| any | (byte == b'"')) {
            self.marks = mask(chunk, |byte| byte == b'"');
            self.inside ^=
                [1, 2, 4, 8, 16, 32].iter().fold(self.marks, |bits, shift| bits ^ bits << shift);
        }
        self.inside
    }
}

#[inline(always)]
fn find_cells(bytes: &[u8], separator: u8, cells: &mut [Span]) -> Option<usize> {
    let (mut count, mut start, mut quotes, mut may_open) = (0, 0, Quotes::default(), 1);
    let last = padded_end(bytes);
    for (index, chunk) in bytes.as_chunks().0.iter().chain([&last]).enumerate() {
        let inside = quotes.advance(chunk);
        let mut ends = mask(chunk, |byte| (byte == separator) | (byte == b'\n')) & !inside;
        // A quotation opens at the start of a cell, or as the second of a doubled quote.
        let openings = ends | quotes.marks;
        if quotes.marks & inside & !(openings << 1 | may_open) != 0 {
            return None;
        }
        may_open = openings >> 63;
        let (base, found) = (64 * index as u32, ends.count_ones() as usize);
        let out = cells.get_mut(count..count + 64)?;
        let next_start = if ends == 0 { start } else { base + 64 - ends.leading_zeros() };
        // Eight at a time, needed or not, so that the loop's length is easy to predict.
        for eight in out.as_chunks_mut::<8>().0 {
            for cell in eight {
                *cell = Span { start, end: base + ends.trailing_zeros() };
                (start, ends) = (cell.end + 1, ends & ends.wrapping_sub(1));
            }
            if ends == 0 {
                break;
            }
        }
        (count, start) = (count + found, next_start);
    }
    Some(count)
}

/// A bit for each byte that passes the test.
#[inline(always)]
fn mask(chunk: &[u8; 64], test: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0u8; 64];
    for (flag, &byte) in flags.iter_mut().zip(chunk) {
        *flag = u8::from(test(byte));
    }
    let mut bits = 0;
    for (index, &eight) in flags.as_chunks::<8>().0.iter().enumerate() {
        // The product gathers the low bit of each byte in its top byte.
        bits |= u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * index);
    }
    bits
}

/// A number such as `-12.5`, with up to 7 digits before its `mark` and up to 8 after it.
///
/// Its digits and the power of ten are both exact as floats, so their quotient is rounded correctly
/// (Clinger, 1990).
#[inline(always)]
pub(super) fn decimal(bytes: &[u8], cell: Span, mark: u8) -> Option<f64> {
    const POWERS: [u32; 9] =
        [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let window: &[u8; 32] = bytes.get(cell.start as usize..)?.first_chunk()?;
    let is_negative = window[0] == b'-';
    let sign = usize::from(is_negative);
    let length = ((cell.end - cell.start) as usize).checked_sub(sign)?;

    let (whole, whole_digits) = digits(window, sign);
    let (fraction, digits_after) = digits(window, sign + whole_digits + 1);
    let has_mark = whole_digits < length;
    let places = length.wrapping_sub(whole_digits + usize::from(has_mark));
    let is_decimal = (1..8).contains(&whole_digits)
        & (places <= digits_after)
        & (!has_mark | (window[(sign + whole_digits) % 32] == mark));
    if !is_decimal {
        return None;
    }
    let power = POWERS[places.min(8)];
    let scaled = value(whole, whole_digits) * u64::from(power) + value(fraction, places);
    let size = scaled as i64 as f64 / f64::from(power);
    Some(f64::from_bits(size.to_bits() | u64::from(is_negative) << 63))
}

/// The eight bytes from `at` as digits, and how many in a row are digits.
#[inline(always)]
fn digits(window: &[u8; 32], at: usize) -> (u64, usize) {
    let eight = window[at % 16..].first_chunk().copied().unwrap_or_default();
    let digits = u64::from_le_bytes(eight) ^ (ONES * u64::from(b'0'));
    let above_nine = (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80);
    (digits, above_nine.trailing_zeros() as usize / 8)
}

/// The number that the first `count` digits spell: they are joined in twos, fours and eights.
#[inline(always)]
fn value(digits: u64, count: usize) -> u64 {
    let digits = digits.unbounded_shl(64 - 8 * count as u32);
    let twos = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}
