//! The validation report.

use crate::sandbox::Sandbox;
use crate::sandbox::letters::letters;
use crate::sandbox::tables::loans;

const HOSTILE: &str = "<script>alert(1)</script><img src=x>";

/// Reports from each command, on a table whose names and labels are markup.
fn reports() -> Sandbox {
    let csv = loans(1_500)
        .replace("income", HOSTILE)
        .replace("good", "</svg><b>'&")
        .replace("EU", "<i>")
        .replace("status", "</title>");
    let sandbox = Sandbox::with("t.csv", csv);
    sandbox.write("letters.csv", letters(200, 0..4));
    let data = "t.csv --target '</title>' --bad bad --cutoffs 0.2,0.5 --protected region";
    sandbox.ok(&format!("scorelet train {data} --model boost -o m.slm --report train.html; scorelet compare {data} --models lda,cart --report compare.html"));
    sandbox.ok("sed s/Own/Rent/ t.csv >new.csv; scorelet eval m.slm new.csv --protected region --report eval.html");
    sandbox.ok("scorelet train letters.csv --target topic --report letters.html");
    sandbox
}

#[test]
fn each_report_has_its_sections_and_the_figures_that_were_printed() {
    let sandbox = reports();
    let read = |name: &str| String::from_utf8(sandbox.read(name)).unwrap();
    for page in ["train.html", "compare.html", "eval.html"].map(read) {
        let headings: Vec<&str> =
            page.split("<h2>").skip(1).map(|section| section.split('<').next().unwrap()).collect();
        assert_eq!(
            headings.join("|"),
            "Findings|Ranking|Predicted classes|Calibration|Cut-offs|What the model leans on|Groups|Drift|Footprint and origin"
        );
        assert!(
            page.contains("logistic challenger")
                && ["<script", "<img", "<b>", "<i>", "://", "NaN"]
                    .iter()
                    .all(|text| !page.contains(text))
        );
    }
    let page = read("eval.html");
    let metrics = sandbox.json("scorelet eval m.slm new.csv");
    assert!(
        ["auc", "gini", "ks"]
            .iter()
            .all(|name| page.contains(&format!("{:.4} (", metrics[name].as_f64().unwrap())))
    );
    assert!(
        page.contains("differ from the training rows in &#34;home&#34;")
            && read("letters.html").contains("contactless")
    );
    sandbox.fails("scorelet eval m.slm t.csv --report t.csv", &["is an input"]);
    sandbox.fails("scorelet train t.csv --target home -o x --report ./x", &["the same file"]);
    sandbox.fails(
        "scorelet train t.csv --target home --holdout 0 --report x.html",
        &["needs rows to test on"],
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_browser_shows_names_as_text_fetches_nothing_and_prints() {
    let sandbox = reports();
    let root = if sandbox.ok("id -u") == "0\n" { "--no-sandbox" } else { "" };
    let browser = format!(
        "timeout 120 chromium {root} --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --user-data-dir=profile --allow-file-access-from-files"
    );
    for name in ["train", "compare", "eval", "letters"] {
        // A page of the test's own measures the report, at the width of a sheet of paper.
        let probe = "const page = this.contentDocument, all = css => [...page.querySelectorAll(css)];
            const inside = (part, box) => part.left >= box.left - 1 && part.right <= box.right + 1 && part.bottom <= box.bottom + 1;
            document.body.textContent = JSON.stringify({
                active: all('script, img, link, b, i').length + this.contentWindow.performance.getEntriesByType('resource').length,
                unlabelled: all('svg[role=img]').filter(chart => !chart.querySelector('.axis')).length,
                clipped: all('svg text').filter(text => !inside(text.getBoundingClientRect(), text.ownerSVGElement.getBoundingClientRect())).length,
                too_wide: page.documentElement.scrollWidth > 720,
                has_curves: all('polyline').length > 3 && all('polyline').every(line => line.getTotalLength() > 0),
                shows_name: page.body.innerText.includes('alert(1)') })";
        sandbox.write(
            "probe.html",
            format!("<iframe width=720 src={name}.html onload=\"{probe}\"></iframe>"),
        );
        let found = sandbox.ok(&format!("{browser} --dump-dom \"file://$PWD/probe.html\""));
        let expected = format!(
            r#"{{"active":0,"unlabelled":0,"clipped":0,"too_wide":false,"has_curves":true,"shows_name":{}}}"#,
            name != "letters"
        );
        assert!(found.contains(&expected), "{name}: {found}");
    }
    sandbox.ok(&format!("{browser} --print-to-pdf=train.pdf \"file://$PWD/train.html\""));
    assert!(
        sandbox.read("train.pdf").starts_with(b"%PDF") && sandbox.read("train.pdf").len() > 20_000
    );
}
