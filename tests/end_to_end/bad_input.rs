//! Bad input gets an error that names the place and the cause, and nothing is lost.

use crate::sandbox::tables::{loans, table};
use crate::sandbox::{Sandbox, column};

/// The synthetic loans with one line replaced.
fn with_line(number: usize, line: &str) -> String {
    loans(200)
        .lines()
        .enumerate()
        .map(|(index, old)| format!("{}\n", if index + 1 == number { line } else { old }))
        .collect()
}

#[test]
fn a_bad_table_is_refused_and_the_old_model_survives() {
    let cases: [(Vec<u8>, &[&str]); 15] = [
        (
            with_line(9, "1,2024-01-01,5,0.5,2,Own,EU,\"bad\n2,2024-01-01,5,0.5,2,Own,EU,bad\"")
                .into(),
            &["line 9", "quote"],
        ),
        (with_line(2, "no,day,EUR,share,years,,,").into(), &["line 2", "\"no\"", "not a number"]),
        (
            table("x,status", 99, |row, _| {
                format!(
                    "{},{}",
                    if row % 3 > 0 { "unknown".into() } else { row.to_string() },
                    row % 2
                )
            })
            .into(),
            &["line 3", "\"unknown\" in column \"x\"", "--type \"x=category\""],
        ),
        ("".into(), &["data.csv is empty"]),
        ("income,status\n".into(), &["data.csv has a header but no rows"]),
        ("income,statsu\n1,a\n".into(), &["no column \"status\"", "did you mean \"statsu\"?"]),
        ("a,a,status\n1,2,x\n".into(), &["line 1", "two columns are named \"a\""]),
        ("a,status\n1,x\n2,x\n".into(), &["\"status\"", "holds only \"x\""]),
        (table("a,status", 100, |row, _| format!("1,{row}.5")).into(), &["100 different values"]),
        (
            table("id,status", 100, |row, _| format!("{row},{}", row % 2)).into(),
            &["no column to learn from", "identifier"],
        ),
        (
            with_line(7, "1,2024-01-01,5\n0,0.5,2,Own,EU,bad").into(),
            &["data.csv, line 7", "3 cells", "header has 8"],
        ),
        (
            with_line(9, "1,2024-01-01,lots,0.5,2,Own,EU,bad").into(),
            &["line 9", "\"lots\" in column \"income\" is not a number"],
        ),
        (with_line(9, "1,2024-01-01,5,0.5,2,Own,EU,\"bad").into(), &["line 9", "quote"]),
        (
            table("pay;status", 100, |row, _| {
                format!("0{}5;{}", if row == 7 { '.' } else { ',' }, row % 2)
            })
            .into(),
            &["line 9", "\"0.5\"", "decimal comma"],
        ),
        (b"a\0,\0s\0t\0\n\0".into(), &["line 1", "not text", "--encoding utf-16le"]),
    ];
    let sandbox = Sandbox::with("m.slm", "old");
    let train = "scorelet train data.csv --target status -o m.slm";
    sandbox.fails(train, &["cannot read data.csv"]);
    for (csv, words) in cases {
        sandbox.write("data.csv", csv);
        sandbox.fails(train, words);
    }
    assert_eq!(sandbox.ok("cat m.slm; ls -A"), "olddata.csv\nm.slm\n");
}

#[test]
fn line_numbers_hold_for_every_line_ending() {
    let sandbox = Sandbox::new();
    let faulty = with_line(9, "\n\n1,2024-01-01,lots,0.5,2,Own,EU,bad");
    for ending in ["\n", "\r\n", "\r"] {
        sandbox.write("data.csv", faulty.replace('\n', ending));
        sandbox.fails("scorelet train data.csv --target status", &["line 11:"]);
    }
}

#[test]
fn bad_options_say_what_is_possible() {
    let sandbox = Sandbox::with("data.csv", loans(100));
    sandbox.write("other.csv", "status\nbad\n");
    let cases: [(&str, &[&str]); 8] = [
        ("--model boost --set tres=5", &["no setting \"tres\"", "trees, leaves"]),
        ("--model mlp --set hidden=0", &["hidden cannot be \"0\"", "100,85"]),
        ("--set trees=5", &["auto has no setting", "--model"]),
        ("--ignore incme", &["did you mean \"income\"?"]),
        ("--positive fine", &["no label \"fine\"", "\"bad\", \"good\""]),
        ("--holdout 20", &["from 0 to 0.9"]),
        ("--test other.csv", &["other.csv has no column \"income\""]),
        ("-o missing/m.slm", &["there is no folder missing"]),
    ];
    for (options, words) in cases {
        sandbox.fails(&format!("scorelet train data.csv --target status {options}"), words);
    }
}

#[test]
fn an_input_is_never_overwritten() {
    let sandbox = Sandbox::with("data.csv", loans(100));
    sandbox.ok("scorelet train data.csv --target status --model lda -o m.slm; ln -s data.csv link.csv; ln data.csv twin.csv");
    let model = sandbox.read("m.slm");
    for command in [
        "train data.csv --target status -o ./data.csv",
        "predict m.slm data.csv -o link.csv",
        "predict m.slm data.csv -o twin.csv",
        "predict m.slm - -o data.csv <data.csv",
        "predict m.slm data.csv -o m.slm",
        "export m.slm --to c -o m.slm",
    ] {
        sandbox.fails(&format!("scorelet {command}"), &["is an input"]);
    }
    assert!(sandbox.read("data.csv") == loans(100).as_bytes() && sandbox.read("m.slm") == model);
}

#[test]
fn a_damaged_model_is_named_by_every_command() {
    let sandbox = Sandbox::with("data.csv", loans(100));
    sandbox.ok("scorelet train data.csv --target status --model lda -o m.slm; echo old >out.csv");
    let whole = sandbox.read("m.slm");
    let mut flipped = whole.clone();
    flipped[200] ^= 4;
    for (bytes, cause) in [
        (&whole[..300], "truncated"),
        (&flipped, "damaged"),
        (b"id,name\n", "not a Scorelet model"),
        (b"", "empty"),
    ] {
        sandbox.write("m.slm", bytes);
        for command in [
            "predict m.slm data.csv -o out.csv",
            "eval m.slm data.csv",
            "inspect m.slm",
            "bench m.slm data.csv",
        ] {
            sandbox.fails(&format!("scorelet {command}"), &["cannot open m.slm", cause]);
        }
    }
    assert_eq!(sandbox.read("out.csv"), b"old\n");
}

#[test]
fn predict_scores_the_other_rows_but_eval_stops() {
    let sandbox = Sandbox::with("data.csv", loans(200));
    sandbox.ok("scorelet train data.csv --target status --model lda -o m.slm");
    let clean = sandbox.ok("scorelet predict m.slm data.csv --keep id");
    for (line, cause) in [
        ("77,2024-01-01,lots,0.5,2,Own,EU,bad", "is not a number"),
        ("77,short", "2 cells"),
        ("77,2024-01-01,5,0.5,2,\"Own,EU,bad", "quote"),
    ] {
        sandbox.write("new.csv", with_line(4, line));
        let predicted = sandbox.fails(
            "scorelet predict m.slm new.csv --keep id",
            &["new.csv, line 4", cause, "1 of 200 rows"],
        );
        let mut expected = column(&clean, "p_bad");
        expected[2] = "";
        assert_eq!(column(&predicted, "p_bad"), expected);
        assert!(
            predicted.lines().nth(3).unwrap().starts_with("77,,,,") && predicted.contains(cause)
        );
        sandbox.fails("scorelet eval m.slm new.csv", &["new.csv, line 4", cause]);
    }
    sandbox.write("new.csv", with_line(4, "77,2024-01-01,5,0.5,2,Own,EU,unsure"));
    sandbox.fails("scorelet eval m.slm new.csv", &["line 4", "\"unsure\""]);
}

#[test]
fn a_table_past_a_limit_is_refused_in_little_memory() {
    let sandbox = Sandbox::new();
    let train = "scorelet train data.csv --target status --threads 1";
    for (text, limit) in [
        ("seq -s, 16385", "the limit is 16384"),
        ("echo 'x,status\n1,\"'; yes | head -c 20000000", "limit of 16 MiB"),
        ("head -c 20000000 /dev/zero | tr '\\0' ,", "limit of 16 MiB"),
        ("echo status; yes a | head -n 20000001", "at most 20000000 rows"),
    ] {
        sandbox.fails(&format!("({text}) >data.csv; ulimit -v 500000; {train}"), &[limit]);
    }
}

#[test]
fn an_interrupted_command_leaves_the_old_file_and_no_other() {
    let sandbox = Sandbox::with("data.csv", loans(5_000));
    sandbox.ok("scorelet train data.csv --target status --model lda -o m.slm; echo old >out.csv");
    // The pipe stays open, so the command is still at work when the signal comes.
    let interrupt = "mkfifo rows; \"$SCORELET\" predict m.slm rows -o out.csv & exec 3>rows
        kill -INT $!; wait $! || echo $?; rm rows";
    assert_eq!(sandbox.ok(interrupt), "130\n");
    let full = "trap '' XFSZ; ulimit -f 8; scorelet predict m.slm data.csv -o out.csv";
    sandbox.fails(full, &["cannot write"]);
    assert_eq!(sandbox.ok("cat out.csv; ls -A"), "old\ndata.csv\nm.slm\nout.csv\n");
    let closed =
        sandbox.ok("(scorelet predict m.slm data.csv; echo $? >&2) 2>log | head -c1; cat log");
    assert_eq!(closed, "p0\n");
}
