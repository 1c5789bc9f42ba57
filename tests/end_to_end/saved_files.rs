//! Files as people save them give what the clean file gives.

use crate::sandbox::tables::{loans, table};
use crate::sandbox::{Sandbox, column};
use parquet::data_type::{ByteArrayType, DoubleType, Int64Type};
use parquet::file::{properties::WriterProperties, writer::SerializedFileWriter};
use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet};

const TRAIN: &str = "scorelet train data --target status --model logistic -o m.slm";
const PREDICT: &str = "scorelet predict m.slm data --keep id";

/// Checks that each form gives the clean table's model, scores and figures.
#[track_caller]
fn assert_same<F: AsRef<[u8]>>(clean: &str, forms: impl IntoIterator<Item = F>, options: &str) {
    let results = |sandbox: Sandbox, options: &str| {
        sandbox.ok(&format!("{TRAIN} {options}"));
        let figures = sandbox.json(&format!("scorelet eval m.slm data {options}"));
        (
            sandbox.read("m.slm"),
            sandbox.ok(&format!("cat data | {} {options}", PREDICT.replace("data", "-"))),
            figures,
        )
    };
    let expected = results(Sandbox::with("data", clean), "");
    for (index, form) in forms.into_iter().enumerate() {
        assert!(results(Sandbox::with("data", form), options) == expected, "form {index}");
    }
}

/// The table with the income and the ratio of each row rewritten, and another delimiter.
fn respelled(csv: &str, delimiter: &str, spell: impl Fn(&str, &str) -> [String; 2]) -> String {
    let line = |(index, line): (usize, &str)| {
        let mut cells: Vec<String> = line.split(',').map(String::from).collect();
        if index > 0 {
            [cells[2], cells[3]] = spell(&cells[2], &cells[3]);
        }
        cells.join(delimiter) + "\n"
    };
    csv.lines().enumerate().map(line).collect()
}

fn grouped(whole: &str, separator: &str) -> String {
    let (thousands, rest) = whole.split_at(whole.len() - 3);
    format!("{thousands}{separator}{rest}")
}

fn gzip(text: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut packed, text).unwrap();
    packed.finish().unwrap()
}

#[test]
fn delimiters_line_endings_and_encodings_do_not_matter() {
    let clean = loans(300);
    let quoted = clean.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\"; \"")));
    let texts = [
        clean.replace(',', ";"),
        clean.replace(',', "|"),
        quoted.collect(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace("Rent", " Rent\u{a0}").replace("home", "\u{a0}home "),
        clean.replace('\n', ",,\n") + ",,,,,,,,,\n\n",
        format!("\n{}", clean.trim_end()),
        clean.replacen('Î', "I\u{302}", 30),
    ];
    let tabbed = format!("\u{feff}{}", clean.replace(',', "\t"));
    let bytes = [
        tabbed.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        encoding_rs::WINDOWS_1252.encode(&clean).0.into_owned(),
        [gzip(&clean.as_bytes()[..1000]), gzip(&clean.as_bytes()[1000..])].concat(),
    ];
    assert_same(&clean, texts.map(String::into_bytes).into_iter().chain(bytes), "");
}

#[test]
fn another_code_page_is_warned_of_and_can_be_named() {
    let clean = loans(200).replace("Île", "Юг");
    let windows = encoding_rs::WINDOWS_1251.encode(&clean).0;
    assert_same(&clean, [&windows], "--encoding windows-1251");
    assert!(
        Sandbox::with("data", windows).json(TRAIN)["warnings"].to_string().contains("--encoding")
    );
}

#[test]
fn numbers_may_be_formatted_for_any_country() {
    let clean = loans(300);
    let comma = |ratio: &str| ratio.replace('.', ",");
    let percent = |ratio: &str| format!("{}.{}%", &ratio[2..4], &ratio[4..]);
    let forms = [
        respelled(&clean, ";", |income, ratio| [grouped(income, "."), comma(ratio)]),
        respelled(&clean, "\t", |income, ratio| [grouped(income, "\u{a0}") + " €", comma(ratio)]),
        respelled(&clean, ",", |income, ratio| {
            [grouped(income, "."), format!("\"{}\"", comma(ratio))]
        }),
        respelled(&clean, ",", |income, ratio| {
            [format!("\"${}\"", grouped(income, ",")), percent(ratio)]
        }),
    ];
    assert_same(&clean, forms, "");
    let signed = |spell: fn(&str) -> String| {
        respelled(&clean, ",", |income, ratio| [spell(income), ratio.into()])
    };
    let forms = [signed(|income| format!("({income})")), signed(|income| format!("{income}-"))];
    assert_same(&signed(|income| format!("-{income}")), forms, "");
}

#[test]
fn a_number_that_reads_two_ways_needs_an_option() {
    let written = |delimiter: &str, mark: &str| {
        table("id;pay;status", 100, |row, dice| {
            format!("{row};\"{}{mark}{}\";{}", 1 + row % 9, 100 + dice.below(900), row % 9 / 5)
        })
        .replace(';', delimiter)
    };
    for ambiguous in [written(",", ","), written(";", ".")] {
        let sandbox = Sandbox::with("data", ambiguous);
        sandbox.fails(TRAIN, &["line 2", "\"pay\"", "--decimal point or --decimal comma"]);
        sandbox.ok(&format!("{TRAIN} --decimal comma"));
        sandbox.fails(PREDICT, &["line 2", "--decimal", "100 of 100 rows"]);
    }
    assert_same(&written(",", ""), [written(",", ",")], "--decimal point");
    assert_same(&written(",", "."), [written(",", ",")], "--decimal comma");
    // One cell with a digit missing does not make decimals of all the others.
    Sandbox::with("data", written(",", ",") + "100,\"5,20\",1\n").fails(TRAIN, &["--decimal"]);
}

#[test]
fn predict_keeps_its_order_and_the_form_of_the_first_mebibyte() {
    let clean = loans(40_000);
    let sandbox = Sandbox::with("data", loans(300));
    sandbox.ok(TRAIN);
    let commas = respelled(&clean, ";", |income, ratio| [income.into(), ratio.replace('.', ",")]);
    sandbox.write("data", commas.replace("Own", "\"Own\n\"") + "7;;5;0.25;1;Own;EU;bad\n");
    let line = format!("line {}:", 40_002 + clean.matches("Own").count());
    let predicted = sandbox.fails(PREDICT, &[&line, "\"0.25\"", "decimal comma", "1 of 40001"]);
    let ids: Vec<String> = (1000..41_000).chain([7]).map(|id| id.to_string()).collect();
    assert!(column(&predicted, "id") == ids);
    sandbox.write("data", clean);
    assert!(predicted.starts_with(&sandbox.ok(&format!("{PREDICT} --threads 1"))));
}

#[test]
fn the_table_is_found_among_titles_codes_and_totals() {
    let clean = loans(200);
    let above = [
        "Loans, first quarter\n\n",
        "Loans,,,,,,,\n,,,,,,,\nExported:,2024-04-01,,,,,,\n",
        ",X1,X2,X3,X4,X5,X6,Y\n",
        "V1,V2,V3,V4,V5,V6,V7,V8\n",
        "Loan,Loan,Money,Money,Person,Person,Person,Outcome\n",
        "sep=,\n",
    ];
    let below =
        ["Total,,17000000,99.5,,,,\n", "\nTOTAL:,,9,9,9,,,40\nAverage,,8,0.5,6,,,\n,,,,,,,\n"];
    let forms = above.map(|above| format!("{above}{clean}")).into_iter();
    assert_same(&clean, forms.chain(below.map(|below| format!("{clean}{below}"))), "");

    let sandbox = Sandbox::with("data", format!("a,b,c,d,e,f,g,h\n\n{clean}{}", below[0]));
    let warnings = sandbox.json(TRAIN)["warnings"].to_string();
    assert!(warnings.contains("took line 3") && warnings.contains("totals on line 204"));
    let described = format!("loan,when,pay,debt,job,house,place,outcome\n{clean}");
    Sandbox::with("data", &described).fails(TRAIN, &["pass --header-line 2"]);
    assert_same(&clean, [described], "--header-line 2");
}

#[test]
fn a_last_row_is_a_total_only_if_it_looks_like_one() {
    let firms =
        table("name,x,status", 50, |row, _| format!("f{},{},{}", row % 3, row % 4, row % 2));
    for (last, rows) in [("Total,73,25", 50), ("Total,2,1", 51), ("Average,9,1", 51)] {
        let sandbox = Sandbox::with("data", format!("{firms}{last}\n"));
        assert_eq!(sandbox.json(&format!("{TRAIN} --holdout 0"))["training_rows"], rows, "{last}");
    }
}

/// Writes a table below a title, from the second column on.
fn fill(sheet: &mut Worksheet, csv: &str) {
    sheet.write(0, 0, "Loans,\nby \"month\"").unwrap();
    let day = Format::new().set_num_format("d/m/yy");
    for (row, line) in (2..).zip(csv.lines()) {
        for (column, cell) in (1..).zip(line.split(',')) {
            match (cell.parse::<f64>(), rust_xlsxwriter::ExcelDateTime::parse_from_str(cell)) {
                (Ok(number), _) => sheet.write(row, column, number),
                (_, Ok(date)) => {
                    let formula = Formula::new("=A1").set_result(date.to_excel().to_string());
                    sheet.write_formula_with_format(row, column, formula, &day)
                }
                _ => sheet.write(row, column, cell),
            }
            .unwrap();
        }
    }
}

#[test]
fn a_workbook_reads_like_its_csv() {
    let clean = loans(200);
    let mut workbook = Workbook::new();
    workbook.add_worksheet();
    fill(workbook.add_worksheet().set_name("Loans").unwrap(), &clean);
    assert_same(&clean, [workbook.save_to_buffer().unwrap()], "");

    fill(workbook.add_worksheet().set_name("Bad").unwrap(), &clean.replacen(",0.", ",x0.", 1));
    let sandbox = Sandbox::with("data", workbook.save_to_buffer().unwrap());
    sandbox.fails(TRAIN, &["several sheets", "\"Loans\", \"Bad\"", "--sheet"]);
    sandbox.fails(&format!("{TRAIN} --sheet Lons"), &["did you mean \"Loans\"?"]);
    sandbox.fails(&format!("{TRAIN} --sheet bad"), &["line 4:", "\"ratio\" is not a number"]);
    sandbox.ok(&format!("{TRAIN} --sheet loans"));
    let kept = sandbox.ok(&format!("{PREDICT} --sheet loans --keep opened"));
    assert_eq!(column(&kept, "opened"), column(&clean, "opened"));
}

#[test]
fn dates_in_the_1904_system_are_the_days_that_excel_shows() {
    let sandbox =
        Sandbox::with("data", table("x,status", 50, |row, _| format!("{0},{0}", row % 2)));
    sandbox.ok(TRAIN);
    let kept = sandbox.ok("scorelet predict m.slm $REPO/fixtures/tables/1904.xlsx --keep opened");
    assert_eq!(column(&kept, "opened"), ["2024-02-29", "2024-03-01 18:00:00"]);
}

fn parquet(csv: &str) -> Vec<u8> {
    let schema = "message loans {
        optional int64 id; optional int64 opened (TIMESTAMP(NANOS, false)); optional double income;
        optional double ratio; optional double years; optional binary home (STRING);
        optional binary region (STRING); optional binary status; }";
    let schema = parquet::schema::parser::parse_message_type(schema).unwrap();
    let snappy = WriterProperties::builder().set_compression(parquet::basic::Compression::SNAPPY);
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema.into(), snappy.build().into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    for name in csv.lines().next().unwrap().split(',') {
        let cells = column(csv, name);
        let mut writer = group.next_column().unwrap().unwrap();
        let levels: Vec<i16> = cells.iter().map(|cell| i16::from(!cell.is_empty())).collect();
        let cells = cells.into_iter().filter(|cell| !cell.is_empty());
        let levels = Some(&levels[..]);
        match name {
            "id" | "opened" => {
                let time = 1_709_164_800_000_000_000;
                let values: Vec<_> = cells.map(|cell| cell.parse().unwrap_or(time)).collect();
                writer.typed::<Int64Type>().write_batch(&values, levels, None)
            }
            "income" | "ratio" | "years" => {
                let values: Vec<_> = cells.map(|cell| cell.parse().unwrap()).collect();
                writer.typed::<DoubleType>().write_batch(&values, levels, None)
            }
            _ => {
                let values: Vec<_> = cells.map(Into::into).collect();
                writer.typed::<ByteArrayType>().write_batch(&values, levels, None)
            }
        }
        .unwrap();
        writer.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn parquet_reads_like_its_csv() {
    let clean = loans(300);
    assert_same(&clean, [parquet(&clean)], "");
    let sandbox = Sandbox::with("data", parquet(&clean));
    sandbox.ok(TRAIN);
    assert_eq!(column(&sandbox.ok(&format!("{PREDICT} --keep opened")), "opened")[0], "2024-02-29");
}

#[test]
fn a_file_cut_short_or_packed_like_a_bomb_is_refused() {
    let clean = loans(200);
    let mut workbook = Workbook::new();
    fill(workbook.add_worksheet(), &clean);
    for whole in [workbook.save_to_buffer().unwrap(), parquet(&clean), gzip(clean.as_bytes())] {
        Sandbox::with("data", &whole[..whole.len() - 20]).fails(TRAIN, &["cannot read data"]);
    }

    let packed = gzip(&[b'\n'; 1 << 20]);
    let member = [&b"PK\x03\x04"[..], &[0; 26], &packed[10..]].concat();
    let mut sparse = Workbook::new();
    sparse.add_worksheet().write_column(0, 16_383, 0..10_000).unwrap();
    let endless = [gzip(clean.as_bytes()), packed.repeat(10_000)].concat();
    for bomb in [endless, member.repeat(10_000), sparse.save_to_buffer().unwrap()] {
        let capped = format!("ulimit -v 500000; {TRAIN} --threads 1");
        Sandbox::with("data", bomb).fails(&capped, &["limit of 100 times its size"]);
    }
}
