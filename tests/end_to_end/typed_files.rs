//! Parquet keeps its types and its rows, coming in and going out.

use crate::sandbox::tables::{loans, table};
use crate::sandbox::{Sandbox, column};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::json;

const TABLES: &str = "$REPO/fixtures/tables";

/// A folder with a model of the one field `x`.
fn with_model() -> Sandbox {
    let csv = table("x,y", 50, |row, _| format!("{0},{0}", row % 2));
    let sandbox = Sandbox::with("data.csv", csv);
    sandbox.ok("scorelet train data.csv --target y --model logistic -o m.slm");
    sandbox
}

/// Each row of a Parquet file, as the `parquet` crate's own row reader gives it.
fn parquet_rows(sandbox: &Sandbox, name: &str) -> Vec<Vec<(String, Field)>> {
    let file = SerializedFileReader::new(std::fs::File::open(sandbox.path(name)).unwrap()).unwrap();
    file.get_row_iter(None).unwrap().map(|row| row.unwrap().into_columns()).collect()
}

#[test]
fn strings_of_digits_stay_categories() {
    let sandbox = Sandbox::new();
    let train =
        format!("scorelet train {TABLES}/coded_strings.parquet --target y --model lda -o m.slm");
    assert_eq!(sandbox.json(&train)["fields"][0]["type"], "category");
    assert!(sandbox.read("m.slm").windows(3).any(|bytes| bytes == b"010"));
    assert_eq!(
        sandbox.json(&format!("{train} --type branch=number"))["fields"][0]["type"],
        "number"
    );
}

#[test]
fn durations_and_periods_are_no_inputs_unless_asked_for() {
    let train = format!("scorelet train {TABLES}/durations.parquet --target y --model lda");
    let left_out = |options: &str| {
        let trained = Sandbox::new().json(&format!("{train} {options}"));
        trained["left_out"]
            .as_array()
            .unwrap()
            .iter()
            .map(|own| own["column"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(left_out(""), ["waited", "month"]);
    assert_eq!(left_out("--type waited=number"), ["month"]);
}

#[test]
fn a_pandas_index_is_no_input() {
    let train = format!("scorelet train {TABLES}/pandas_index.parquet --target y --model lda");
    let trained = Sandbox::new().json(&train);
    assert_eq!(
        trained["left_out"],
        json!([{"column": "__index_level_0__", "reason": "it is the table's index"}])
    );
}

#[test]
fn every_type_is_read_and_a_row_of_missing_values_is_still_a_row() {
    let expected = [
        ("flag", ["true", "", "false"]),
        ("small", ["-3", "", "7"]),
        ("unsigned", ["18446744073709551615", "", "1"]),
        ("half", ["0.5", "", "-2"]),
        ("single", ["0.1", "", "3"]),
        ("whole", ["1", "", "-20"]),
        ("money", ["1.50", "", "-0.05"]),
        ("day", ["2024-02-29", "", "1969-12-31"]),
        ("moment", ["2024-02-29 18:30:00.25", "", "2024-03-01"]),
        ("clock", ["09:05:00", "", "23:59:59"]),
        ("code", ["010", "", "é"]),
    ];
    let keep: String = expected.iter().map(|(name, _)| format!(" --keep {name}")).collect();
    let predicted =
        with_model().ok(&format!("scorelet predict m.slm {TABLES}/types.parquet{keep}"));
    for (name, cells) in expected {
        assert_eq!(column(&predicted, name), cells, "{name}");
    }
    assert_eq!(column(&predicted, "notes"), ["", "x: unexpected gap", ""]);
}

#[test]
fn predictions_in_parquet_are_those_in_csv() {
    let sandbox = Sandbox::with("data.csv", loans(300));
    sandbox.ok(
        "scorelet train data.csv --target status --model logistic --bad bad --cutoffs 0.3 -o m.slm",
    );
    // These fill several row groups, and the last cannot be scored.
    sandbox.write("new.csv", loans(70_000) + "7,short\n");
    let predict = "scorelet predict m.slm new.csv --keep id --reasons 1";
    let csv = sandbox.fails(predict, &["1 of 70001"]);
    sandbox.fails(&format!("{predict} -o scores.parquet"), &["1 of 70001"]);
    let rows = parquet_rows(&sandbox, "scores.parquet");
    assert_eq!(rows.len(), 70_001);
    assert!(rows[0].iter().map(|(name, _)| name).eq(csv.lines().next().unwrap().split(',')));
    assert!(matches!(rows[0][2].1, Field::Float(_)));
    for (row, line) in rows.iter().zip(csv.lines().skip(1)) {
        for ((name, field), cell) in row.iter().zip(line.split(',')) {
            match field {
                Field::Null => assert_eq!(cell, "", "{name}"),
                Field::Float(number) => assert_eq!(cell.parse(), Ok(*number), "{name}"),
                text => assert_eq!(*text, Field::Str(cell.into()), "{name}"),
            }
        }
    }
}

#[test]
fn kept_columns_keep_their_types_and_no_rows_give_a_valid_file() {
    let sandbox = with_model();
    let keep = "--keep flag --keep small --keep day";
    sandbox.ok(&format!("scorelet predict m.slm {TABLES}/types.parquet {keep} -o out.parquet"));
    let first = parquet_rows(&sandbox, "out.parquet").remove(0);
    let expected =
        [Field::Bool(true), Field::Int(-3), Field::TimestampMicros(1_709_164_800_000_000)];
    assert!(first.iter().map(|(_, field)| field).take(3).eq(&expected), "{first:?}");

    sandbox.ok("echo x | scorelet predict m.slm - -o out.parquet");
    assert!(parquet_rows(&sandbox, "out.parquet").is_empty());
}
