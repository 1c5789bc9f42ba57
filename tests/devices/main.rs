//! Runs the packaged library on other processors under QEMU. `tests/devices/run` installs what that
//! needs and starts these tests.

#[path = "../sandbox/mod.rs"]
mod sandbox;

use sandbox::Sandbox;
use sandbox::letters::{awkward_text, classify, text_model};
use sandbox::zoo::{ZOO, scalar_scores};
use scorelet_runtime::Model;

const M4: &str = "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16";
const BARE_METAL: &str = "--specs=rdimon.specs -Wl,--gc-sections,--section-start=.vectors=0,-u,vectors,-z,noexecstack \"$REPO/examples/firmware/startup.c\"";

fn board(machine: &str) -> String {
    format!(
        "qemu-system-arm -M {machine} -display none -monitor none -serial none -semihosting-config enable=on,target=native -icount shift=7 -kernel"
    )
}

fn build(package: &str, compiler: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("\"$REPO/ffi/package\" sl {package}"));
    sandbox.ok(&format!("{compiler} -O2 -Wall -Werror -Isl/include \"$REPO/tests/devices/score.c\" sl/lib/libscorelet.a -o score"));
    sandbox
}

fn bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// Checks every model's bits against the host's, and returns all that the program printed.
fn assert_same_bits(sandbox: &Sandbox, runner: &str) -> String {
    let run = |specimen: &sandbox::zoo::Specimen| {
        sandbox.write("model.slm", &specimen.file);
        sandbox.write("rows.bin", bytes(&specimen.rows));
        let printed = sandbox.ok(&format!("rm -f scores.bin; timeout 300 {runner} ./score"));
        assert!(
            sandbox.read("scores.bin")
                == bytes(&scalar_scores(&specimen.file, &specimen.rows)).repeat(4),
            "{} under {runner}",
            specimen.name
        );
        printed
    };
    let printed = ZOO.iter().map(run).collect();
    assert_same_reasons_and_documents(sandbox, runner);
    printed
}

fn assert_same_reasons_and_documents(sandbox: &Sandbox, runner: &str) {
    let check = |file: &[u8], input: &[u8], expected: &[f32]| {
        sandbox.write("model.slm", file);
        sandbox.write("rows.bin", input);
        sandbox.ok(&format!("echo >explain; timeout 300 {runner} ./score; rm explain"));
        assert!(sandbox.read("scores.bin") == bytes(expected).repeat(2), "under {runner}");
    };
    let model = Model::open(&ZOO[5].file).unwrap();
    let row = &ZOO[5].rows[..23];
    let scores = scalar_scores(&ZOO[5].file, row);
    let mut costs = [0.0; 23];
    let typical = model.explain(row, &scores, &mut [0; 4096], &mut costs).unwrap();
    check(&ZOO[5].file, &bytes(row), &[&scores[..], &scores, &[typical], &costs].concat());
    let file = text_model("mlp", 4);
    let text = awkward_text();
    check(&file, &text, &classify(&Model::open(&file).unwrap(), &mut [0; 8192], &text, 1).0);
}

#[test]
#[ignore = "needs QEMU"]
fn older_x86_gives_the_same_bits() {
    let sandbox = build("", "cc");
    // No SSE4.2; no AVX; AVX that the system has not enabled; AVX2.
    for cpu in ["core2duo", "Nehalem", "Haswell,-xsave", "Haswell"] {
        assert_same_bits(&sandbox, &format!("qemu-x86_64 -cpu {cpu}"));
    }
}

#[test]
#[ignore = "needs QEMU and a cross compiler"]
fn neon_gives_the_same_bits() {
    assert_same_bits(
        &build("--target aarch64-unknown-linux-gnu", "aarch64-linux-gnu-gcc -static"),
        "qemu-aarch64",
    );
}

#[test]
#[ignore = "needs QEMU and a cross compiler"]
fn soft_float_gives_the_same_bits() {
    let sandbox = build(
        "--target thumbv6m-none-eabi",
        &format!("arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb {BARE_METAL}"),
    );
    assert_same_bits(&sandbox, &board("mps2-an385"));
}

#[test]
#[ignore = "needs QEMU and a cross compiler"]
fn the_cortex_m4_gives_the_same_bits_in_a_small_stack() {
    let sandbox =
        build("--target thumbv7em-none-eabihf", &format!("arm-none-eabi-gcc {M4} {BARE_METAL}"));
    let printed = assert_same_bits(&sandbox, &board("mps2-an386"));
    let stacks: Vec<usize> =
        printed.lines().map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    assert!(
        stacks.len() == 4 * ZOO.len() && stacks.iter().all(|stack| (100..1024).contains(stack)),
        "{printed}"
    );
}

#[test]
#[ignore = "needs a cross compiler"]
fn the_cortex_m4_runtime_is_small_and_links_no_way_to_panic() {
    let sandbox = Sandbox::new();
    let calls = "-u scorelet_open -u scorelet_get_info -u scorelet_set_number -u scorelet_score -u scorelet_score_batch -u scorelet_self_test";
    sandbox.ok("\"$REPO/ffi/package\" sl --target thumbv7em-none-eabihf --features dense,trees");
    sandbox.ok(&format!(
        "arm-none-eabi-ld --gc-sections -e scorelet_open {calls} sl/lib/libscorelet.a"
    ));
    let flash: usize =
        sandbox.ok("arm-none-eabi-size a.out | awk 'NR == 2 { print $4 }'").trim().parse().unwrap();
    assert!((5_000..20 << 10).contains(&flash), "{flash} bytes");
    let names = sandbox.ok("arm-none-eabi-nm -C a.out");
    for unwanted in ["panic", "_fail", "fmt", "alloc"] {
        assert!(!names.contains(unwanted), "{unwanted} in {names}");
    }
}

#[test]
#[ignore = "needs QEMU and a cross compiler"]
fn a_library_without_a_stage_names_the_feature() {
    for (features, specimen, missing) in [("trees", &ZOO[0], "dense"), ("dense", &ZOO[5], "trees")]
    {
        let sandbox = build(
            &format!("--target thumbv7em-none-eabihf --features {features}"),
            &format!("arm-none-eabi-gcc {M4} {BARE_METAL}"),
        );
        sandbox.write("model.slm", &specimen.file);
        let printed = sandbox.run(&format!("timeout 60 {} score", board("mps2-an386"))).stdout;
        assert!(
            String::from_utf8(printed).unwrap().contains(&format!("needs the {missing} feature"))
        );
    }
}

#[test]
#[ignore = "needs QEMU and a cross compiler"]
fn the_firmware_takes_a_good_update_and_keeps_its_model_on_a_bad_one() {
    let sandbox = Sandbox::new();
    let printed = sandbox.ok("timeout 600 make -s -C \"$REPO/examples/firmware\" BUILD=\"$PWD\" SCORELET=\"'$SCORELET'\"");
    let lines: Vec<&str> =
        printed.lines().skip_while(|line| !line.starts_with("factory model")).collect();
    let (events, states): (Vec<&str>, Vec<&str>) =
        lines.chunks(2).map(|pair| (pair[0], pair[1])).unzip();
    let expected = [
        "factory model: ok",
        "damaged.slm: the model is damaged",
        "truncated.slm: the model is truncated",
        "second.slm: the model is not signed",
        "forged.slm: the signature is not from a trusted key",
        "update.slm: installed",
        "factory.slm: the serial number is too low",
    ];
    assert_eq!(events, expected);
    assert_eq!(states, [[states[0]; 5].as_slice(), &[states[5]; 2]].concat());
    for (state, name) in [(states[0], "first"), (states[5], "second")] {
        assert!(state.contains(
            sandbox.json(&format!("scorelet inspect {name}.slm"))["fingerprint"].as_str().unwrap()
        ));
    }
}
