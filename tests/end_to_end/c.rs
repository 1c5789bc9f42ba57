//! Real C programs against the packaged library and exported headers. They need GNU binutils.
#![cfg(target_os = "linux")]

use crate::sandbox::letters::{awkward_text, classify, text_model};
use crate::sandbox::tables::{loans, table};
use crate::sandbox::{Sandbox, column};
use std::sync::LazyLock;

const STRICT: &str = "-Wall -Wextra -pedantic -Werror";
const PACKAGE: &str = concat!("'", env!("CARGO_TARGET_TMPDIR"), "/package'");

/// What C programs run under. `.ci/run` sets it to valgrind.
fn checker() -> String {
    std::env::var("C_CHECKER").unwrap_or_default()
}

/// A sandbox with the library under `sl`, and the synthetic loans.
fn packaged() -> Sandbox {
    static BUILT: LazyLock<String> =
        LazyLock::new(|| Sandbox::new().ok(&format!("\"$REPO/ffi/package\" {PACKAGE}")));
    LazyLock::force(&BUILT);
    let sandbox = Sandbox::with("loans.csv", loans(600));
    sandbox.ok(&format!("cp -r {PACKAGE} sl"));
    sandbox
}

#[test]
fn the_example_gives_what_predict_gives() {
    let sandbox = packaged();
    let compile = format!("cc -std=c99 {STRICT} \"$REPO/examples/score.c\" -Isl/include");
    sandbox.ok(&format!(
        "{compile} sl/lib/libscorelet.a -o static; {compile} -Lsl/lib -lscorelet -o shared"
    ));
    sandbox.write("new.csv", loans(600) + "1,x,1e38,n/a, 3 ,castle,ÎLE,bad\n");
    for name in ["ssae-lda", "boost", "deep-forest"] {
        sandbox.ok(&format!("scorelet train loans.csv --target status --model {name} -o m.slm"));
        let expected = sandbox.ok("scorelet predict m.slm new.csv");
        let numbers = |csv: &str, name| {
            column(csv, name).iter().map(|cell| cell.parse().unwrap()).collect::<Vec<f32>>()
        };
        for found in ["./static", "./shared"].map(|program| {
            sandbox.ok(&format!("LD_LIBRARY_PATH=sl/lib {} {program} m.slm <new.csv", checker()))
        }) {
            assert_eq!(column(&found, "prediction"), column(&expected, "prediction"));
            assert_eq!(
                [numbers(&found, "p_bad"), numbers(&found, "p_good")],
                [numbers(&expected, "p_bad"), numbers(&expected, "p_good")]
            );
        }
    }
}

#[test]
fn decisions_reasons_and_drift_are_those_of_the_command_line() {
    let sandbox = packaged();
    sandbox.write("new.csv", loans(200) + "1,x,1e9,0.5,3,Own,EU,bad\n");
    sandbox.ok(&format!(
        "cc -std=c99 {STRICT} \"$REPO/examples/decide.c\" -Isl/include sl/lib/libscorelet.a"
    ));
    sandbox.ok("scorelet train loans.csv --target status --model boost --bad bad --cutoffs 0.2,0.5 -o m.slm");
    let cells = |line: &str| {
        line.trim_end_matches(',')
            .split(',')
            .map(|cell| cell.parse::<f32>().map_err(|_| cell.to_owned()))
            .collect::<Vec<_>>()
    };
    let found = sandbox
        .ok(&format!("tail -n +2 new.csv | cut -d, -f3-7 | {} ./a.out m.slm counts", checker()));
    let expected =
        sandbox.ok("scorelet predict m.slm new.csv --reasons 2 | tail -n +2 | cut -d, -f4-9");
    assert!(
        found.lines().count() == 201 && found.lines().map(cells).eq(expected.lines().map(cells)),
        "{found}"
    );
    assert_eq!(
        sandbox.json("scorelet drift m.slm counts"),
        sandbox.json("scorelet drift m.slm new.csv")
    );
}

#[test]
fn a_document_gives_rusts_bits_whether_char_is_signed_or_not() {
    let sandbox = packaged();
    let file = text_model("mlp", 4);
    let text = [&[b' '; 30][..], &awkward_text()].concat();
    let probabilities =
        classify(&scorelet_runtime::Model::open(&file).unwrap(), &mut [0; 8192], &text, 7).0;
    sandbox.write("m.slm", file);
    sandbox.write("text", text);
    for flag in ["-fsigned-char", "-funsigned-char"] {
        let printed = sandbox.ok(&format!("cc -std=c99 {STRICT} {flag} \"$REPO/examples/classify.c\" -Isl/include sl/lib/libscorelet.a; {} ./a.out m.slm <text", checker()));
        assert_eq!(
            printed.split_whitespace().nth(1).unwrap().parse().ok(),
            probabilities.iter().copied().reduce(f32::max)
        );
        assert!(
            sandbox.ok("./a.out m.slm 'ЖАЛОБА: очередь, Café' </dev/null").starts_with("жалобы ")
        );
    }
}

#[test]
fn every_call_checks_its_arguments_whatever_the_size_of_enums() {
    let sandbox = packaged();
    sandbox.ok(
        "scorelet train loans.csv --target status --model mlp -o m.slm; scorelet keygen -o key",
    );
    sandbox.ok("scorelet sign m.slm --key key --serial 3 -o s.slm; scorelet export s.slm --to c --key key.pub -o loans.h");
    for flags in ["-fshort-enums", "-fno-short-enums"] {
        let compile = format!(
            "cc -std=c99 {STRICT} {flags} -I. -Isl/include \"$REPO/tests/end_to_end/api.c\""
        );
        assert_eq!(
            sandbox.ok(&format!("{compile} sl/lib/libscorelet.a -lm -o api; {} ./api", checker())),
            "done\n"
        );
        // Valgrind's arithmetic ignores the float mode.
        assert_eq!(sandbox.ok("./api float-modes"), "done\n");
    }
}

#[test]
fn no_failure_approves_and_text_matches_as_in_predict() {
    let sandbox = packaged();
    let csv = table("income,branch,home,bad", 600, |row, dice| {
        let income = dice.below(1_000);
        let home = ["with parents", "Café"][dice.below(2)];
        format!("{income},0{},{home},{}", 1 + row % 3, u8::from(dice.below(1_000) > income))
    });
    sandbox.write("t.csv", csv);
    sandbox.ok("scorelet train t.csv --target bad --bad 1 --cutoffs 0.5 --model logistic -o m.slm");
    let source = "\"$REPO/tests/end_to_end/approvals.c\"";
    let compile = format!("cc -std=c99 {STRICT} -Isl/include {source} sl/lib/libscorelet.a -lm");
    assert_eq!(sandbox.ok(&format!("{compile}; {} ./a.out <m.slm", checker())), "done\n");
}

#[test]
fn the_library_exports_only_its_own_names() {
    let sandbox = packaged();
    for listing in
        ["nm -g --defined-only sl/lib/libscorelet.a", "nm -D --defined-only sl/lib/libscorelet.so"]
    {
        let names = sandbox.ok(&format!("{listing} | awk 'NF == 3 {{ print $3 }}'"));
        assert!(
            names.lines().count() > 10 && names.lines().all(|name| name.starts_with("scorelet_")),
            "{names}"
        );
    }
}

#[test]
fn it_links_beside_other_rust_code_and_leaves_libm_alone() {
    let sandbox = packaged();
    sandbox.write(
        "other.rs",
        "#[no_mangle] pub extern \"C\" fn other() -> usize { format!(\"{}\", 123).len() }",
    );
    let main = "#include <math.h>\n#include <scorelet.h>\nsize_t other(void);\nint main(int count, char **unused) {
        return !unused || scorelet_open(0, 0, 0) != SCORELET_BAD_POINTER || OTHER != 3 || fmod(sqrt(count + 48), 4) != 3; }";
    sandbox.write("main.c", main);
    sandbox.ok("rustc --crate-type staticlib other.rs; cc main.c '-DOTHER=other()' -Isl/include sl/lib/libscorelet.a libother.a -lm; ./a.out");
    let undefined = sandbox
        .ok("cc main.c -DOTHER=3 -Isl/include sl/lib/libscorelet.a -lm; ./a.out; nm -u a.out");
    assert!(undefined.contains("fmod") && undefined.contains("sqrt"), "{undefined}");
}

#[test]
fn any_names_export_as_distinct_identifiers_and_inert_strings() {
    let long = "x".repeat(100);
    let names = [
        "a b",
        "a-b",
        "A_B",
        "a b 2",
        "count",
        "names",
        "*/ #error",
        "\\",
        "q\"??/",
        "two\nlines",
        "1st",
        "доход",
        "€",
        &long,
        &format!("{long}y"),
    ];
    let header: String =
        names.iter().map(|name| format!("\"{}\",", name.replace('"', "\"\""))).collect();
    let csv = table(&format!("{header}y"), 200, |row, dice| {
        let numbers: String = (1..names.len()).map(|_| format!("{},", dice.below(9))).collect();
        format!(
            "{},{numbers}{}",
            ["*/", "/*", "a.b", "a b"][dice.below(4)],
            ["<=5", ">5", "count"][row % 3]
        )
    });
    let sandbox = packaged();
    sandbox.write("odd.csv", csv);
    sandbox.ok("scorelet train odd.csv --target y --model lda -o m.slm; scorelet export m.slm --to c -o '9 lives.h'");
    let main = "#include \"9 lives.h\"\n#include <scorelet.h>\n#include <stdio.h>\nint main(void) {
        static const char *const names[MODEL_9_LIVES_FIELD_COUNT] = MODEL_9_LIVES_FIELD_NAMES;
        scorelet_model model;
        for (int field = 0; field < MODEL_9_LIVES_FIELD_COUNT; field++) printf(\"%s|\", names[field]);
        return scorelet_open(&model, model_9_lives_model, MODEL_9_LIVES_MODEL_BYTES) || MODEL_9_LIVES_FIELD_A_B_2 != 1 || MODEL_9_LIVES_CLASS_GT_5 != 1; }\n";
    sandbox.write("main.c", main);
    let printed = sandbox
        .ok(&format!("cc -std=c99 {STRICT} -Isl/include main.c sl/lib/libscorelet.a; ./a.out"));
    assert_eq!(printed, names.join("|") + "|");
}

#[test]
#[ignore = "needs CMake, pkg-config and a C++ compiler"]
fn cmake_pkg_config_and_cpp_find_and_accept_it() {
    let sandbox = packaged();
    sandbox.ok("scorelet train loans.csv --target status --model lda -o m.slm; scorelet export m.slm --to c -o loans.h");
    let main = "#include \"loans.h\"\n#include <scorelet.h>\nint main() { scorelet_model model; return scorelet_open(&model, loans_model, sizeof loans_model); }\n";
    sandbox.write("main.cpp", main);
    sandbox.ok(&format!("c++ -std=c++11 {STRICT} main.cpp $(PKG_CONFIG_PATH=sl/lib/pkgconfig pkg-config --cflags --libs scorelet); ./a.out"));
    let project = "cmake_minimum_required(VERSION 3.16)\nproject(user CXX)\nfind_package(scorelet REQUIRED)
        foreach(kind scorelet shared)\nadd_executable(${kind} main.cpp)\ntarget_link_libraries(${kind} scorelet::${kind})\nendforeach()\n";
    sandbox.write("CMakeLists.txt", project);
    sandbox.ok("cmake -B build -DCMAKE_PREFIX_PATH=\"$PWD/sl\"; cmake --build build; build/scorelet; build/shared");
}
