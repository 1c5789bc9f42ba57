//! A run that fails or is refused leaves every file as it was.

use crate::sandbox::Sandbox;
use crate::sandbox::tables::{loans, table};

const TRAIN: &str = "scorelet train t.csv --target status --model lda";

fn with_model() -> (Sandbox, Vec<u8>) {
    let sandbox = Sandbox::with("t.csv", loans(2_000));
    sandbox.ok(&format!("{TRAIN} -o m.slm"));
    let model = sandbox.read("m.slm");
    (sandbox, model)
}

#[test]
fn termination_during_tuning_is_a_failure() {
    let (sandbox, model) = with_model();
    // The table comes through a pipe, so the program has started by the time that it is written.
    let script = "mkfifo rows
        \"$SCORELET\" train rows --target status --model boost --tune 100000 -o m.slm 2>/dev/null &
        cat t.csv >rows; sleep 1; kill -TERM $!; wait $! || echo $?; rm rows; ls -A";
    assert_eq!(sandbox.ok(script), "143\nm.slm\nt.csv\n");
    assert!(sandbox.read("m.slm") == model);
}

#[test]
fn a_file_of_another_kind_or_a_read_only_one_is_not_replaced() {
    let (sandbox, model) = with_model();
    sandbox.write("other.csv", "a,b\n1,2\n");
    for command in [
        &format!("{TRAIN} -o other.csv"),
        &format!("{TRAIN} --report other.csv"),
        &format!("{TRAIN} --report m.slm"),
        "scorelet export m.slm --to c -o other.csv",
        "scorelet demo --save-data other.csv",
        "cp m.slm n.slm; scorelet predict n.slm t.csv -o m.slm",
    ] {
        sandbox.fails(command, &["exists, and is not"]);
    }
    sandbox.fails(&format!("chmod a-w m.slm; {TRAIN} --seed 1 -o m.slm"), &["read-only"]);
    assert!(sandbox.read("m.slm") == model && sandbox.read("other.csv") == b"a,b\n1,2\n");
    sandbox.ok(&format!("cp n.slm model.bin; {TRAIN} --seed 1 -o model.bin"));
}

#[test]
#[cfg(target_os = "linux")]
fn an_unwritable_folder_is_found_before_the_data_is_read() {
    let sandbox = Sandbox::with("t.csv", "not a table");
    sandbox.fails(&format!("{TRAIN} -o /proc/m.slm"), &["cannot write /proc/m.slm"]);
    sandbox.fails(
        "table=$PWD/t.csv; cd /proc; scorelet train $table --target y",
        &["cannot write t.slm"],
    );
}

#[test]
fn a_full_disk_leaves_the_old_model_as_well_as_no_report() {
    let (sandbox, model) = with_model();
    // The model is under this limit of 8 KiB, and the report is over it.
    for command in [
        format!("{TRAIN} -o m.slm"),
        "scorelet compare t.csv --target status --models lda --save .".into(),
    ] {
        let full = format!("trap '' XFSZ; ulimit -f 16; {command} --seed 1 --report r.html");
        sandbox.fails(&full, &["cannot write r.html"]);
    }
    assert!(sandbox.read("m.slm") == model);
    assert_eq!(sandbox.ok("ls -A"), "m.slm\nt.csv\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_table_larger_than_memory_is_an_error() {
    let header: Vec<String> = (0..200).map(|column| format!("x{column}")).collect();
    let rows =
        table(&format!("{},y", header.join(",")), 2, |row, _| format!("{}{row}", "1,".repeat(200)));
    let sandbox = Sandbox::with("t.csv", rows);
    let endless = "ulimit -v 300000; (head -n 1 t.csv; yes \"$(tail -n 2 t.csv)\") | scorelet train - --target y";
    sandbox.fails(endless, &["memory"]);
    sandbox.ok("(head -n 1 t.csv; yes \"$(tail -n 2 t.csv)\" | head -n 250000) >large.csv");
    sandbox.fails(
        "ulimit -v 200000; scorelet train large.csv --target y --threads 1",
        &["out of memory"],
    );
}

#[test]
fn convolutions_too_wide_for_a_workspace_are_refused_before_training() {
    let header: Vec<String> = (0..1_100).map(|column| format!("x{column}")).collect();
    let csv = table(&format!("{},y", header.join(",")), 40, |row, dice| {
        (0..1_100).map(|_| format!("{},", dice.below(9))).collect::<String>() + ["a", "b"][row % 2]
    });
    let train = "scorelet train t.csv --target y --model tbcnn --set channels=4096";
    Sandbox::with("t.csv", csv).fails(train, &["channels", "limit"]);
}

#[test]
fn predictions_are_added_to_an_open_file_and_never_take_another_formats_name() {
    let (sandbox, _) = with_model();
    let script = "echo first >log; scorelet predict m.slm t.csv -o /dev/stdout >>log; head -1 log";
    assert_eq!(sandbox.ok(script), "first\n");
    sandbox.fails("scorelet predict m.slm t.csv -o scores.xlsx", &[".xlsx", ".csv or .parquet"]);
    assert!(!sandbox.path("scores.xlsx").exists());
}
