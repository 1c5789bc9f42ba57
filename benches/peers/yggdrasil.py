"""Gives YDF the very trees of another library, by way of Treelite's description of them."""

import json
from typing import Any

import numpy as np
import ydf
from cells import Cell
from tables import Floats


def columns(cell: Cell, rows: Floats) -> dict[str, Any]:
    return {
        f"f{field}": np.char.add("c", values.astype(int).astype(str))
        if field in cell.categories
        else values.copy()
        for field, values in enumerate(rows.T)
    }


def blank(cell: Cell, is_forest: bool) -> Any:
    """A model with the cell's fields and no trees."""
    options: dict[str, Any] = {
        "label": "label",
        "num_trees": 1,
        "max_depth": 2,
        "min_vocab_frequency": 1,
    }
    if is_forest:
        learner = ydf.RandomForestLearner(winner_take_all=False, **options)
    else:
        learner = ydf.GradientBoostedTreesLearner(
            validation_ratio=0.0, early_stopping="NONE", **options
        )
    model = learner.train(columns(cell, cell.train) | {"label": cell.labels}, verbose=0)
    while model.num_trees():
        model.remove_tree(0)
    return model


def condition(node: dict[str, Any], specs: dict[str, Any], has_gaps: bool) -> tuple[Any, bool]:
    """The node's condition, and whether rows that meet it go right."""
    index, spec = specs[f"f{node['split_feature_id']}"]
    if "category_list" in node:
        items, goes_right = spec.categorical.items, node["category_list_right_child"]
        mask = [items[f"c{code}"].index for code in node["category_list"] if f"c{code}" in items]
        missing = spec.categorical.most_frequent_value in mask
        return ydf.tree.CategoricalIsInCondition(missing, 0.0, index, mask), goes_right
    # YDF asks whether an f32 is at least the threshold.
    threshold = np.float32(node["threshold"])
    if node["comparison_op"] == "<=" and float(threshold) <= node["threshold"]:
        threshold = np.nextafter(threshold, np.float32(np.inf))
    # Its fastest engines need gaps to go where the mean does, which is harmless without gaps.
    missing = (
        not node["default_left"] if has_gaps else bool(np.float32(spec.numerical.mean) >= threshold)
    )
    return ydf.tree.NumericalHigherThanCondition(missing, 0.0, index, float(threshold)), True


def convert(cell: Cell, trees: Any) -> Any:
    saved = cell.folder / "ydf"
    if (saved / "done").exists():
        return ydf.load_model(str(saved))
    described = json.loads(trees.dump_as_json(pretty_print=False))
    is_forest, has_gaps = described["average_tree_output"], bool(np.isnan(cell.rows).any())
    model = blank(cell, is_forest)
    specs = {spec.name: (index, spec) for index, spec in enumerate(model.data_spec().columns)}

    def build(nodes: dict[int, Any], at: int) -> Any:
        node, empty = nodes[at], [0.0] * cell.classes
        leaf = node.get("leaf_value", empty if is_forest else 0.0)
        value = (ydf.tree.ProbabilityValue if is_forest else ydf.tree.RegressionValue)(1.0, leaf)
        if "leaf_value" in node:
            return ydf.tree.Leaf(value)
        test, goes_right = condition(node, specs, has_gaps)
        left, right = build(nodes, node["left_child"]), build(nodes, node["right_child"])
        return ydf.tree.NonLeaf(value, test, *((right, left) if goes_right else (left, right)))

    for tree in described["trees"]:
        model.add_tree(ydf.tree.Tree(build({node["node_id"]: node for node in tree["nodes"]}, 0)))
    if not is_forest:
        model.set_initial_predictions(described["base_scores"])
    model.save(str(saved))
    return ydf.load_model(str(saved))
