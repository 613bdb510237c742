//! No fault of the disk or the pipe, and no slip of the user's, loses a file.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use crate::{FIT, Folder, TABLE, assert_ends, text};

#[test]
fn an_output_never_overwrites_the_input_or_another_output() {
    let folder = Folder::with(TABLE);
    let path = |name| folder.0.path().join(name);
    symlink("data.csv", path("link")).unwrap();
    fs::hard_link(path("data.csv"), path("twin")).unwrap();
    for flags in [
        &["--save", "./data.csv"][..],
        &["--plot", "link"],
        &["--save", "twin"],
        &["--save", "new", "--plot", "./new"],
    ] {
        assert_ends(&folder.fit(flags), 2, "would overwrite");
    }
    let mut piped = folder.mle(&["classify", "-", "kind ~ size", "--save", "data.csv"]);
    assert_ends(
        &piped.stdin(File::open(path("data.csv")).unwrap()).output().unwrap(),
        2,
        "would overwrite",
    );
    for flags in [&[][..], &["--json"]] {
        let appended = File::options().append(true).open(path("data.csv")).unwrap();
        assert_ends(
            &folder.mle(&FIT).args(flags).stdout(appended).output().unwrap(),
            2,
            "would overwrite",
        );
    }
    assert_eq!(folder.read("data.csv"), TABLE);
}

#[test]
fn an_unwritable_output_is_found_before_the_input_is_read() {
    assert_ends(&Folder::with("").fit(&["--save", "absent/model.json"]), 1, "cannot be written");
}

#[test]
fn a_save_keeps_links_and_permissions() {
    let folder = Folder::with(TABLE);
    let path = |name| folder.0.path().join(name);
    let mode = |name| fs::metadata(path(name)).unwrap().permissions().mode() & 0o777;
    symlink("model.json", path("latest")).unwrap();
    assert_ends(&folder.fit(&["--save", "latest"]), 0, "");
    assert_eq!(mode("model.json"), mode("data.csv"));

    fs::set_permissions(path("model.json"), Permissions::from_mode(0o600)).unwrap();
    assert_ends(&folder.fit(&["--save", "latest"]), 0, "");
    assert!(path("latest").is_symlink() && mode("model.json") == 0o600);
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 3);
}

#[test]
fn a_save_that_is_cut_short_leaves_the_old_file_whole() {
    let folder = Folder::with(TABLE);
    folder.write("model.json", "the old model");
    // Past the limit on a file's size a write fails or, unless the signal is ignored, kills.
    for trap in ["trap '' XFSZ;", ""] {
        let script = format!("{trap} ulimit -c 0; ulimit -f 0; exec \"$@\" --save model.json");
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &script, "sh", env!("CARGO_BIN_EXE_mle")])
            .args(FIT)
            .current_dir(&folder.0);
        assert!(!shell.output().unwrap().status.success());
        assert_eq!(folder.read("model.json"), "the old model");
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let folder = Folder::with(TABLE);
    let full = File::options().write(true).open("/dev/full").unwrap();
    assert_ends(&folder.mle(&FIT).stdout(full).output().unwrap(), 1, "cannot be written");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with(TABLE);
    folder.fit(&["--save", "model.json"]);
    for arguments in [&FIT[..], &["predict", "model.json", "data.csv"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.mle(arguments).stdout(Stdio::from(writer)).output().unwrap();
        assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), ""));
    }
}
