//! What could be read two ways is refused, with its line, its column and its cause.

use mle_core::{ErrorKind, Result};
use mle_io::table::Select;

use crate::{assert_says, open, read_all};

#[test]
fn ambiguous_tables_are_refused_with_their_place() {
    let cases: &[(&str, &[&str])] = &[
        ("a,w\n1,10\n2,12 kg\n3,11\n", &["line 3, column `w`", "`12 kg` is not a number"]),
        ("a,w\n1,10\n2,#DIV/0!\n", &["line 3, column `w`", "#DIV/0!"]),
        ("w\n#DIV/0!\n2\n3\n", &["line 2, column `w`", "#DIV/0!"]),
        ("#DIV/0!\n2\n3\n", &["line 1", "#DIV/0!"]),
        ("1..5\n2\n3\n", &["line 1", "1..5"]),
        ("12 kg\n2\n3\n", &["line 1", "12 kg"]),
        ("12kg\n2\n3\n", &["line 1, column 1", "`12kg`"]),
        ("2000 g\n2\n3\n", &["line 1, column 1", "`2000 g`"]),
        ("2000 grams\n2\n3\n", &["line 1, column 1", "`2000 grams`"]),
        (">10 kg\n2\n3\n", &["line 1, column 1", "`>10 kg`"]),
        ("about 1\n2\n3\n", &["line 1, column 1", "`about 1`"]),
        ("Less than 0.5 mg\n2\n3\n", &["line 1, column 1", "0.5 mg"]),
        ("ca. 12kg\n2\n3\n", &["line 1, column 1", "12kg"]),
        ("A survey of pets\nkind\ncat\ndog\ncat\ndog\n", &["line 2", "`kind`", "title"]),
        ("body mass\n12 kg\n2\n3\n", &["line 2", "12 kg"]),
        ("w\n12 kg\n13 kg\n14 kg\n", &["line 2, column `w`", "12 kg"]),
        ("a,w\n1,$3.50\n2,$4.10\n", &["line 2, column `w`", "$3.50"]),
        ("a,w\ns,kg\n1,10\n2,12\n", &["line 2, column `a`", "unit"]),
        ("w\nkg\n10\n12\n", &["line 2, column `w`", "unit"]),
        ("a,b\n1,2\n3\n4,5\n", &["line 3", "1 cell", "2 columns"]),
        ("a,b\n1,2\n3,4,5\n4,5\n", &["line 3", "3 cells"]),
        ("a,b\n1,2,5\n7,4,5\n4,5,5\n", &["line 2", "3 cells"]),
        ("a,b,a\n1,2,3\n", &["line 1", "`a` is a duplicate", "1 and 3"]),
        ("a;b\n1;306\n2;1.010\n", &["line 3, column `b`", "`1.010`", "two ways"]),
        ("a;b\n1;1,234\n2;17\n", &["line 2, column `b`", "two ways"]),
        ("a,b\n1.5,\"1,234\"\n2,17\n", &["line 2, column `b`", "two ways"]),
        ("x\n1,234\n2,345\n5,100\n", &["line 2, column `x`", "two ways"]),
        ("a;b\n1,5;1.234\n2;17\n", &["line 2, column `b`", "two ways"]),
        ("a;b\n1;1.5\n2;2,5\n", &["line 3, column `b`", "another decimal mark"]),
        ("a,b\n1,inf\n2,3\n", &["line 2, column `b`", "not a finite number"]),
        ("a,b\n1,1e999\n2,3\n", &["line 2, column `b`", "not a finite number"]),
        ("a,b\n1,u\n2,\"v\n3,w\n4,x\n", &["line 3", "never closed"]),
        ("a,b\n1,u\n2,\"v\n3,\"w\n4,x\n", &["line 3", "never closed"]),
        ("g,n\na,2\nb,3\nTotal,5\n", &["line 4", "sums"]),
        ("g,n\na,2\n\ng,n\nb,3\nc,4\nd,5\n", &["line 4, column `n`"]),
        ("1,2\n3,4\n", &["line 1", "no names"]),
        ("a,b\n", &["no rows"]),
        ("\n \n", &["empty"]),
        ("a,b\n1,NA\nNA,2\n", &["no row is left", "`a` and `b`"]),
        ("PK\x03\x04\x14\0", &["spreadsheet"]),
        ("a\0b\0", &["binary"]),
    ];
    for (text, words) in cases {
        println!("{text:?}");
        let error = assert_says(open(text).and_then(|file| read_all(&file)), words);
        assert_eq!(error.kind(), ErrorKind::InvalidData);
    }
}

#[test]
fn a_column_that_is_not_used_may_hold_anything() -> Result<()> {
    let table = open("a,b,b\n1,12 kg,\n2,inf,\"1,234\"\n")?.read(&[Select::numbers("a")])?;
    assert_eq!(table.numbers("a")?, [1.0, 2.0]);
    Ok(())
}

#[test]
fn a_name_is_found_in_another_case_or_suggested() -> Result<()> {
    let file = open("Weight,ph,pH\n1,2,3\n")?;
    assert_eq!((file.find("weight")?, file.find("pH")?), ("Weight", "pH"));
    assert_says(file.find("PH"), &["columns 2 and 3"]);
    assert_says(file.find("wieght"), &["did you mean `Weight`?"]);
    assert_says(file.find("z"), &["`Weight`, `ph` and `pH`"]);
    Ok(())
}

#[test]
fn labels_that_differ_only_in_case_are_pointed_out() -> Result<()> {
    let table = read_all(&open("sex\nMale\nmale\nfemale\n")?)?;
    assert!(table.rows().notes()[0].contains("`Male` and `male`"));
    Ok(())
}

#[test]
fn only_a_bound_may_be_infinite_and_no_frequency_negative() -> Result<()> {
    let file = open("a,n\n-Inf,1\n2,-1\n")?;
    assert_eq!(file.read(&[Select::bound("a")])?.numbers("a")?, [f64::NEG_INFINITY, 2.0]);
    assert_says(file.read(&[Select::frequency("n")]), &["line 3, column `n`", "negative"]);
    Ok(())
}

#[test]
fn a_row_of_units_is_refused_whichever_columns_are_used() -> Result<()> {
    let file = open("n,site,w\n,name,kg\n1,a,10\n2,b,12\n3,a,11\n")?;
    for name in ["n", "site"] {
        assert_says(file.read(&[Select::guess(name)]), &["line 2, column `w`", "`kg`", "unit"]);
    }
    // A label that recurs shows a true row.
    let table = open("site,w\na,lost\nb,12\na,11\n")?.read(&[Select::guess("site")])?;
    assert_eq!(table.rows().count(), 3);
    Ok(())
}

#[test]
fn a_label_that_may_be_the_header_is_pointed_out_and_so_is_the_reverse() -> Result<()> {
    for (text, doubtful) in [
        ("eye colour\ngreen\nblue\nblue\n", "`green`"),
        ("Pets\nkind\ncat\ndog\n", "`kind`"),
        ("cat\ndog\nfish\ndog\n", "`cat`"),
    ] {
        let table = read_all(&open(text)?)?;
        assert!(table.rows().count() == 3 && table.rows().notes()[0].contains(doubtful), "{text}");
    }
    let pets = "cat\ndog\n".repeat(10);
    assert_says(read_all(&open(format!("Pets\nkind\n{pets}"))?), &["line 2", "`kind`", "title"]);
    assert!(read_all(&open(format!("kind\n{pets}"))?)?.rows().notes().is_empty());
    Ok(())
}
