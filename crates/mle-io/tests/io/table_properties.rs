//! Random tables come back as they were written, and no bytes make the reader panic.

use mle_io::table::{CsvWriter, Heading, Kind, Select, TableFile};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{open, read_all, seeded};

const PIECES: &[&str] = &[
    "\n", "\n", "\n", "\r\n", "\r", ",", ",", ",", ";", "\t", " ", "\"", "\"\"", "#", "# ", "sep=",
    "1", "2", "0", "234", ".", "-", "e9", "a", "b", "é", "NA", "inf", "TRUE", "Total", "\u{feff}",
    "about ", " kg", "2020", "\u{a0}", "$", "\0", "a,b\n", "1,2\n",
];

const LABELS: &[&str] =
    &["a", "two words", "x,y", "p;q", "say \"so\"", "one\ntwo", "é", "5\" nail"];

fn finite() -> impl Strategy<Value = f64> {
    any::<u64>().prop_map(f64::from_bits).prop_filter("finite", |x| x.is_finite())
}

/// Decimal text of every length that the reader treats apart.
fn decimal() -> impl Strategy<Value = String> {
    let digits =
        |most| vec(select(&b"0123456789"[..]), 0..most).prop_map(|d| String::from_utf8(d).unwrap());
    (select(&["", "-", "+"][..]), 0..10, digits(12), select(&["", ".", "."][..]), digits(12))
        .prop_map(|(sign, first, whole, point, fraction)| {
            format!("{sign}{first}{whole}{point}{fraction}")
        })
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn any_text_gives_a_sound_table_or_an_error(pieces in vec(select(PIECES), 0..40), stray in proptest::option::weighted(0.1, any::<u8>())) {
        let mut bytes = pieces.concat().into_bytes();
        bytes.extend(stray);
        let Ok(file) = open(&bytes) else { return Ok(()) };
        for kind in [Kind::Guess, Kind::Numbers, Kind::Labels] {
            let selects: Vec<_> = file.names().map(|name| Select::new(name, kind)).collect();
            let Ok(table) = file.read(&selects) else { continue };
            let rows = table.rows().count();
            prop_assert!((1..rows).all(|row| table.rows().line(row) > table.rows().line(row - 1)));
            for (_, column) in table.columns() {
                prop_assert!((0..rows).all(|row| !column.is_missing(row)) && column.is_missing(rows));
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    /// A blank line at the end takes the reader off its path for regular rows.
    #[test]
    fn regular_rows_split_as_any_others_do(cells in vec(vec(select(PIECES), 0..3), 2..60), separator in select(&[",", " "][..])) {
        let cell = |pieces: &Vec<&str>| match pieces.concat() {
            text if text.len() % 7 == 0 => text,
            text => format!("\"{}\"", text.replace('"', "\"\"").replace(['\n', '\r', '\0'], "")),
        };
        let rows = cells.chunks_exact(2).map(|row| format!("{}{separator}{}\n", cell(&row[0]), cell(&row[1])));
        let text = format!("a{separator}b\n{}", rows.collect::<String>());
        let read = |text: &str| {
            let table = open(text)?.read(&["a", "b"].map(|name| Select::labels(name).keep_missing()))?;
            Ok::<_, mle_core::Error>([table.factor("a")?.clone(), table.factor("b")?.clone()])
        };
        prop_assert_eq!(read(&text), read(&format!("{text}\n")));
    }

    /// The standard library's parser rounds correctly.
    #[test]
    fn decimals_are_rounded_correctly(cells in vec(decimal(), 1..200), commas: bool) {
        let wanted: Vec<u64> = cells.iter().map(|cell| cell.parse::<f64>().unwrap().to_bits()).collect();
        let text = format!("x;y\n{};0.5\n", cells.join(";0.5\n")).replace("y\n", "y\n0.5;0.5\n");
        let table = read_all(&open(if commas { text.replace('.', ",") } else { text })?)?;
        prop_assert_eq!(table.numbers("x")?[1..].iter().map(|x| x.to_bits()).collect::<Vec<_>>(), wanted);
    }

    #[test]
    fn no_other_text_passes_for_a_decimal(characters in vec(select(&b"00123456789..-/:e"[..]), 2..19)) {
        let cell = String::from_utf8(characters)?;
        let read = open(format!("x\n0.12345678901234567\n{cell}\n"))?.read(&[Select::numbers("x")]);
        let wanted = cell.parse::<f64>().ok().filter(|x| x.is_finite());
        prop_assert_eq!(read.ok().map(|table| table.numbers("x").unwrap()[1]), wanted);
    }

    #[test]
    fn written_numbers_read_back_to_the_bit(numbers in vec(finite(), 1..50)) {
        let mut text = Vec::new();
        CsvWriter::new(&mut text, ["a", "b"].map(Heading::numbers))?.write(numbers.len(), |row, _| numbers[row])?;
        let table = read_all(&open(text)?)?;
        prop_assert_eq!(table.numbers("b")?, numbers);
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    /// Files of many blocks, whose cuts fall inside quoted cells, line ends and blank rows.
    #[test]
    fn large_files_keep_every_value_and_line(
        pattern in vec((finite(), select(LABELS), 0..12), 1..40),
        separator in select(&[",", ";", "\t", " "][..]),
        end in select(&["\n", "\r\n", "\r"][..]),
        is_plain: bool,
    ) {
        let (mut text, mut line, mut wanted) = (format!("x{separator}g{end}"), 2, Vec::new());
        for &(x, label, luck) in pattern.iter().cycle().take(20_000) {
            let label = if is_plain { "plain" } else { label };
            let cell = if is_plain { label.into() } else { format!("\"{}\"", label.replace('"', "\"\"")) };
            let blank = if luck == 0 && wanted.len() % 7000 < 50 { end } else { "" };
            text += &format!("{x:e}{separator}{cell}{end}{blank}");
            wanted.push((x, Some(label), line));
            line += label.lines().count() + usize::from(!blank.is_empty());
        }
        let saved = tempfile::NamedTempFile::new()?;
        std::fs::write(&saved, text)?;
        let table = read_all(&TableFile::open(&saved)?)?;
        let (numbers, factor) = (table.numbers("x")?, table.factor("g")?);
        prop_assert_eq!(numbers.len(), wanted.len());
        for (row, wanted) in wanted.into_iter().enumerate() {
            prop_assert_eq!((numbers[row], factor.label(row), table.rows().line(row)), wanted);
        }
    }
}
