//! Training on documents, classifying them, searching them, and teaching a model more.

use crate::sandbox::letters::{awkward_text, classify, letters, text_model};
use crate::sandbox::{Sandbox, assert_near, bits, column};
use scorelet_runtime::{Level, Model, ScoreError};

fn trained() -> Sandbox {
    let sandbox = Sandbox::with("letters.csv", letters(240, 0..4));
    sandbox.ok("scorelet train letters.csv --target topic -o m.slm");
    sandbox
}

#[test]
fn every_learner_learns_from_a_table_or_a_folder_on_any_number_of_threads() {
    let sandbox = Sandbox::with("letters.csv", letters(200, 0..2));
    sandbox.write_pages("pages", 200, 0..4);
    let paper =
        "mlp --set activation=sigmoid --set momentum=0.9 --set fall=0.5 --set stop-words=10";
    for model in ["auto", "svm", "logistic", "mlp", paper] {
        for data in ["letters.csv --target topic", "pages"] {
            let trained = sandbox.json(&format!("scorelet train {data} --model {model} -o m.slm"));
            assert!(trained["test"]["accuracy"].as_f64().unwrap() > 0.95, "{model} on {data}");
            sandbox.ok(&format!(
                "scorelet train {data} --model {model} -o 3.slm --threads 3; cmp m.slm 3.slm"
            ));
        }
    }
    assert_eq!(sandbox.json("scorelet eval m.slm pages")["rows"], 200);
    sandbox.fails("scorelet train pages --model boost", &["boost does not take documents"]);
    sandbox.fails("scorelet train pages --bad cards", &["--bad is for tables"]);
    sandbox.fails("scorelet train pages --model svm --set depth=3", &["stop-words"]);
}

#[test]
fn text_is_inferred_only_where_it_is_the_only_input() {
    let with = |cell: fn(usize) -> String| {
        letters(100, 0..2)
            .lines()
            .enumerate()
            .map(|(row, line)| {
                format!("{},{line}\n", if row == 0 { "extra".into() } else { cell(row) })
            })
            .collect::<String>()
    };
    let sandbox = Sandbox::with("named.csv", with(|row| format!("f{row}.txt")));
    sandbox.write("aged.csv", with(|row| (row % 7).to_string()));
    assert_eq!(sandbox.json("scorelet train named.csv --target topic")["text"]["column"], "body");
    let table = sandbox.json("scorelet train aged.csv --target topic --model lda");
    assert!(table["text"].is_null() && table["warnings"].to_string().contains("--text"));
    for option in ["--text BODY", "--type body=text"] {
        assert_eq!(
            sandbox.json(&format!("scorelet train aged.csv --target topic {option}"))["left_out"]
                [0]["column"],
            "extra"
        );
    }
}

#[test]
fn the_bits_depend_on_neither_the_chunks_the_level_nor_the_address() {
    let text = awkward_text();
    for file in [text_model("svm", 2), text_model("mlp", 4)] {
        let shifted = [&[0][..], &file].concat();
        let model = Model::open(&shifted[1..]).unwrap();
        let mut workspace = vec![0xA5; 1 + model.workspace_bytes()];
        let scalar = model.with_level(Level::available().next().unwrap());
        let (expected, known) = classify(&scalar, &mut workspace, &text, 1);
        assert!(known.terms > 50);
        for (level, chunk) in Level::available()
            .flat_map(|level| (1..140).chain([text.len()]).map(move |chunk| (level, chunk)))
        {
            let found = classify(&model.with_level(level), &mut workspace[1..], &text, chunk);
            assert_eq!((bits(&found.0), found.1), (bits(&expected), known), "{level:?}, {chunk}");
        }
        assert_eq!(model.self_test(&mut [], &mut workspace), Ok(()));
        assert_eq!(model.document(&mut workspace[2..]).err(), Some(ScoreError::Workspace));
        assert_eq!(
            model.score(&[], &mut workspace, &mut expected.clone()),
            Err(ScoreError::WrongKind)
        );
    }
}

#[test]
fn unknown_text_is_other_and_an_unreadable_file_is_a_named_failure() {
    let sandbox = trained();
    sandbox.write("a.txt", "My CARDS were stolen with the wallet; please block the PIN");
    sandbox.write(
        "b.xml",
        "<?xml version='1.0'?><m>ЖАЛОБА: очередь, CAFE&#769; <![CDATA[комиссия]]></m>",
    );
    sandbox.write("c.txt", "lorem ipsum dolor sit amet consectetur adipiscing card");
    sandbox.write("d.txt", "");
    sandbox.write("e.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0");
    let predicted = sandbox.ok("scorelet predict m.slm a.txt b.xml c.txt d.txt");
    assert_eq!(column(&predicted, "document"), ["a.txt", "b.xml", "c.txt", "d.txt"]);
    assert_eq!(column(&predicted, "prediction"), ["cards", "жалобы", "", ""]);
    assert_eq!(predicted.matches("other: too few known terms").count(), 2);
    let partly = sandbox.fails(
        "scorelet predict m.slm missing.txt a.txt e.png",
        &["cannot read missing.txt", "cannot read e.png: it is not plain text"],
    );
    assert_eq!(column(&partly, "prediction"), ["", "cards", ""]);
    assert_eq!(column(&sandbox.ok("scorelet predict m.slm - <a.txt"), "prediction"), ["cards"]);
    let rows = sandbox.ok("scorelet predict m.slm - --keep topic <letters.csv");
    assert_eq!(column(&rows, "prediction")[..8], column(&rows, "topic")[..8]);

    sandbox.write_pages("pages", 60, 0..2);
    sandbox.ok("cp e.png pages/cards/; cp e.png pages/cards/.DS_Store");
    sandbox.fails("scorelet train pages -o p.slm", &["pages/cards/e.png"]);
    assert!(
        sandbox.fails("scorelet eval p.slm pages", &["e.png"]).contains("60 labelled documents")
    );
    sandbox.fails("scorelet predict p.slm pages -o pages/cards/000.html", &["is an input"]);
}

#[test]
fn keywords_are_whole_words_of_their_class_and_rare_words_stay_out() {
    let sandbox = Sandbox::with(
        "letters.csv",
        letters(240, 0..4) + &"cards,card stolen from Featherstonehaugh\n".repeat(4),
    );
    let trained = sandbox.json("scorelet train letters.csv --target topic --holdout 0 -o m.slm");
    for (keywords, (_, words)) in trained["text"]["keywords"]
        .as_array()
        .unwrap()
        .iter()
        .zip(crate::sandbox::letters::TOPICS)
        .take(3)
    {
        assert!(
            keywords["words"].as_array().unwrap()[..5]
                .iter()
                .all(|word| words.split(' ').any(|own| word == own)),
            "{keywords}"
        );
    }
    let file = sandbox.read("m.slm");
    let rare = scorelet_runtime::text::stem_term(b"featherstonehaugh");
    assert!(!file.windows(4).any(|window| window == rare.to_le_bytes() || window == b"feat"));
    sandbox.write("few.csv", "topic,body\na,one two three\nb,four five six\n");
    sandbox.fails("scorelet train few.csv --target topic", &["needs more documents"]);
}

#[test]
fn the_size_limit_holds_or_the_error_gives_one_that_does() {
    let sandbox = Sandbox::with("letters.csv", letters(240, 0..4));
    let train = "scorelet train letters.csv --target topic -o m.slm --max-size";
    let trained = sandbox.json(&format!("{train} 3000"));
    assert!(
        sandbox.read("m.slm").len() <= 3_000 && trained["test"]["accuracy"].as_f64().unwrap() > 0.9
    );
    let message = String::from_utf8(sandbox.run(&format!("{train} 500")).stderr).unwrap();
    let least: usize =
        message.split("--max-size ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(sandbox.json(&format!("{train} {least}"))["bytes"].as_u64().unwrap() <= least as u64);
}

#[test]
fn search_gives_the_bm25_worked_on_paper_and_narrows_by_class() {
    let sandbox = trained();
    sandbox.write("few.csv", "body\nblocked card blocking\nmortgage deeds house valuation blocks\nsavings interest deposit 404\n");
    let found = sandbox.json("scorelet search m.slm few.csv BLOCK");
    // Two of three documents have the stem, and the mean length is 4.
    let score = |count: f64, length: f64| {
        (4.0f64 / 2.5).ln() * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * length / 4.0))
    };
    assert_near(found["results"][0]["score"].as_f64().unwrap(), score(2.0, 3.0), 1e-9);
    assert_near(found["results"][1]["score"].as_f64().unwrap(), score(1.0, 5.0), 1e-9);
    let narrowed = sandbox.ok("scorelet search m.slm few.csv block --class mortgages");
    assert!(
        narrowed.starts_with("1. few.csv, line 3 (mortgages")
            && narrowed.contains("valuation blocks")
            && narrowed.contains("1 of 3"),
        "{narrowed}"
    );
    assert_eq!(
        ["404", "405"]
            .map(|word| sandbox.json(&format!("scorelet search m.slm few.csv {word}"))["matches"]
                .clone()),
        [1, 0]
    );
    sandbox.fails("scorelet search m.slm few.csv card --class loans", &["no class", "savings"]);
}

#[test]
fn a_model_learns_new_classes_without_the_old_documents() {
    let sandbox = Sandbox::with("old.csv", letters(160, 0..2));
    sandbox.write("third.csv", letters(60, 2..3));
    sandbox.write_pages("fourth", 60, 3..4);
    sandbox.write("all.csv", letters(200, 0..4));
    for model in ["auto", "mlp"] {
        sandbox.ok(&format!("scorelet train old.csv --target topic --model {model} -o 2.slm"));
        sandbox.ok("scorelet train third.csv --from 2.slm -o 3.slm; scorelet train fourth --from 3.slm -o 4.slm");
        let classes = &sandbox.json("scorelet eval 4.slm all.csv")["classes"];
        assert!(
            (0..4).all(|class| classes[class]["sensitivity"].as_f64().unwrap() > 0.9),
            "{model}: {classes}"
        );
    }
    let keywords = sandbox.ok("scorelet inspect 4.slm");
    assert!(keywords.contains("valuation") && keywords.contains("жалоба"), "{keywords}");
    sandbox.fails("scorelet train third.csv --from 2.slm -o 2.slm", &["is an input"]);
}
