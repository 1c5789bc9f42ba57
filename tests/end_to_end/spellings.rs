//! A value means the same however it is spelled, and a column is read by its own cells.

use crate::sandbox::letters::text_model;
use crate::sandbox::tables::{Dice, table};
use crate::sandbox::{Sandbox, column, numbers};

const TRAIN: &str = "scorelet train t.csv --target bad --model logistic -o m.slm";
const PREDICT: &str = "scorelet predict m.slm new.csv";

/// A table whose column `value` takes one of `levels` levels, and whose risk is high at the odd ones.
fn with_column(levels: usize, spell: impl Fn(usize, usize) -> String) -> String {
    table("value,bad", 800, |row, dice| {
        let level = dice.below(levels);
        format!("{},{}", spell(level, row), u8::from(dice.share() < [0.1, 0.8][level % 2]))
    })
}

fn first_field(csv: String) -> serde_json::Value {
    Sandbox::with("t.csv", csv).json(TRAIN)["fields"][0].clone()
}

#[test]
fn a_column_that_the_model_does_not_use_changes_no_score() {
    let sandbox =
        Sandbox::with("t.csv", with_column(40, |level, _| format!("{:.2}", level as f64 / 9.0)));
    sandbox.ok(TRAIN);
    let risk = |csv: &[u8], options: &str| {
        sandbox.write("new.csv", csv);
        sandbox.ok(&format!("{PREDICT} {options} | tail -n 1 | rev | cut -d, -f1-3"))
    };
    let alone = risk(b"value\n1.25\n", "");
    assert_eq!(risk(b"value,tags\n1.250,\"1,2\"\n", ""), alone);
    assert_eq!(risk(b"value,tags\n1.250,\"1,2\"\n", "--keep tags"), alone);
    sandbox.write("new.csv", "value;tags\n1.250;1,2\n");
    sandbox.fails(PREDICT, &["\"1.250\"", "--decimal"]);

    let thousandths = with_column(40, |level, _| format!("1.{:03}", 25 * level));
    let with_tags =
        |tags: &str| thousandths.replace('\n', &format!(",{tags}\n")).replacen(tags, "tags", 1);
    let range = first_field(thousandths.clone())["range"].clone();
    assert_eq!(first_field(with_tags("\"1,2\""))["range"], range);

    sandbox.write("t.csv", with_column(2, |level, _| ["Köln", "Zürich"][level].into()));
    sandbox.ok(TRAIN);
    let mixed_encodings = ["value,name\nZürich,".as_bytes(), b"Ren\xe9\n"].concat();
    assert_eq!(risk(&mixed_encodings, ""), risk("value\nZürich\n".as_bytes(), ""));
}

#[test]
fn codes_stay_codes_and_amounts_stay_amounts() {
    let codes: [fn(usize) -> String; 3] = [
        |level| (41_000_001 + level).to_string(),
        |level| format!("{:05}", 1_157 * (level + 1)),
        |level| ["1E2", "10E1", "2E2", "3E1", "4E1", "5E1", "6E1", "7E1"][level].into(),
    ];
    for code in codes {
        let field = first_field(with_column(8, |level, _| code(level)));
        assert_eq!(field["categories"].as_array().unwrap().len(), 8, "{}", code(0));
    }
    let padded =
        |_, row: usize| format!("{:07}", if row.is_multiple_of(3) { row * row % 7_919 } else { 0 });
    assert_eq!(first_field(with_column(8, padded))["type"], "number");
    assert_eq!(
        first_field(with_column(8, |level, _| format!("{}E2", level + 1)))["type"],
        "number"
    );

    let stamps = with_column(8, |_, row| (1_700_000_000 + row / 2 * 50).to_string());
    assert!(Sandbox::with("t.csv", stamps).warnings(TRAIN).contains("7 digits"));
}

#[test]
fn record_numbers_are_left_out_and_facts_about_contacts_are_kept() {
    let csv = table("Ticket #,LoanNr_ChkDgt,address_state,mobile_brand,bad", 600, |row, dice| {
        let unique = 100_000 + row * 7_919 % 600 * 613;
        format!("{unique},{},s{},b{},{}", unique + 7, dice.below(20), dice.below(15), dice.below(2))
    });
    let trained = Sandbox::with("t.csv", csv).json(TRAIN);
    let names = |list: &str, key: &str| -> Vec<String> {
        trained[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|own| own[key].as_str().unwrap().into())
            .collect()
    };
    assert_eq!(names("left_out", "column"), ["Ticket #", "LoanNr_ChkDgt"]);
    assert_eq!(names("fields", "name"), ["address_state", "mobile_brand"]);
}

#[test]
fn truth_values_carry_over_from_training_to_scoring() {
    let new =
        "value,bad\nTrue,yes\nTRUE,true\n1,1.0\n1.0,Y\nyes,1\nt,1\nFalse,no\n0,false\nno,0\nN,0\n";
    for pair in [["False", "True"], ["0", "1"], ["no", "yes"], ["N", "Y"]] {
        let csv = with_column(2, |level, _| pair[level].into());
        let sandbox = Sandbox::with("t.csv", csv);
        sandbox.write("new.csv", new);
        sandbox.ok(&format!("{TRAIN} --bad yes"));
        let predicted = sandbox.ok(PREDICT);
        let risks = numbers(&predicted, "p_1");
        assert_eq!(risks, [[risks[0]; 6].as_slice(), &[risks[9]; 4]].concat(), "{pair:?}");
        assert!(risks[0] > 0.7 && risks[9] < 0.2 && column(&predicted, "notes") == [""; 10]);
        assert_eq!(sandbox.json("scorelet eval m.slm new.csv")["accuracy"], 1.0);
    }
    let sandbox = Sandbox::with("t.csv", with_column(40, |level, _| level.to_string()));
    sandbox.write("new.csv", "value\nyes\n");
    sandbox.fails(&format!("{TRAIN}; {PREDICT}"), &["\"yes\"", "not a number"]);
}

#[test]
fn spellings_of_one_value_are_one_category_and_a_stored_one_wins() {
    let mixed = |level: usize, row: usize| match (level, row % 2) {
        (3, _) => "3+".into(),
        (_, 0) => format!("{level}.0"),
        _ => level.to_string(),
    };
    assert_eq!(
        first_field(with_column(4, mixed))["categories"],
        serde_json::json!(["0", "1", "2", "3+"])
    );

    let sandbox = Sandbox::with(
        "t.csv",
        with_column(4, |level, _| ["1", "yes", "01", "other"][level].into()),
    );
    sandbox.write("new.csv", "value\n1\nyes\n01\n1.0\n");
    sandbox.ok(TRAIN);
    let risks = numbers(&sandbox.ok(PREDICT), "p_1");
    assert!(
        risks[0] < 0.2 && risks[1] > 0.7 && risks[2] != risks[0] && risks[3] == risks[0],
        "{risks:?}"
    );
}

#[test]
fn a_missing_value_gives_the_clean_files_model_however_it_is_spelled() {
    let model = |missing: &[&str], no_label: &str| {
        let csv = table("region,bad", 600, |row, dice: &mut Dice| {
            let region = ["EU", "NA", missing[row % missing.len()]][dice.below(3)];
            format!("{region},{}", ["yes", "no", "no", no_label][dice.below(4)])
        });
        // A row of only missing values would be an empty one, so each gets an amount.
        let csv: String =
            csv.lines().enumerate().map(|(row, line)| format!("{line},x{}\n", row % 2)).collect();
        let sandbox = Sandbox::with("t.csv", csv);
        let trained = sandbox.json(TRAIN);
        assert_eq!(trained["fields"][0]["categories"], serde_json::json!(["EU", "NA"]));
        sandbox.read("m.slm")
    };
    assert!(model(&["N/A", "#N/A", "<NA>", "NaN", "null"], "NA") == model(&[""], ""));

    let regions =
        table("x,bad", 300, |row, _| format!("{},{}", row % 7, ["EU", "NA", "APAC"][row % 3]));
    let trained = Sandbox::with("t.csv", regions).json(TRAIN);
    assert_eq!(trained["classes"], serde_json::json!(["APAC", "EU", "NA"]));
}

#[test]
fn mixed_units_are_refused_with_both_cells() {
    for (usual, odd) in [("12", "14%"), ("12%", "14"), ("$12", "¥1400"), ("12 EUR", "£14")] {
        let csv = with_column(2, |_, row| if row % 9 == 5 { odd } else { usual }.into());
        let sandbox = Sandbox::with("t.csv", csv);
        let cells = [format!("{usual:?}"), format!("{odd:?}")];
        sandbox.fails(TRAIN, &[&cells[0], &cells[1], "line 7"]);
        sandbox.ok("mv t.csv new.csv");
        sandbox.write("t.csv", with_column(20, |level, _| usual.replace("12", &level.to_string())));
        sandbox.fails(&format!("{TRAIN}; {PREDICT}"), &[&cells[0], &cells[1], "89 of 800"]);
    }
}

#[test]
fn other_forms_are_named_and_a_table_with_no_header_is_read() {
    let csv = table("a,b,c,bad", 60, |row, dice| {
        format!("{:.2},t,{},{}", dice.share(), ["t", "f"][row % 2], ["+", "-"][dice.below(2)])
    });
    let rows = csv.split_once('\n').unwrap().1;
    for (contents, form) in [
        (rows.to_owned(), "--no-header"),
        (csv.replace(',', " "), "separated by spaces"),
        (format!("% Credit\n@RELATION loans\n@attribute a numeric\n@data\n{rows}"), "ARFF"),
        ("[\n {\"a\": 1, \"bad\": 0}]".into(), "JSON"),
        ("{\"a\": 1, \"bad\": 0}\n{\"a\": 2, \"bad\": 1}\n".into(), "JSON"),
        ("SQLite format 3\0".into(), "SQLite"),
    ] {
        Sandbox::with("t.csv", contents).fails(TRAIN, &[form]);
    }
    let sandbox = Sandbox::with("rows.data", rows);
    sandbox.write("t.csv", &csv);
    sandbox.ok(TRAIN);
    sandbox.ok("scorelet train rows.data --no-header --target column4 --model logistic -o n.slm");
    let predicted = sandbox.ok("scorelet predict n.slm rows.data --no-header");
    assert_eq!(predicted, sandbox.ok("scorelet predict m.slm t.csv"));
    assert!(column(&predicted, "prediction").iter().all(|label| ["+", "-"].contains(label)));
}

#[test]
fn a_piped_table_of_documents_needs_its_column_as_a_file_does() {
    let sandbox = Sandbox::with("m.slm", text_model("svm", 3));
    sandbox.write("t.csv", "id,message\n1,my card was stolen\n2,the fee is too high\n");
    for input in ["t.csv", "- <t.csv"] {
        sandbox
            .fails(&format!("scorelet predict m.slm {input}"), &["no column \"body\"", "--text"]);
    }
    sandbox.write("letter", "Dear Sir, my card was stolen\nwith my wallet, and my pin\n");
    assert_eq!(sandbox.ok("scorelet predict m.slm - <letter").lines().count(), 2);
    sandbox.write("list", "message\nmy card was stolen\nthe fee is too high\n");
    let warnings = sandbox.warnings("scorelet predict m.slm - <list");
    assert!(warnings.contains("column \"message\"") && warnings.contains("--text"), "{warnings}");
}

#[test]
fn tone_marks_tell_words_apart() {
    let csv = table("body,topic", 300, |row, dice| {
        let filler = ["hàng", "được", "tôi", "nay", "tiền", "không"];
        let mut words: Vec<&str> = (0..5).map(|_| filler[dice.below(6)]).collect();
        words.insert(dice.below(5), ["bán", "bàn", "ban"][row % 3]);
        format!("{},t{}", words.join(" "), row % 3)
    });
    let sandbox = Sandbox::with("t.csv", csv);
    let trained = sandbox.json("scorelet train t.csv --target topic --text body -o m.slm");
    assert_eq!(trained["test"]["accuracy"], 1.0);
    sandbox
        .write("new.csv", "body\ntôi bàn tiền nay\nTO\u{302}I BA\u{300}N TIE\u{302}\u{300}N NAY\n");
    let shares = numbers(&sandbox.ok(PREDICT), "p_t1");
    assert!(shares[0] > 0.9 && shares[0] == shares[1], "{shares:?}");
}

#[test]
fn a_percentage_is_refused_only_where_training_had_plain_numbers_above_one() {
    let sandbox = Sandbox::with("new.csv", "value\n45%\n");
    for (before, after, is_taken) in [("0.", "", true), ("", "0%", true), ("", "", false)] {
        sandbox.write("t.csv", with_column(9, |level, _| format!("{before}{}5{after}", level + 1)));
        sandbox.ok(TRAIN);
        if is_taken {
            sandbox.ok(PREDICT);
        } else {
            sandbox.fails(PREDICT, &["line 2", "\"45%\"", "training had plain numbers"]);
        }
    }
}

#[test]
fn columns_that_the_model_does_not_use_may_share_a_name() {
    let sandbox = Sandbox::with("t.csv", with_column(2, |level, _| level.to_string()));
    sandbox.ok(TRAIN);
    sandbox.write("new.csv", "value\n1\n");
    let clean = sandbox.ok(PREDICT);
    sandbox.write("new.csv", "id,value,id\n7,1,7\n");
    assert_eq!(sandbox.ok(PREDICT), clean);
    sandbox.write("new.csv", "value,value\n1,0\n");
    sandbox.fails(PREDICT, &["two columns are named \"value\""]);
}
