//! Tables as people save them, and what their columns are taken for.

use crate::sandbox::tables::{loans, table};
use crate::sandbox::{Sandbox, column};
use serde_json::json;

const TRAIN: &str = "scorelet train data.csv --target status --model logistic -o m.slm";

fn types(trained: &serde_json::Value) -> String {
    let field = |field: &serde_json::Value| {
        format!("{}:{} ", field["name"].as_str().unwrap(), field["type"].as_str().unwrap())
    };
    trained["fields"].as_array().unwrap().iter().map(field).collect()
}

#[test]
fn dates_and_identifiers_are_left_out_and_named() {
    let sandbox = Sandbox::with("data.csv", loans(400));
    let trained = sandbox.json(TRAIN);
    assert_eq!(
        types(&trained),
        "income:number ratio:number years:number home:category region:category "
    );
    assert_eq!(
        trained["left_out"],
        json!([{"column": "id", "reason": "it is an identifier"}, {"column": "opened", "reason": "it holds dates"}])
    );
    assert!(
        String::from_utf8(sandbox.run(TRAIN).stderr).unwrap().contains("left out column \"id\"")
    );
    let overruled = sandbox.json(&format!(
        "{TRAIN} --type id=number --type opened=category --type years=category --ignore ratio"
    ));
    assert_eq!(
        types(&overruled),
        "id:number opened:category income:number years:category home:category region:category "
    );
}

#[test]
fn unique_amounts_are_numbers_but_names_and_account_numbers_are_not() {
    let csv = table("amount,accountNo,name,children,fixed,status", 300, |row, dice| {
        let children = ["0", "1", "2", "3+"][dice.below(4)];
        format!(
            "{},{},person {row},{children},7,{}",
            1000 * row + dice.below(999),
            4_000_000_000_000 + 977 * row,
            row % 2
        )
    });
    assert_eq!(
        types(&Sandbox::with("data.csv", csv).json(TRAIN)),
        "amount:number children:category "
    );
}

#[test]
fn dates_written_as_numbers_are_left_out() {
    let csv = table("opened,start_date,pay,status", 100, |row, dice| {
        format!(
            "202401{:02},{},{},{}",
            1 + row % 28,
            45_000 + row % 9,
            45_000 + dice.below(9),
            row % 2
        )
    });
    assert_eq!(types(&Sandbox::with("data.csv", csv).json(TRAIN)), "pay:number ");
}

#[test]
fn a_code_still_matches_after_a_spreadsheet_has_made_a_number_of_it() {
    let csv = table("branch,status", 100, |row, _| ["01,bad", "2.0,good"][row % 2].into());
    let sandbox = Sandbox::with("data.csv", csv);
    sandbox.ok(&format!("{TRAIN} --type branch=category"));
    sandbox.write("new.csv", "branch\n1\n2\n");
    let predicted = sandbox.ok("scorelet predict m.slm new.csv");
    assert_eq!(
        [column(&predicted, "prediction"), column(&predicted, "notes")],
        [["bad", "good"], [""; 2]]
    );
}

#[test]
fn kept_cells_pass_unchanged_unless_a_spreadsheet_would_run_them() {
    let sandbox =
        Sandbox::with("data.csv", table("x,status", 50, |row, _| format!("{0},{0}", row % 2)));
    sandbox.ok(TRAIN);
    let plain = ["007", "12345678901234567890", "1e5", " a b ", "-5", "-1.5", "-$5", "-", "NA"];
    let formulas = ["=1+1", "@SUM(A1)", "-2+3", "+A1", " =1", "-inf"];
    let rows = plain.iter().chain(&formulas).map(|cell| format!("{cell},1\n"));
    sandbox.write("new.csv", format!("ref,x\n{}", rows.collect::<String>()));
    let predicted = sandbox.ok("scorelet predict m.slm new.csv --keep ref");
    let kept = column(&predicted, "ref");
    assert_eq!(kept[..plain.len()], plain);
    assert_eq!(kept[plain.len()..], formulas.map(|cell| format!("'{cell}")));
}

#[test]
fn a_list_in_every_row_does_not_decide_the_delimiter() {
    let csv = table("tags,status", 60, |row, _| ["a|b|c|d,bad", "a|b|c|e,good"][row % 2].into());
    assert_eq!(types(&Sandbox::with("data.csv", csv).json(TRAIN)), "tags:category ");
}

#[test]
fn prose_is_not_taken_for_a_header_or_for_rows() {
    let prose = "\"Title; a|b\n\nHe said, \"\"no\"\".\nstatus,text\n\tYes, 5\"";
    let csv = table("status,text", 60, |row, _| {
        ["good,\"Hello\nWell, yes\"".into(), format!("bad,{prose}")][row % 2].clone()
    });
    let sandbox = Sandbox::with("data.csv", csv);
    sandbox.ok(&format!("{TRAIN} --type text=category"));
    let predicted = sandbox.json("scorelet predict m.slm data.csv --keep text");
    assert_eq!(predicted["rows"], 60);
    assert_eq!(
        predicted["predictions"][1]["text"],
        prose[1..prose.len() - 1].replace("\"\"", "\"")
    );
}

#[test]
fn a_category_named_na_is_not_a_gap() {
    let csv = table("region,status", 300, |row, _| ["NA,bad", ",good", "EU,good"][row % 3].into());
    let sandbox = Sandbox::with("data.csv", csv);
    assert_eq!(sandbox.json(TRAIN)["test"]["accuracy"], 1.0);
}

#[test]
fn cells_match_in_any_case_and_the_unusual_is_noted() {
    let sandbox = Sandbox::with("data.csv", loans(400));
    sandbox.ok(TRAIN);
    let rows = [
        "Île,Rent,N/A,0.5,50000",
        " ÎLE , rENT,,.5,5e4",
        "île,RENT,nan,0.50,50000.0",
        "EU,Castle,2,0.5,",
        "EU,Yurt,2,0.5,?",
    ];
    sandbox.write("new.csv", format!("Region,home,years,ratio,income\n{}\n", rows.join("\n")));
    let predicted = sandbox.ok("scorelet predict m.slm new.csv");
    let scores = column(&predicted, "p_bad");
    assert_eq!([scores[1], scores[2], scores[4]], [scores[0], scores[0], scores[3]]);
    assert_eq!(column(&predicted, "notes")[..3], [""; 3]);
    assert!(
        predicted.contains("income: unexpected gap; home: unknown category \"\"Castle\"\""),
        "{predicted}"
    );
}

#[test]
fn an_empty_row_is_scored_only_where_it_could_be_an_applicant() {
    let sandbox = Sandbox::with("data.csv", loans(100) + ",,,,,,,\n  \n");
    sandbox.write("fields.csv", "income,ratio,years,home,region\n,,,,\n  \n");
    sandbox.ok(TRAIN);
    assert_eq!(["data", "fields"].map(|name| sandbox.json(&format!("scorelet predict m.slm {name}.csv"))["rows"].clone()), [100, 1]);
}

#[test]
fn a_quoted_cell_may_hold_lines_and_commas() {
    let csv = table("note,x,status", 100, |row, _| {
        format!("\"Called\nyes, then no, twice\n1,2,3\",{},{}", row % 2, row % 2)
    });
    assert_eq!(Sandbox::with("data.csv", csv).json(TRAIN)["test"]["rows"], 20);
}

#[test]
fn a_code_for_unknown_does_not_flatten_a_field() {
    for code in ["inf", "999999999"] {
        let csv = table("x,status", 1_000, |row, dice| match dice.below(100) {
            x if row % 40 > 0 => format!("{x},{}", u8::from(x > 50)),
            x => format!("{code},{}", x % 2),
        });
        assert!(
            Sandbox::with("data.csv", csv).json(TRAIN)["test"]["auc"].as_f64().unwrap() > 0.95,
            "{code}"
        );
    }
}

#[test]
fn customers_with_many_rows_are_still_not_stored() {
    let csv = table("contact,Customer Name,branch_id,status", 800, |row, dice| {
        format!("c{0}@example.com,person {0},b{1},{2}", row / 20, dice.below(30), dice.below(2))
    });
    assert_eq!(types(&Sandbox::with("data.csv", csv).json(TRAIN)), "branch_id:category ");
}

#[test]
fn a_field_that_is_unusual_throughout_is_warned_of() {
    let sandbox = Sandbox::with("data.csv", loans(300));
    sandbox.ok(TRAIN);
    sandbox.write("new.csv", loans(300).replace("Rent", "Let"));
    let renters = loans(300).matches("Rent").count();
    assert_eq!(sandbox.json("scorelet eval m.slm new.csv")["noted"], json!({"home": renters}));
    for command in ["eval m.slm new.csv", "predict m.slm new.csv -o out.csv"] {
        assert!(
            sandbox.ok(&format!("scorelet {command} 2>&1")).contains(&format!("{renters} of ")),
            "{command}"
        );
    }
}

#[test]
fn rows_without_a_label_are_left_out_and_counted() {
    let csv = table("x,status", 100, |row, _| {
        format!("{},{}", row % 7, ["0", "1", "1.0", "", "NA"][row % 5])
    });
    let trained = Sandbox::with("data.csv", csv).json(&format!("{TRAIN} --holdout 0"));
    assert_eq!((&trained["classes"], &trained["training_rows"]), (&json!(["0", "1"]), &json!(60)));
    assert!(trained["warnings"].to_string().contains("40 rows with no label"));
}

#[test]
fn valid_csv_stands_even_where_its_quoted_lines_could_be_rows() {
    let header = "id,address,ratio,code,income";
    let two_lines = "17,\"Flat 2, Rose Court, Leeds, West Yorks\n12, High St\",1.25,2,5000";
    let rows =
        table(header, 60, |row, _| format!("{row},x,0.{row},{},{}", row % 2, 1000 + row % 7));
    let sandbox =
        Sandbox::with("data.csv", format!("{rows}{two_lines}\n").replace(",2,5000", ",1,5000"));
    let trained =
        sandbox.json("scorelet train data.csv --target code --model lda --holdout 0 -o m.slm");
    assert_eq!((&trained["training_rows"], &trained["warnings"]), (&json!(61), &json!([])));

    sandbox.write("new.csv", format!("{header}\n{two_lines}\n18,x,1.25,2,5000\n"));
    let predicted = sandbox.json("scorelet predict m.slm new.csv --keep address");
    assert_eq!((&predicted["rows"], &predicted["failed"]), (&json!(2), &json!(0)));
    assert_eq!(
        predicted["predictions"][0]["address"],
        "Flat 2, Rose Court, Leeds, West Yorks\n12, High St"
    );

    sandbox.write("new.csv", format!("{header}\n17,\"x,1.25,2,5000\n18,x\",1.25,2,5000\n"));
    let swallowed = sandbox.json("scorelet predict m.slm new.csv");
    assert_eq!(swallowed["rows"], 1);
    assert!(swallowed["warnings"][0].as_str().unwrap().contains("line 2"));
}

#[test]
fn skipped_empty_rows_are_counted() {
    let sandbox =
        Sandbox::with("data.csv", loans(100).replace("\n1050,", "\n\n,,,,,,,\n1050,") + "\n\n");
    for command in [TRAIN, "scorelet predict m.slm data.csv"] {
        assert_eq!(sandbox.json(command)["warnings"], json!(["skipped 2 empty rows in data.csv"]));
    }
}

#[test]
fn the_group_column_is_not_an_input() {
    let csv = table("customer_id,shop,x,status", 600, |row, dice| {
        format!("{},{},{},{}", row / 4, row % 50, dice.below(100), dice.below(2))
    });
    let sandbox = Sandbox::with("data.csv", csv);
    assert_eq!(types(&sandbox.json(TRAIN)), "shop:number x:number ");
    assert_eq!(types(&sandbox.json(&format!("{TRAIN} --group shop"))), "x:number ");
    sandbox.fails(&format!("{TRAIN} --group status"), &["both the group and the target"]);
}
