//! Files as people save them read as the clean file does.

use mle_core::Result;
use mle_io::table::{Decimal, Factor, ReadOptions, Select, Separator, TableFile};

use crate::{open, read_all};

const CLEAN: &str = "dose,café,n\n1.5,b,3\n-2.25,é,4\n10,b,5\n";

#[track_caller]
fn assert_reads_as(clean: &str, form: &[u8]) {
    let read = |bytes: &[u8]| open(bytes).and_then(|file| read_all(&file));
    let shown = String::from_utf8_lossy(form);
    let table = read(form).unwrap_or_else(|error| panic!("{shown:?}: {error}"));
    let wanted = read(clean.as_bytes()).unwrap();
    assert_eq!(
        table.columns().collect::<Vec<_>>(),
        wanted.columns().collect::<Vec<_>>(),
        "{shown:?}"
    );
}

#[test]
fn the_clean_file_has_its_values() -> Result<()> {
    let table = read_all(&open(CLEAN)?)?;
    assert_eq!(table.names(), ["dose", "café", "n"]);
    assert_eq!(table.numbers("dose")?, [1.5, -2.25, 10.0]);
    assert_eq!(
        *table.factor("café")?,
        Factor { levels: vec!["b".into(), "é".into()], codes: vec![0, 1, 0] }
    );
    Ok(())
}

#[test]
fn every_form_of_a_table_reads_alike() {
    let semicolons = CLEAN.replace(',', ";");
    let forms = [
        semicolons.replace('.', ","),
        format!("sep=;\n{semicolons}"),
        format!("Doses, by site\n{semicolons}"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', " ").replace('.', ","),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', ", ").replace('\n', ",\n"),
        CLEAN.replace(',', "\u{a0},"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n  \n,,\n"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace("n\n", "n,\n"),
        CLEAN.replace('é', "e\u{301}"),
        CLEAN.replace('-', "−").replace(",3", ",3.0"),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("# made by, say, a script\n# a,b,c\n{CLEAN}# the end\n"),
        format!("# {CLEAN}"),
        format!("Trial 7\n{CLEAN}"),
        format!("Trial 7,,\nYear,2024,\n,,\n{CLEAN}"),
        format!("Trial 7, run twice, at night\n\n{CLEAN}"),
        "\"dose\",\"café\",\"n\"\n\"1,5\",\"b\",\"3\"\n\"-2,25\",\"é\",\"4\"\n\"10\",\"b\",\"5\"\n".into(),
        // R's write.csv and write.table, and pandas' to_csv, once and twice.
        "\"\",\"dose\",\"café\",\"n\"\n\"1\",1.5,\"b\",3\n\"2\",-2.25,\"é\",4\n\"3\",10,\"b\",5\n".into(),
        "\"dose\" \"café\" \"n\"\n\"car a\" 1.5 \"b\" 3\n\"car b\" -2.25 \"é\" 4\n\"c\" 10 \"b\" 5\n".into(),
        "dose\tcafé\tn\n1\t1.5\tb\t3\n2\t-2.25\té\t4\n3\t10\tb\t5\n".into(),
        "dose café n\n2 1.5 b 3\n5 -2.25 é 4\n9 10 b 5\n".into(),
        "# dose café n\n1 1.5 b 3\n2 -2.25 é 4\n3 10 b 5\n".into(),
        "# \"dose\",café,n\n1.5,b,3\n-2.25,é,4\n10,b,5\n".into(),
        ",dose,café,n\n0,1.5,b,3\n1,-2.25,é,4\n2,10,b,5\n".into(),
        ",Unnamed: 0,dose,café,n\n0,0,1.5,b,3\n1,1,-2.25,é,4\n2,2,10,b,5\n".into(),
    ];
    forms.iter().for_each(|form| assert_reads_as(CLEAN, form.as_bytes()));
}

#[test]
fn other_encodings_read_alike() {
    let units = || "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16());
    assert_reads_as(CLEAN, &units().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_reads_as(CLEAN, &units().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    let long = format!("{CLEAN}{}", "1,é,2\n".repeat(200_000));
    assert_reads_as(&long, &long.chars().map(|c| c as u8).collect::<Vec<_>>());
    assert_reads_as(CLEAN, &CLEAN.chars().map(|c| c as u8).collect::<Vec<_>>());
}

#[test]
fn every_form_of_one_column_reads_alike() {
    for form in [
        "1.5\n2\n1234.25\n",
        "x\n1,5\n2\n1234,25\n",
        "1,5\n2\n1234,25\n",
        "x\n1,5\n2,0\n1.234,25\n",
        "x\n1.5\n2\n\"1,234.25\"\n",
        "x\n1.5\n2\n1 234.25\n",
        "x,\n1.5,\n2,\n1234.25,\n",
        "x;\n1,5;\n2;\n1234,25;\n",
        "1.5,\n2,\n1234.25,\n",
        "Rain in the north\nx\n1.5\n2\n1234.25\n",
        "Rain, in the north\n\nx\n1.5\n2\n1234.25\n",
        "Source,Lab 3\nYear,2024\n\nx\n1.5\n2\n1234.25\n",
        "# rain in the north\n1.5\n2\n1234.25\n",
        ",x\n0,1.5\n1,2\n2,1234.25\n",
        "\"x\"\n\"1\" 1.5\n\"2\" 2\n\"3\" 1234.25\n",
        "x\n1.5\nN/A\nnull\n.\nNaN\n\"\"\n2\n1234.25\n",
    ] {
        assert_reads_as("x\n1.5\n2\n1234.25\n", form.as_bytes());
    }
    assert_reads_as("x\nH\nT\nH\n", b"H\nT\nH\n");
    assert_reads_as("x\n1\n0\n1\n", b"TRUE\nfalse\nTrue\n");
    assert_reads_as("a,b\n1,2\n3,4\n", b"Source,Lab\nYear,2024\n\na,b\n1,2\n3,4\n");
    assert_reads_as("id,b\n1,2\n2,4\n", b"A title\nid,b\n1,2\n2,4\n");
    assert_reads_as("a,b\nu,v\nw,z\n", b"a b\nu v\nw z\n");
}

#[test]
fn spaces_inside_one_column_do_not_split_it() -> Result<()> {
    assert_eq!(open("body mass\n3\n4\n")?.only_column()?, "body mass");
    assert_eq!(open("mass, in kg\n3\n4\n")?.only_column()?, "mass, in kg");
    let cities = read_all(&open("city\nNew York\nSan Jose\nRome\nNew York\n")?)?;
    assert_eq!(cities.factor("city")?.levels, ["New York", "Rome", "San Jose"]);
    Ok(())
}

#[test]
fn rows_keep_their_lines_through_every_omission() -> Result<()> {
    let text = "Title\nx,g,n\n1,\"a\nb\",2\n\nNA,c,1\n3,d,0\nNA,d,0\n4,,1\n";
    let selects =
        [Select::numbers("X"), Select::labels("g").keep_missing(), Select::frequency("n")];
    let table = open(text)?.read(&selects)?;

    assert_eq!(table.numbers("X")?, [1.0, 4.0]);
    assert_eq!(
        *table.factor("g")?,
        Factor { levels: vec!["a\nb".into()], codes: vec![0, Factor::MISSING] }
    );
    assert_eq!(table.rows().dropped(), 1);
    let error = mle_core::Error::invalid_data("bad").at_row(1);
    assert_eq!(table.rows().locate(error, Some("x")).to_string(), "line 9, column `x`: bad");
    Ok(())
}

#[test]
fn numbers_taken_as_labels_are_in_numeric_order() -> Result<()> {
    let table = open("a\n10\n9.0\n9\n-1\n007\nnull\n")?.read(&[Select::labels("a")])?;
    assert_eq!(table.factor("a")?.levels, ["-1", "007", "9", "10"]);
    assert_eq!(
        table.factor("a")?.positions_in(&["9.0".into(), "x".into()]),
        [None, None, Some(0), None]
    );
    Ok(())
}

#[test]
fn labels_too_long_for_a_float_stay_apart() -> Result<()> {
    // 2⁵³ + 1 rounds to 2⁵³.
    let labels = ["-9007199254740992", "-9007199254740993", "9007199254740992", "9007199254740993"];
    let table = open(format!("a\n{}\n", labels.join("\n")))?.read(&[Select::labels("a")])?;
    assert_eq!(table.factor("a")?.levels, labels);
    Ok(())
}

#[test]
fn what_the_first_rows_hide_is_still_found() -> Result<()> {
    let table = read_all(&open(format!("a;b\n{}2,5;u\n", "1;\n".repeat(500)))?)?;
    assert_eq!(
        (table.numbers("a")?, &table.factor("b")?.levels[..]),
        (&[2.5][..], &["u".to_owned()][..])
    );
    Ok(())
}

#[test]
fn options_override_every_guess() -> Result<()> {
    let read = |text: &[u8], options| read_all(&TableFile::from_reader(text, &options)?);
    let options = ReadOptions::default;
    let comma = ReadOptions { decimal: Some(Decimal::Comma), ..options() };
    assert_eq!(read(b"1,234\n2,345\n", comma)?.numbers("x")?, [1.234, 2.345]);
    let point = ReadOptions { decimal: Some(Decimal::Point), ..options() };
    assert_eq!(read(b"x\n\"1,234\"\n", point)?.numbers("x")?, [1234.0]);
    let bare =
        ReadOptions { header: Some(false), separator: Some(Separator::Byte(b':')), ..options() };
    assert_eq!(read(b"1:2\n3:4\n", bare)?.numbers("x2")?, [2.0, 4.0]);
    let years = ReadOptions { header: Some(true), skip: Some(1), ..options() };
    assert_eq!(read(b"a,b\n2019,2020\n3,4\n", years)?.numbers("2020")?, [4.0]);
    let wide = ReadOptions { encoding: Some("utf-16le".into()), ..options() };
    let long = [&b"x\0"[..], &b"\n\x003\0".repeat(600_000)].concat();
    assert_eq!(read(&long, wide)?.numbers("x")?, vec![3.0; 600_000]);
    Ok(())
}

#[test]
fn a_name_may_hold_a_number() -> Result<()> {
    let plain =
        ["x1", "height 2020", "PM2.5", "2020 sales", "max 2020", "CO2", "min", "log10 dose"];
    let noted = ["Week 1", "max speed 2", "5-HT level", "1st_run", "30 day mortality"];
    for name in plain.into_iter().chain(noted) {
        let table = read_all(&open(format!("{name}\n2010\n3\n4\n"))?)?;
        assert_eq!(table.numbers(name)?, [2010.0, 3.0, 4.0]);
        assert_eq!(table.rows().notes().len(), usize::from(noted.contains(&name)), "{name}");
    }
    Ok(())
}

#[test]
fn a_very_wide_table_keeps_every_column() -> Result<()> {
    let row = |first: usize| (first..first + 30_000).map(|x| format!("{x},")).collect::<String>();
    let rows: String = (1..=20).map(|first| format!("{}g{}\n", row(first), first % 2)).collect();
    let file = open(format!("A title\n{}label\n{rows}", row(0)))?;
    assert_eq!(file.names().count(), 30_001);
    let table = file.read(&["1500", "label"].map(Select::guess))?;
    assert_eq!(table.numbers("1500")?, (1501..=1520).map(f64::from).collect::<Vec<_>>());
    assert_eq!(table.factor("label")?.codes, [1, 0].repeat(10));
    assert!(table.rows().lines().eq(3..23));
    Ok(())
}
