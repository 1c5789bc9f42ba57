"""Scoring races: models of the same shape, trained on taiwan, on one thread."""

import ctypes
import os
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import emlearn
import lightgbm
import numpy as np
import onnx
import onnxmltools
import onnxruntime
import skl2onnx
import tl2cgen
import treelite
import xgboost
import ydf
from onnxmltools.convert.common.data_types import FloatTensorType
from ours import BOOST_300, FOREST_100, NET, scorelet, train
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import minmax_scale
from tables import WORK, Floats, Table, Tables
from timing import Timer, clock, compare

ADAPTERS = Path(__file__).parent / "adapters"
FIELDS = 23
# ONNX Runtime is fastest on batches that stay in the cache.
BATCH = 500
ROUNDS = 15


def compile_adapter(name: str, *flags: str | Path) -> ctypes.CDLL:
    library = Path(tempfile.mkdtemp(dir=WORK)) / f"{name}.so"
    options = ["-O3", "-march=native", "-fno-semantic-interposition", "-shared", "-fPIC"]
    source = ADAPTERS / f"{name}.c"
    command = ["gcc", *options, f"-DFIELDS={FIELDS}", str(source), *map(str, flags), "-lm"]
    subprocess.run([*command, "-o", library], check=True)
    return ctypes.CDLL(str(library))


class Race:
    """Contestants join one by one. Each one's AUC shows that it scores what it should."""

    def __init__(self, table: Table, model: str) -> None:
        self.rows, self.labels, self.test, self.test_labels = table.arrays()
        self.single: dict[str, Timer] = {}
        self.batch: dict[str, Timer] = {}
        trained = train(table, model)
        print("scorelet:", "; ".join(stage["shape"] for stage in trained["stages"]))
        built = WORK / "scorelet"
        library = compile_adapter("scorelet", f"-I{built}/include", built / "lib/libscorelet.a")
        self.add_native("scorelet", library, trained["output"])
        if "avx512" in scorelet("bench", trained["output"], table.test)["level"]:
            bench = ["bench", trained["output"], table.test, "--level", "avx2"]
            self.single["scorelet, AVX2"] = lambda: scorelet(*bench)["single_ns"]
            self.batch["scorelet, AVX2"] = lambda: scorelet(*bench)["batch_ns"]

    def timer(self, name: str, score: Callable[[], Any]) -> Timer:
        print(f"  {name}: AUC {roc_auc_score(self.test_labels, score()):.4f}")
        return clock(score, 1e9 / len(self.test))

    def add_native(self, name: str, library: ctypes.CDLL, model: str | Path = "") -> None:
        if library.setup(os.fsencode(model)):
            raise RuntimeError(f"{name} did not start")
        rows, results = self.test, np.zeros(len(self.test), np.float32)

        def call(function: Any) -> Floats:
            pointers = [ctypes.c_void_p(array.ctypes.data) for array in (rows, results)]
            function(pointers[0], ctypes.c_size_t(len(rows)), pointers[1])
            return results

        self.single[name] = self.timer(name, lambda: call(library.score_rows))
        batch = getattr(library, "score_batch", library.score_rows)
        self.batch[name] = self.timer(f"{name}, batch", lambda: call(batch))

    def add_onnx(self, model: Any, outputs: int) -> None:
        path = WORK / "model.onnx"
        onnx.save(model, path)
        runtime = next((Path(onnxruntime.__file__).parent / "capi").glob("libonnxruntime.so.*"))
        ctypes.CDLL(str(runtime), os.RTLD_GLOBAL)
        include = f"-I{WORK}/conda/include/onnxruntime/core/session"
        library = compile_adapter(
            "onnxruntime", include, f"-DOUTPUTS={outputs}", f"-DBATCH={BATCH}"
        )
        self.add_native("ONNX Runtime", library, path)

    def add_tl2cgen(self, model: Any) -> None:
        hints = WORK / "branches.json"
        tl2cgen.annotate_branch(model, tl2cgen.DMatrix(self.rows.astype(np.float64)), hints)

        def build(quantize: int) -> ctypes.CDLL:
            folder = Path(tempfile.mkdtemp(dir=WORK))
            options = {"quantize": quantize, "annotate_in": str(hints)}
            tl2cgen.generate_c_code(model, folder, options)
            return compile_adapter("tl2cgen", f"-I{folder}", *folder.glob("quantize.c"))

        with ThreadPoolExecutor() as pool:
            plain, quantized = pool.map(build, [0, 1])
        self.add_native("TL2cgen", plain)
        self.add_native("TL2cgen, quantized", quantized)

    def add_ydf(self, learner: Any) -> None:
        def columns(rows: Floats) -> dict[str, Any]:
            return {f"f{field}": rows[:, field].copy() for field in range(FIELDS)}

        model = learner.train(columns(self.rows) | {"label": self.labels}, verbose=0)
        test = columns(self.test)
        self.timer("YDF", lambda: model.predict(test))
        # YDF's own benchmark times its C++ engine without Python's conversions.
        options = {"benchmark_duration": 0.2, "warmup_duration": 0.05, "num_threads": 1}
        self.batch["YDF"] = lambda: 1e9 * model.benchmark(test, **options).duration_per_example

    def run(self) -> dict[str, float]:
        compare("one row per call, ns a row", self.single, ROUNDS)
        return compare("in a batch, ns a row", self.batch, ROUNDS)


def sigmoid_net(rows: Floats, labels: Any) -> Any:
    return MLPClassifier((100, 85), "logistic", max_iter=10, random_state=0).fit(rows, labels)


def onnx_net(model: Any) -> Any:
    """A bare Gemm and Sigmoid per layer, without the extra nodes that a converter adds."""
    nodes, weights, values = [], [], "input"
    for layer, arrays in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        names = [f"weights{layer}", f"bias{layer}"]
        for name, array in zip(names, arrays, strict=True):
            weights.append(onnx.numpy_helper.from_array(array.astype(np.float32), name))
        nodes.append(onnx.helper.make_node("Gemm", [values, *names], [f"sums{layer}"]))
        values = "probabilities" if layer + 1 == len(model.coefs_) else f"outputs{layer}"
        nodes.append(onnx.helper.make_node("Sigmoid", [f"sums{layer}"], [values]))
    ends = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, width])]
        for name, width in [("input", FIELDS), ("probabilities", 1)]
    ]
    graph = onnx.helper.make_graph(nodes, "net", ends[0], ends[1], weights)
    opset = onnx.helper.make_opsetid("", 17)
    return onnx.helper.make_model(graph, opset_imports=[opset], ir_version=9)


def net(tables: Tables) -> None:
    race = Race(tables["taiwan"], NET)
    # The peers get their rows already scaled. Scorelet's time includes that.
    scaled = minmax_scale(np.concatenate([race.rows, race.test])).astype(np.float32)
    race.rows, race.test = scaled[: len(race.rows)], scaled[len(race.rows) :]
    model = sigmoid_net(race.rows, race.labels)
    emlearn.convert(model, method="loadable").save(name="net", file=str(WORK / "net.h"))
    flags = [f"-I{WORK}", f"-I{emlearn.includedir}", "-ffast-math", "-nostartfiles"]
    # Without start files, -ffast-math does not switch the whole process to flush-to-zero.
    race.add_native("emlearn", compile_adapter("emlearn", *flags))
    race.add_onnx(onnx_net(model), outputs=1)
    nanoseconds = race.run()["scorelet"]

    library = compile_adapter("peak")
    library.peak.restype = ctypes.c_long
    peak = library.peak() / min(clock(library.peak)() for _ in range(ROUNDS)) / 1e9
    reached = sum(weights.size for weights in model.coefs_) / nanoseconds
    print(
        f"multiply-adds per ns: {reached:.1f} of a fused peak of {peak:.1f} ({reached / peak:.0%})"
    )


def forest(tables: Tables) -> None:
    race = Race(tables["taiwan"], FOREST_100)
    model = RandomForestClassifier(100, max_depth=10, random_state=0).fit(race.rows, race.labels)
    print("  scikit-learn's splits:", sum(tree.get_n_leaves() - 1 for tree in model.estimators_))
    race.add_tl2cgen(treelite.sklearn.import_model(model))
    inputs = [("input", skl2onnx.common.data_types.FloatTensorType([None, FIELDS]))]
    race.add_onnx(skl2onnx.to_onnx(model, initial_types=inputs, options={"zipmap": False}), 2)
    # YDF counts the root as a level.
    options = {"num_trees": 100, "max_depth": 11, "min_examples": 1, "winner_take_all": False}
    race.add_ydf(ydf.RandomForestLearner(label="label", **options))
    race.batch["scikit-learn"] = race.timer("sklearn", lambda: model.predict_proba(race.test)[:, 1])
    race.run()


def boost(tables: Tables) -> None:
    race = Race(tables["taiwan"], BOOST_300)
    shape: dict[str, Any] = {"n_estimators": 300, "max_depth": 6, "learning_rate": 0.1, "n_jobs": 1}
    model = lightgbm.LGBMClassifier(num_leaves=31, verbose=-1, **shape).fit(race.rows, race.labels)
    trees = model.booster_.dump_model()["tree_info"]
    print("  LightGBM's splits:", sum(tree["num_leaves"] - 1 for tree in trees))
    race.add_tl2cgen(treelite.frontend.from_lightgbm(model.booster_))
    inputs = [("input", FloatTensorType([None, FIELDS]))]
    race.add_onnx(onnxmltools.convert_lightgbm(model, initial_types=inputs, zipmap=False), 2)
    growth = {"growing_strategy": "BEST_FIRST_GLOBAL", "max_num_nodes": 31, "max_depth": 7}
    stopping = {"num_trees": 300, "early_stopping": "NONE", "validation_ratio": 0.0}
    race.add_ydf(ydf.GradientBoostedTreesLearner(label="label", **growth, **stopping))
    other = xgboost.XGBClassifier(max_leaves=31, grow_policy="lossguide", **shape)
    booster = other.fit(race.rows, race.labels).get_booster()
    race.batch["XGBoost"] = race.timer("XGBoost", lambda: booster.inplace_predict(race.test))
    race.batch["LightGBM"] = race.timer(
        "LightGBM", lambda: model.booster_.predict(race.test, num_threads=1)
    )
    race.run()
