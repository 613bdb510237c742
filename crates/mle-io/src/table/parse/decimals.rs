//! Short decimals such as `-12.5`, parsed many at a time in vector lanes.
//!
//! A cell's last 16 bytes are taken as two words, whose first byte is the lowest. With a decimal mark
//! among them there are at most 15 digits, so the digits and the power of ten are both exact as
//! floats, and their quotient is rounded correctly (Clinger, 1990).

use crate::table::cells::Span;

const BATCH: usize = 64;
const ONES: u64 = u64::MAX / 255;

/// Fills `out` with the cells' values, and with NaN for any cell that is not a short decimal.
pub(super) fn parse(
    bytes: &[u8],
    mut cells: impl Iterator<Item = Span>,
    mark: u8,
    out: &mut [f64],
) {
    let [mut heads, mut tails, mut lengths, mut signs] = [[0u64; BATCH]; 4];
    for out in out.chunks_mut(BATCH) {
        for (index, cell) in (0..BATCH).zip(&mut cells) {
            let last: &[u8; 16] = bytes[..cell.end as usize].last_chunk().unwrap_or(&[0; 16]);
            let (words, is_negative) =
                (u128::from_le_bytes(*last), bytes.get(cell.start as usize) == Some(&b'-'));
            (heads[index], tails[index]) = (words as u64, (words >> 64) as u64);
            lengths[index] = u64::from(cell.end - cell.start).wrapping_sub(is_negative.into());
            signs[index] = u64::from(is_negative) << 63;
        }
        let mut values = [0.0; BATCH];
        mle_core::vectorize!(|_| {
            for i in 0..BATCH {
                values[i] =
                    f64::from_bits(size(heads[i], tails[i], lengths[i], mark).to_bits() | signs[i]);
            }
        });
        out.copy_from_slice(&values[..out.len()]);
    }
}

/// The number that the last `length` bytes of the two words spell.
#[inline(always)]
fn size(head: u64, tail: u64, length: u64, mark: u8) -> f64 {
    let head = Word::new(head, length.saturating_sub(8), mark);
    let tail = Word::new(tail, length, mark);
    let marks = head.mark | tail.mark;
    let is_decimal = head.is_sound
        & tail.is_sound
        & ((head.mark == 0) | (tail.mark == 0))
        & (length > u64::from(marks != 0))
        & (length <= 16);

    // The digits before the mark move one byte later, into its place.
    let (high, low) = if tail.mark == 0 {
        (head.closed_up(), tail.digits)
    } else {
        (head.digits << 8, tail.closed_up() | head.digits >> 56)
    };
    let factor = |bytes: u64, power: f64| if bytes == 0 { 1.0 } else { power };
    let power = factor(marks & 0x0001_0001_0001_0001, 1e1)
        * factor(marks & 0x0000_0101_0000_0101, 1e2)
        * factor(marks & 0x0000_0000_0101_0101, 1e4)
        * factor(head.mark, 1e8);
    if is_decimal { (value(high) * 1e8 + value(low)) / power } else { f64::NAN }
}

/// Eight bytes of a number.
struct Word {
    /// Each digit's value, and 0 for the mark and for what comes before the number.
    digits: u64,
    /// 1 in the byte that holds the mark.
    mark: u64,
    /// Whether it holds only digits, and at most one mark.
    is_sound: bool,
}

impl Word {
    #[inline(always)]
    fn new(bytes: u64, length: u64, mark: u8) -> Self {
        let inside = if length >= 8 { u64::MAX } else { !(u64::MAX >> (8 * (length % 8))) };
        let digits = (bytes ^ (ONES * u64::from(b'0'))) & inside;
        let others = ((digits.wrapping_add(ONES * 0x76) | digits) >> 7) & ONES;
        let other_bytes = (others << 8).wrapping_sub(others);
        let are_marks = (bytes ^ (ONES * u64::from(mark))) & other_bytes == 0;
        let is_sound = are_marks & (others & others.wrapping_sub(1) == 0);
        Self { digits: digits & !other_bytes, mark: others, is_sound }
    }

    #[inline(always)]
    fn closed_up(&self) -> u64 {
        let before = self.mark.saturating_sub(1);
        (self.digits & before) << 8 | self.digits & !before
    }
}

/// The number that eight digits spell: they are joined in twos, fours and eights.
#[inline(always)]
fn value(digits: u64) -> f64 {
    let twos = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = twos.wrapping_mul(100).wrapping_add(twos >> 16) & 0x0000_ffff_0000_ffff;
    f64::from(((fours & 0xffff) * 10_000 + (fours >> 32)) as i32)
}
