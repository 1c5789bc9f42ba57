"""Instructions, flash and stack on ARM, under QEMU. It needs what `tests/devices/run` needs."""

import shutil
import subprocess
from typing import Any

import emlearn
import numpy as np
from ours import BINARY, BOOST_300, FOREST_100, NET, train
from scoring import ADAPTERS, FIELDS, sigmoid_net
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import minmax_scale
from tables import ROOT, WORK, Floats, Table, Tables

FOLDER = WORK / "arm"
FOLDER.mkdir(exist_ok=True)
M4 = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16"
BARE_METAL = (
    "--specs=rdimon.specs -Wl,--gc-sections,--section-start=.vectors=0,-u,vectors,-z,noexecstack "
    f"-I'{ROOT}/tests/devices' '{ROOT}/examples/firmware/startup.c' -lm -o firmware.elf"
)
BOARD = (
    "qemu-system-arm -M mps2-an386 -display none -monitor none -serial none "
    "-semihosting-config enable=on,target=native -icount shift=7 -kernel firmware.elf"
)
SMALL = "boost trees=6 leaves=6 rate=0.5 features=1 bins=16"
LARGER = "boost trees=8 leaves=6 rate=0.5 features=1 bins=32"
SCORING = ["open", "get_info", "set_number", "score", "score_batch", "self_test"]


def shell(command: str) -> str:
    done = subprocess.run(command, shell=True, cwd=FOLDER, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode()


def package(target: str, features: str) -> None:
    # This mangling keeps the names that tell the stages' code apart.
    flags = "RUSTFLAGS=-Csymbol-mangling-version=v0"
    shell(f"{flags} '{ROOT}/ffi/package' sl --target {target} --features '{features}'")


def code_bytes(calls: list[str]) -> int:
    """The flash that these calls pull out of the packaged library."""
    wanted = " ".join(f"-u scorelet_{call}" for call in calls)
    shell(f"arm-none-eabi-ld --gc-sections -e scorelet_open {wanted} sl/lib/libscorelet.a")
    return int(shell("arm-none-eabi-size a.out").split()[-3])


def meter(rows: Floats) -> dict[str, tuple[int, int]]:
    """Runs the firmware, and returns each step's instructions and stack."""
    rows[:500].tofile(FOLDER / "rows.bin")
    lines = map(str.split, shell(BOARD).splitlines())
    return {name: (int(instructions), int(stack)) for name, instructions, stack in lines}


def ours_on_m4(table: Table, model: str, features: str) -> tuple[Any, dict[str, tuple[int, int]]]:
    package("thumbv7em-none-eabihf", features)
    trained = train(table, model)
    shutil.copy(trained["output"], FOLDER / "model.slm")
    shell(f"{M4} -O2 -Isl/include '{ROOT}/tests/devices/score.c' sl/lib/libscorelet.a {BARE_METAL}")
    return trained, meter(table.arrays()[2])


def emlearn_on_m4(model: Any, method: str, rows: Floats) -> tuple[int, int]:
    """Its instructions and the model's flash, with whichever flags make it fastest."""
    emlearn.convert(model, method=method).save(name="model", file=str(FOLDER / "model.h"))
    options = f"-ffast-math -DFIELDS={FIELDS} {'-DFOREST' * (method == 'inline')}"
    includes = f"-I. -I'{emlearn.includedir}' -I'{ROOT}/tests/devices'"
    results = []
    for level in ["-O2", "-O3", "-O3 -funroll-loops", "-Os"]:
        source = f"-ffunction-sections -c '{ADAPTERS}/emlearn_m4.c'"
        shell(f"{M4} {level} {options} {includes} {source} && {M4} emlearn_m4.o {BARE_METAL}")
        # Linking without the C library leaves just what the model's own code takes.
        shell("arm-none-eabi-ld --gc-sections -e main --unresolved-symbols=ignore-all emlearn_m4.o")
        results.append(
            (meter(rows)["score"][0], int(shell("arm-none-eabi-size a.out").split()[-6]))
        )
    return min(results)


def cortex_m4(tables: Tables) -> None:
    table = tables["taiwan"]
    rows, labels, test, _ = table.arrays()
    scaled = minmax_scale(np.concatenate([rows, test])).astype(np.float32)
    rows, test = scaled[: len(rows)], scaled[len(rows) :]
    whole_rows, whole_test = (np.round(part * 32767) for part in (rows, test))
    forest = RandomForestClassifier(100, max_depth=10, random_state=0).fit(whole_rows, labels)
    peer_forest = emlearn_on_m4(forest, "inline", whole_test)
    races = [
        (NET, "dense", "net", emlearn_on_m4(sigmoid_net(rows, labels), "loadable", test)),
        (SMALL, "trees", "forest", peer_forest),
        (LARGER, "trees", "forest", peer_forest),
    ]
    for model, features, kind, (peer_instructions, peer_flash) in races:
        trained, costs = ours_on_m4(table, model, features)
        instructions, flash = costs["score"][0], trained["bytes"] + code_bytes(SCORING)
        print(f"{model}: AUC {trained['test']['auc']:.4f}")
        print(f"  scorelet: {instructions} instructions, {flash} bytes of flash")
        print(f"  emlearn's {kind}: {peer_instructions} instructions, {peer_flash} bytes of flash")
        print(f"  {peer_instructions / instructions:.2f}x", flush=True)


def footprint(tables: Tables) -> None:
    print("flash on the Cortex-M4, bytes")
    package("thumbv7em-none-eabihf", "text")
    calls = ["open", "get_info", "begin_document", "feed_text", "feed_title", "finish_document"]
    print(f"  opening and classifying with [text]: {code_bytes(calls)}")
    extras = [f"dense,{feature}" for feature in ["convolution", "soft-trees", "distances"]]
    for features in ["", "dense", "trees", *extras, "dense,trees,signatures"]:
        package("thumbv7em-none-eabihf", features)
        print(f"  opening and scoring with [{features}]: {code_bytes(SCORING)}")
    decisions = ["assess", "explain", "count_drift", "get_psi"]
    for call in ["set_category", *decisions, "set_text", "open_signed"]:
        print(f"  {call} adds {code_bytes([*SCORING, call]) - code_bytes(SCORING)}")
    # In the order in which `stages::run` enters them.
    stages = enumerate(["curve", "lookup", "bins", "grove", "trees"])
    symbols = {stage: f"run<.*closure#{number}" for number, stage in stages}
    for stage, symbol in (symbols | {"dense": "layer::apply"}).items():
        line = shell(f"arm-none-eabi-nm -CS a.out | grep 'enter.*stages::{symbol}'")
        print(f"  running {stage}: {int(line.split()[1], 16)}")
    print("(instructions, stack bytes) on the Cortex-M4")
    path = train(tables["taiwan"], SMALL)["output"]
    shell(
        f"rm -f key key.pub; '{BINARY}' keygen -o key; '{BINARY}' sign '{path}' --key key -o s.slm"
    )
    shell(f"'{BINARY}' export s.slm --to c --key key.pub -o signed.h")
    shell(f"{M4} -O2 -I. -Isl/include '{ADAPTERS}/extras_m4.c' sl/lib/libscorelet.a {BARE_METAL}")
    print(f"  {meter(np.zeros(0, np.float32))}")
    for model in ["logistic", NET, "mlp", SMALL, BOOST_300, FOREST_100, "auto"]:
        trained, costs = ours_on_m4(tables["taiwan"], model, "dense,trees")
        kinds = ", ".join(dict.fromkeys(stage["stage"] for stage in trained["stages"]))
        print(f"  {model} ({kinds}), {trained['bytes']} bytes: {costs}", flush=True)


def neon(tables: Tables) -> None:
    table = tables["taiwan"]
    package("aarch64-unknown-linux-gnu", "dense,trees")
    sources = f"-DFIELDS={FIELDS} -Isl/include '{ADAPTERS}/counted.c' sl/lib/libscorelet.a"
    shell(f"aarch64-linux-gnu-gcc -O2 -static {sources} -o counted")
    table.arrays()[2][:256].tofile(FOLDER / "rows.bin")
    print("instructions per row with NEON")
    for model in [NET, BOOST_300, FOREST_100]:
        path = train(table, model)["output"]
        for mode in ["single", "batch"]:
            trace = f"qemu-aarch64 -singlestep -d exec,nochain -D /dev/stdout counted '{path}'"
            runs = [
                int(shell(f"{trace} {count:03} {mode} <rows.bin | wc -l")) for count in (0, 128)
            ]
            print(f"  {model}, {mode}: {(runs[1] - runs[0]) / 128:.0f}", flush=True)
