//! The bytes of a table as UTF-8, cut into blocks of whole lines that threads read on their own.
//!
//! A file on disk is never held whole: each block is read into a buffer that stays in the cache.
//! A long stream, and long text in another encoding, go to a temporary file to be read likewise.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::ops::Range;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use memchr::{memchr, memchr_iter, memchr2};
use mle_core::{Error, Result, chunks};
use tempfile::{SpooledData, SpooledTempFile};

use super::parse::has_odd_quotes;
use super::{MAX_LINE_BYTES, ReadOptions};

/// Small enough that a block and the positions of its cells fit in a core's own cache.
const BLOCK_BYTES: usize = 1 << 17;

/// The most of a stream that is held in memory.
const HELD_BYTES: usize = 1 << 20;

/// The start of a file, which shows whether it is text.
const SNIFFED_BYTES: usize = 1024;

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

/// The encoding, where it was stated.
type Stated = Option<&'static Encoding>;

pub(super) fn encoding(options: &ReadOptions) -> Result<Stated> {
    let Some(label) = &options.encoding else { return Ok(None) };
    Encoding::for_label(label.as_bytes()).map(Some).ok_or_else(|| {
        Error::invalid_argument(format!("there is no encoding `{label}`"))
            .with_remedy("give a name such as `utf-8`, `utf-16le` or `windows-1252`")
    })
}

fn unreadable(error: io::Error) -> Error {
    Error::invalid_data(format!("the input cannot be read: {error}"))
}

fn not_copied(error: io::Error) -> Error {
    Error::invalid_data(format!("the input cannot be copied to a temporary file: {error}"))
        .with_remedy("save it as a UTF-8 file, or set TMPDIR to a folder with room")
}

impl Source {
    pub(super) fn from_path(path: &Path, encoding: Stated) -> Result<Self> {
        let file = File::open(path).map_err(unreadable)?;
        let about = file.metadata().map_err(unreadable)?;
        if !about.is_file() || about.len() <= BLOCK_BYTES as u64 {
            return Self::from_reader(file, encoding);
        }
        let source = Self::Disk(file, about.len() as usize);
        refuse_binary(&source.get(0..SNIFFED_BYTES)?, encoding)?;
        Ok(source)
    }

    /// Looks at the start before it reads the rest, which in a binary stream may have no end.
    pub(super) fn from_reader(mut reader: impl Read, encoding: Stated) -> Result<Self> {
        let (mut start, mut copy) = (Vec::new(), SpooledTempFile::new(HELD_BYTES));
        reader.by_ref().take(SNIFFED_BYTES as u64).read_to_end(&mut start).map_err(unreadable)?;
        refuse_binary(&start, encoding)?;
        // A terminal would wait for a second end of input.
        if start.len() < SNIFFED_BYTES {
            return Ok(Self::Memory(start));
        }
        let mut whole = BufReader::with_capacity(BLOCK_BYTES, start.chain(reader));
        io::copy(&mut whole, &mut copy).and_then(|_| Self::of(copy)).map_err(not_copied)
    }

    fn of(copy: SpooledTempFile) -> io::Result<Self> {
        match copy.into_inner() {
            SpooledData::InMemory(bytes) => Ok(Self::Memory(bytes.into_inner())),
            SpooledData::OnDisk(file) => {
                file.metadata().map(|about| Self::Disk(file, about.len() as usize))
            }
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Memory(bytes) => bytes.len(),
            Self::Disk(_, length) => *length,
        }
    }

    /// The bytes in `range`, as far as there are any.
    pub(super) fn get(&self, range: Range<usize>) -> Result<Cow<'_, [u8]>> {
        let range = range.start.min(self.len())..range.end.min(self.len());
        match self {
            Self::Memory(bytes) => Ok(Cow::Borrowed(&bytes[range])),
            Self::Disk(file, _) => {
                let mut bytes = vec![0; range.len()];
                read_at(file, &mut bytes, range.start as u64).map_err(unreadable)?;
                Ok(Cow::Owned(bytes))
            }
        }
    }

    /// The source as UTF-8, and its blocks.
    pub(super) fn into_text(self, encoding: Stated) -> Result<(Self, Vec<Block>)> {
        let encoding = match encoding {
            Some(stated) => stated,
            None => {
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
        text.blocks().map(|blocks| (text, blocks))
    }

    /// Decodes a piece at a time, so that the file is not held twice. A byte-order mark prevails.
    fn decoded(self, encoding: &'static Encoding) -> Result<Self> {
        let (mut decoder, mut copy) = (encoding.new_decoder(), SpooledTempFile::new(HELD_BYTES));
        let mut piece = Vec::new();
        for start in (0..self.len()).step_by(BLOCK_BYTES) {
            let (end, bytes) = (start + BLOCK_BYTES, self.get(start..start + BLOCK_BYTES)?);
            piece.resize(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default(), 0);
            let (_, _, written, _) = decoder.decode_to_utf8(&bytes, &mut piece, end >= self.len());
            copy.write_all(&piece[..written]).map_err(not_copied)?;
        }
        Self::of(copy).map_err(not_copied)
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
                odd_quotes: memchr(b'"', &bytes).is_some() && has_odd_quotes(&bytes),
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

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], start: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, start)
}

/// Here the threads share the file's position, so they take turns.
#[cfg(not(unix))]
fn read_at(mut file: &File, bytes: &mut [u8], start: u64) -> io::Result<()> {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = TURN.lock();
    io::Seek::seek(&mut file, io::SeekFrom::Start(start))?;
    file.read_exact(bytes)
}

fn refuse_binary(start: &[u8], encoding: Stated) -> Result<()> {
    if let Some((_, what)) = SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature)) {
        return Err(Error::invalid_data(format!("the input is {what}, not a text table"))
            .with_remedy("save or unpack it as CSV"));
    }
    if encoding.unwrap_or(encoding_rs::UTF_8).decode(start).0.contains('\0') {
        return Err(Error::invalid_data("the input holds zero bytes, so it is a binary file")
            .with_remedy("save it as CSV or, if it is UTF-16, state the encoding"));
    }
    Ok(())
}
