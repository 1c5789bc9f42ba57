"""Everything that can score a cell's model, each through its fastest interface, on one thread."""

import ctypes
import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import emlearn
import lightgbm
import lleaves
import numpy as np
import onnx
import onnxruntime
import tl2cgen
import treelite
import xgboost
import yggdrasil
from cells import Cell
from ours import scorelet
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from tables import ROOT, WORK, Floats
from timing import Timer, clock, warmed

# Importing emlearn makes every floating-point warning an error. These are the defaults.
np.seterr(all="warn", under="ignore")

ADAPTERS = Path(__file__).parent / "adapters"
ONNX_RUNTIME = next((Path(onnxruntime.__file__).parent / "capi").glob("libonnxruntime.so.*"))
# gcc's time grows faster than a function's length, so larger models are cut into such units.
NODES_PER_UNIT = 20_000
# lleaves frees its code along with its model, so the models are kept.
COMPILED: list[Any] = []


@dataclass
class Contestant:
    """The timers give nanoseconds a row. `results` has the outputs of each way of calling it."""

    name: str
    results: list[Any]
    single: Timer | None
    batch: Timer


def compile_adapter(name: str, folder: Path, *flags: str | Path) -> Path:
    """Builds a shared library in `folder`, unless the same sources and flags already have."""
    options = ["-O3", "-march=native", "-fno-semantic-interposition", "-shared", "-fPIC"]
    command = ["gcc", *options, str(ADAPTERS / f"{name}.c"), *map(str, flags), "-lm"]
    files = [
        ADAPTERS / "adapter.h",
        *(Path(word) for word in command if word.endswith((".c", ".a"))),
    ]
    words = repr(command).replace(str(ROOT), "").encode()
    digest = hashlib.sha256(b"".join([words, *map(Path.read_bytes, files)]))
    library = folder / f"{name}-{digest.hexdigest()[:8]}.so"
    if not library.exists():
        subprocess.run([*command, "-o", library.with_suffix(".part")], check=True)
        library.with_suffix(".part").rename(library)
    return library


def adapter(name: str, cell: Cell, *flags: str | Path) -> Path:
    shape = [f"-DFIELDS={cell.fields}", f"-DOUTPUTS={cell.outputs}"]
    return compile_adapter(name, cell.folder, *shape, *flags)


def scorelet_adapter(cell: Cell) -> Path:
    built = WORK / "scorelet"
    return adapter("scorelet", cell, f"-I{built}/include", built / "lib/libscorelet.a")


def onnx_adapter(cell: Cell, width: int) -> Path:
    include = f"-I{WORK}/conda/include/onnxruntime/core/session"
    return adapter("onnxruntime", cell, include, f"-DWIDTH={width}")


def native(name: str, cell: Cell, path: Path, model: str | Path, rows: Floats) -> Contestant:
    # An adapter has global state, so each contestant loads a copy of its own.
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        library = ctypes.CDLL(str(shutil.copy(path, folder)))
    if library.setup(os.fsencode(model)):
        raise RuntimeError(f"{name} did not start")

    def call(function: Any) -> Callable[[], Floats]:
        results = np.zeros((len(rows), cell.outputs), np.float32)

        def score() -> Floats:
            pointers = [ctypes.c_void_p(array.ctypes.data) for array in (rows, results)]
            function(pointers[0], ctypes.c_size_t(len(rows)), pointers[1])
            return results

        return score

    single, batch, scale = call(library.one_by_one), call(library.in_batches), 1e9 / len(rows)
    timers = warmed(clock(single, scale)), warmed(clock(batch, scale))
    return Contestant(name, [single(), batch()], *timers)


def ours(cell: Cell) -> Contestant:
    """Scorelet gets a category as its index in the model file, as a peer gets its code."""
    path, rows = cell.imported["output"], cell.rows.copy()
    for field, described in enumerate(scorelet("inspect", path)["fields"]):
        if names := described["categories"]:
            indices = {float(name): index for index, name in enumerate(names)}
            rows[:, field] = [indices.get(code, len(names)) for code in rows[:, field]]
    return native("scorelet", cell, scorelet_adapter(cell), path, rows)


def compiled_trees(cell: Cell, trees: Any) -> Iterator[Contestant]:
    def build(quantize: int) -> Path:
        folder, hints = cell.folder / f"tl2cgen-{quantize}", cell.folder / f"hints-{quantize}.json"
        if not (folder / "recipe.json").exists():
            rows = tl2cgen.DMatrix(cell.train.astype(trees.input_type))
            tl2cgen.annotate_branch(trees, rows, hints)
            nodes = sum(
                len(trees.get_tree_accessor(at).get_field("cleft")) for at in range(trees.num_tree)
            )
            # A forest's leaf has a line for each class.
            nodes *= cell.outputs if cell.source.suffix == ".onnx" else 1
            options = {
                "quantize": quantize,
                "annotate_in": str(hints),
                "parallel_comp": min(nodes // NODES_PER_UNIT, trees.num_tree),
            }
            tl2cgen.generate_c_code(trees, folder, options)
        units = sorted(path for path in folder.glob("*.c") if path.name != "main.c")
        return adapter(
            "tl2cgen", cell, f"-I{folder}", f"-DGAPS={int(np.isnan(cell.rows).any())}", *units
        )

    with ThreadPoolExecutor() as pool:
        for name, path in zip(
            ["TL2cgen", "TL2cgen, quantized"], pool.map(build, [0, 1]), strict=True
        ):
            yield native(name, cell, path, "", cell.rows)


def compile_lleaves(cell: Cell, block: int) -> Any:
    """`block` trees at a time run over all of a call's rows."""
    compiled = lleaves.Model(str(cell.source))
    compiled.compile(str(cell.folder / f"lleaves-{block}.o"), fblocksize=block, use_fp64=False)
    return compiled


def lleaves_contestants(cell: Cell) -> Iterator[Contestant]:
    # Its manual gives these two settings, for batches and for single rows.
    for name, block in [("lleaves", 34), ("lleaves, unblocked", cell.model.booster_.num_trees())]:
        compiled = compile_lleaves(cell, block)
        COMPILED.append(compiled)
        address = ctypes.cast(compiled._c_entry_func, ctypes.c_void_p).value
        yield native(name, cell, adapter("lleaves", cell), str(address), cell.rows)


def ydf_contestant(cell: Cell, trees: Any) -> Contestant:
    """YDF's own benchmark times its C++ engine without Python's conversions."""
    model, rows = yggdrasil.convert(cell, trees), yggdrasil.columns(cell, cell.rows)
    options = {"benchmark_duration": 0.1, "warmup_duration": 0.02, "num_threads": 1}

    def timer(size: int) -> Timer:
        return lambda: 1e9 * model.benchmark(rows, batch_size=size, **options).duration_per_example

    return Contestant(
        "YDF", [model.predict(rows).reshape(len(cell.rows), -1)], timer(1), timer(100)
    )


def bare_network(cell: Cell, network: Any) -> Path:
    """A Gemm and an activation per layer, without the extra nodes that a converter adds."""
    nodes, weights, values = [], [], "input"
    for layer, arrays in enumerate(zip(network.coefs_, network.intercepts_, strict=True)):
        names, is_last = [f"weights{layer}", f"bias{layer}"], layer + 1 == len(network.coefs_)
        for name, array in zip(names, arrays, strict=True):
            weights.append(onnx.numpy_helper.from_array(array.astype(np.float32), name))
        nodes.append(onnx.helper.make_node("Gemm", [values, *names], [f"sums{layer}"]))
        values = "probabilities" if is_last else f"outputs{layer}"
        activation = network.out_activation_ if is_last else network.activation
        operator = {"logistic": "Sigmoid", "relu": "Relu", "softmax": "Softmax"}[activation]
        nodes.append(onnx.helper.make_node(operator, [f"sums{layer}"], [values]))
    ends = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, width])]
        for name, width in [("input", cell.fields), ("probabilities", cell.outputs)]
    ]
    graph = onnx.helper.make_graph(nodes, "net", ends[0], ends[1], weights)
    opset, path = onnx.helper.make_opsetid("", 17), cell.folder / "bare.onnx"
    onnx.save(onnx.helper.make_model(graph, opset_imports=[opset], ir_version=9), path)
    return path


def network_contestants(cell: Cell) -> Iterator[Contestant]:
    """These get their rows already scaled. Scorelet's time includes that."""
    rows, network = cell.model[0].transform(cell.rows).astype(np.float32), cell.model[-1]
    emlearn.convert(network, method="loadable").save(name="net", file=str(cell.folder / "net.h"))
    # Without start files, -ffast-math does not switch the whole process to flush-to-zero.
    flags = [f"-I{cell.folder}", f"-I{emlearn.includedir}", "-ffast-math", "-nostartfiles"]
    yield native("emlearn", cell, adapter("emlearn", cell, *flags), "", rows)
    bare = onnx_adapter(cell, cell.outputs)
    yield native("ONNX Runtime, bare", cell, bare, bare_network(cell, network), rows)


def peers(cell: Cell) -> Iterator[Contestant]:
    model = cell.model
    ctypes.CDLL(str(ONNX_RUNTIME), os.RTLD_GLOBAL)
    yield native("ONNX Runtime", cell, onnx_adapter(cell, cell.classes), cell.onnx_file, cell.rows)
    if isinstance(model, lightgbm.LGBMClassifier):
        library = adapter("lightgbm", cell, lightgbm.basic._LIB._name)
        yield native("LightGBM", cell, library, cell.source, cell.rows)
        yield from lleaves_contestants(cell)
    elif isinstance(model, xgboost.XGBClassifier):
        library = adapter("xgboost", cell, xgboost.core._LIB._name)
        yield native("XGBoost", cell, library, cell.source, cell.rows)
    else:
        timer = warmed(clock(lambda: model.predict_proba(cell.rows), 1e9 / len(cell.rows)))
        yield Contestant("scikit-learn", [cell.expected], None, timer)
    if not isinstance(model, Pipeline):
        trees = as_treelite(model)
        yield from compiled_trees(cell, trees)
        yield ydf_contestant(cell, trees)
    elif isinstance(model[-1], MLPClassifier):
        yield from network_contestants(cell)


def as_treelite(model: Any) -> Any:
    if isinstance(model, lightgbm.LGBMClassifier):
        return treelite.frontend.from_lightgbm(model.booster_)
    if isinstance(model, xgboost.XGBClassifier):
        return treelite.frontend.from_xgboost(model.get_booster())
    return treelite.sklearn.import_model(model)
