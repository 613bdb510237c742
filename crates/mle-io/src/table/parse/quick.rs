//! Regular rows, cut into cells at speed.
//!
//! It gives the answer of the general code, or declines. Separators and quotes are found 64 bytes at
//! a time, as bit masks (Langdale and Lemire, 2019, "Parsing gigabytes of JSON per second").

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x64};
use mle_core::vector::level;

use crate::table::cells::{self, Span};

/// The cells of a block whose `lines` each hold `width` of them, with no blank line, no comment,
/// no stray quote, and no line end inside quotes.
pub(super) fn split(bytes: &[u8], separator: u8, width: usize, lines: usize) -> Option<Vec<Span>> {
    let count = lines.checked_mul(width).filter(|&count| count <= bytes.len())?;
    let mut cells = vec![Span::default(); count + 64];
    let found = dispatch!(level(), simd => find_cells(simd, bytes, separator, &mut cells));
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
pub(in crate::table) fn has_odd_quotes(bytes: &[u8]) -> bool {
    let (mut quotes, mut line_ends_inside) = (Quotes::default(), 0);
    let last = padded_end(bytes);
    dispatch!(level(), simd => {
        for chunk in bytes.as_chunks().0.iter().chain([&last]) {
            line_ends_inside |=
                quotes.advance(simd, chunk) & (mask(simd, chunk, b'\n') | mask(simd, chunk, b'\r'));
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
    fn advance<S: Simd>(&mut self, simd: S, chunk: &[u8; 64]) -> u64 {
        self.inside = ((self.inside as i64) >> 63) as u64;
        self.marks = mask(simd, chunk, b'"');
        if self.marks != 0 {
            self.inside ^=
                [1, 2, 4, 8, 16, 32].iter().fold(self.marks, |bits, shift| bits ^ bits << shift);
        }
        self.inside
    }
}

#[inline(always)]
fn find_cells<S: Simd>(simd: S, bytes: &[u8], separator: u8, cells: &mut [Span]) -> Option<usize> {
    let (mut count, mut start, mut quotes, mut may_open) = (0, 0, Quotes::default(), 1);
    let last = padded_end(bytes);
    for (index, chunk) in bytes.as_chunks().0.iter().chain([&last]).enumerate() {
        let inside = quotes.advance(simd, chunk);
        let mut ends = (mask(simd, chunk, separator) | mask(simd, chunk, b'\n')) & !inside;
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

/// A bit for each byte of the chunk that is this one.
#[inline(always)]
fn mask<S: Simd>(simd: S, chunk: &[u8; 64], byte: u8) -> u64 {
    u8x64::from_slice(simd, chunk).simd_eq(u8x64::splat(simd, byte)).to_bitmask()
}
