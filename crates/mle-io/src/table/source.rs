//! The bytes of a table as UTF-8, cut into blocks of whole lines that threads read on their own.
//!
//! A file on disk is never held whole: each block is read into a buffer that stays in the cache.
//! A long stream, and long text in another encoding, go to a temporary file to be read likewise.

use std::borrow::Cow;
use std::fs::File;
#[cfg(unix)]
use std::io::Write;
use std::io::{self, Read};
use std::ops::Range;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use memchr::{memchr, memchr_iter, memchr2};
use mle_core::{Error, Result, chunks};

use super::{MAX_LINE_BYTES, quick};

/// Small enough that a block and the positions of its cells fit in a core's own cache.
const BLOCK_BYTES: usize = 1 << 17;

/// The most of a stream that is held in memory.
#[cfg(unix)]
const HELD_BYTES: usize = 1 << 20;

/// The first bytes of the files that are most often mistaken for text.
const SIGNATURES: [(&[u8], &str); 10] = [
    (b"PK\x03\x04", "a spreadsheet (.xlsx or .ods) or a zip archive"),
    (b"\xd0\xcf\x11\xe0", "an Excel spreadsheet (.xls)"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"PAR1\x15", "a Parquet file"),
    (b"ARROW1\0", "an Arrow file"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"SQLite format 3\0", "an SQLite database"),
    (b"%PDF-", "a PDF document"),
    (b"\x89PNG", "a PNG image"),
];

#[derive(Debug)]
pub(super) enum Source {
    Memory(Vec<u8>),
    #[cfg(unix)]
    Disk(File, usize),
}

/// A run of whole lines.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub(super) bytes: Range<usize>,
    pub(super) line_ends: usize,
    /// Whether its last line has no line end.
    pub(super) is_unterminated: bool,
    /// Whether some line has an odd number of quotes, so that a cell may run on to the next.
    pub(super) odd_quotes: bool,
    utf8: bool,
}

pub(super) fn unreadable(error: io::Error) -> Error {
    Error::invalid_data(format!("the input cannot be read: {error}"))
}

impl Source {
    pub(super) fn from_file(file: File) -> Result<Self> {
        #[cfg(unix)]
        match file.metadata().map_err(unreadable)? {
            about if about.is_file() && about.len() > BLOCK_BYTES as u64 => {
                return Ok(Self::Disk(file, about.len() as usize));
            }
            _ => {}
        }
        Self::from_reader(file)
    }

    /// Looks at the start before it reads the rest, which in a binary stream may have no end.
    pub(super) fn from_reader(mut reader: impl Read) -> Result<Self> {
        let (mut source, mut piece) = (Self::Memory(Vec::new()), Vec::with_capacity(BLOCK_BYTES));
        loop {
            piece.clear();
            reader.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut piece).map_err(unreadable)?;
            if source.len() == 0 && piece.len() == BLOCK_BYTES {
                refuse_binary(&piece)?;
            }
            source.append(&piece)?;
            if piece.len() < BLOCK_BYTES {
                return Ok(source);
            }
        }
    }

    /// Adds to a source that began in memory. It stays there if no temporary file can be made.
    fn append(&mut self, piece: &[u8]) -> Result<()> {
        #[cfg(unix)]
        if let Self::Memory(bytes) = self
            && bytes.len() <= HELD_BYTES
            && bytes.len() + piece.len() > HELD_BYTES
            && let Ok(mut file) = tempfile::tempfile()
            && file.write_all(bytes).is_ok()
        {
            *self = Self::Disk(file, bytes.len());
        }
        match self {
            Self::Memory(bytes) => bytes.extend_from_slice(piece),
            #[cfg(unix)]
            Self::Disk(file, length) => {
                file.write_all(piece).map_err(|error| {
                    Error::invalid_data(format!(
                        "the input cannot be copied to a temporary file: {error}"
                    ))
                    .with_remedy("save it as a UTF-8 file, or set TMPDIR to a folder with room")
                })?;
                *length += piece.len();
            }
        }
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Memory(bytes) => bytes.len(),
            #[cfg(unix)]
            Self::Disk(_, length) => *length,
        }
    }

    /// The bytes in `range`, as far as there are any.
    pub(super) fn get(&self, range: Range<usize>) -> Result<Cow<'_, [u8]>> {
        let range = range.start.min(self.len())..range.end.min(self.len());
        match self {
            Self::Memory(bytes) => Ok(Cow::Borrowed(&bytes[range])),
            #[cfg(unix)]
            Self::Disk(file, _) => {
                use std::os::unix::fs::FileExt;
                let mut bytes = vec![0; range.len()];
                file.read_exact_at(&mut bytes, range.start as u64).map_err(unreadable)?;
                Ok(Cow::Owned(bytes))
            }
        }
    }

    /// The source as UTF-8, and its blocks.
    pub(super) fn into_text(self, encoding: Option<&str>) -> Result<(Self, Vec<Block>)> {
        let encoding = match encoding {
            Some(label) => Encoding::for_label(label.as_bytes()).ok_or_else(|| {
                Error::invalid_argument(format!("there is no encoding `{label}`"))
                    .with_remedy("give a name such as `utf-8`, `utf-16le` or `windows-1252`")
            })?,
            None => {
                refuse_binary(&self.get(0..1024)?)?;
                let blocks = self.blocks()?;
                let Some(foreign) = blocks.iter().find(|block| !block.utf8) else {
                    return Ok((self, blocks));
                };
                let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
                detector.feed(&self.get(foreign.bytes.clone())?, true);
                detector.guess(None, Utf8Detection::Deny)
            }
        };
        let text = self.decoded(encoding)?;
        refuse_binary(&text.get(0..1024)?)?;
        let blocks = text.blocks()?;
        Ok((text, blocks))
    }

    /// Decodes a piece at a time, so that the file is not held twice. A byte-order mark prevails.
    fn decoded(self, encoding: &'static Encoding) -> Result<Self> {
        let (mut decoder, mut text, mut piece) =
            (encoding.new_decoder(), Self::Memory(Vec::new()), Vec::new());
        for start in (0..self.len()).step_by(BLOCK_BYTES) {
            let (bytes, is_last) =
                (self.get(start..start + BLOCK_BYTES)?, start + BLOCK_BYTES >= self.len());
            piece.resize(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default(), 0);
            let (_, _, written, _) = decoder.decode_to_utf8(&bytes, &mut piece, is_last);
            text.append(&piece[..written])?;
        }
        Ok(text)
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let mut start = if *self.get(0..3)? == *b"\xef\xbb\xbf" { 3 } else { 0 };
        let mut ranges = Vec::new();
        while start < self.len() {
            let end = self.next_line(start + BLOCK_BYTES)?;
            ranges.push(start..end);
            start = end;
        }
        let survey = |range: Range<usize>| {
            let bytes = self.get(range.clone())?;
            Ok(Block {
                bytes: range,
                line_ends: line_ends(&bytes),
                is_unterminated: !matches!(bytes.last(), Some(b'\n' | b'\r')),
                odd_quotes: memchr(b'"', &bytes).is_some() && quick::has_odd_quotes(&bytes),
                utf8: Encoding::utf8_valid_up_to(&bytes) == bytes.len(),
            })
        };
        chunks::map(ranges, survey).into_iter().collect()
    }

    /// Where the first line that begins after `from` does.
    fn next_line(&self, from: usize) -> Result<usize> {
        const STEP: usize = 1024;
        for start in (from..self.len()).step_by(STEP) {
            let bytes = self.get(start..start + STEP + 1)?;
            if let Some(at) = memchr2(b'\n', b'\r', &bytes[..bytes.len().min(STEP)]) {
                return Ok(start + at + if bytes[at..].starts_with(b"\r\n") { 2 } else { 1 });
            }
            if start - from > MAX_LINE_BYTES {
                let megabytes = MAX_LINE_BYTES >> 20;
                return Err(Error::invalid_data(format!("a line is longer than {megabytes} MB"))
                    .with_remedy("put each row on a line of its own"));
            }
        }
        Ok(self.len())
    }
}

/// Counts `\n`, `\r\n` and `\r` as one line end each.
pub(super) fn line_ends(bytes: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', bytes).count() + lone_returns.count()
}

fn refuse_binary(start: &[u8]) -> Result<()> {
    let has_zeros = memchr(0, &start[..start.len().min(1024)]).is_some();
    let what = match SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature)) {
        Some((_, what)) => what,
        None if has_zeros && Encoding::for_bom(start).is_none() => {
            return Err(Error::invalid_data("the input holds zero bytes, so it is a binary file")
                .with_remedy("save it as CSV or, if it is UTF-16, state the encoding"));
        }
        None => return Ok(()),
    };
    Err(Error::invalid_data(format!("the input is {what}, not a text table"))
        .with_remedy("save or unpack it as CSV"))
}
