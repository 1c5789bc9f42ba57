//! Reads LightGBM's text model, as `Booster.save_model` writes it.

mod categories;

use super::classifier::{Classifier, Estimator, Link, check_class_count, check_field_count};
use super::ensemble::{Condition, Ensemble, SourceNode, SourceTree, Test, TreeShape};
use super::input::Input;
use crate::error::{Result, damaged, quoted, unknown, unsupported};
use categories::{add_category_codes, name_pandas_categories};
use scorelet_formats::trees::Column;
use std::str::FromStr;

/// Every key of a header and of a tree that is read, or that cannot change a score.
const HEADER_KEYS: &str = "tree version num_class num_tree_per_iteration label_index max_feature_idx \
    objective average_output feature_names monotone_constraints feature_infos tree_sizes";
const TREE_KEYS: &str = "num_leaves num_cat split_feature split_gain threshold decision_type \
    left_child right_child leaf_parent leaf_value leaf_weight leaf_count internal_value \
    internal_weight internal_count cat_boundaries cat_threshold is_linear shrinkage";
/// What may follow the trees. Files from before version 2.2 lack the first.
const ENDINGS: [&str; 5] = [
    "\nend of trees",
    "\nfeature importances:",
    "\nfeature_importances:",
    "\nparameters:",
    "\npandas_categorical:",
];

/// The file's header or one of its trees: lines of `key=value`.
#[derive(Clone, Copy)]
struct Section<'a>(&'a str);

impl<'a> Section<'a> {
    fn find(self, key: &str) -> Option<&'a str> {
        let value = self.0.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
        value.map(str::trim_ascii)
    }

    /// The value of `key` as a list of exactly `len` words.
    fn list<T: FromStr>(self, key: &str, len: usize) -> Result<Vec<T>> {
        let parse =
            |word: &str| word.parse().map_err(|_| damaged(format!("{key} holds {}", quoted(word))));
        let words = self.find(key).unwrap_or("").split_ascii_whitespace();
        let values: Vec<T> = words.take(len.saturating_add(1)).map(parse).collect::<Result<_>>()?;
        if values.len() != len {
            return Err(damaged(format!("{key} is missing, or is not {len} long")));
        }
        Ok(values)
    }

    /// Refuses any key but the `known` ones. The first line names the section.
    fn check_keys(self, known: &str) -> Result<()> {
        let mut keys =
            self.0.lines().skip(1).map(|line| line.split('=').next().unwrap_or("").trim_ascii());
        let is_unknown = |key: &&str| !key.is_empty() && known.split(' ').all(|own| own != *key);
        keys.find(is_unknown).map_or(Ok(()), |key| Err(unknown("entry", key)))
    }

    fn count(self, key: &str) -> Result<usize> {
        Ok(self.list::<u32>(key, 1)?[0] as usize)
    }
}

pub(super) fn read(text: &str) -> Result<Classifier> {
    let end = ENDINGS.iter().filter_map(|ending| text.find(ending)).min();
    let (body, ending) = text.split_at(end.ok_or_else(|| damaged("it is cut short"))?);
    let mut sections = body.split("\nTree=").map(Section);
    let header = sections.next().expect("splitting gives a first part");
    let tree_count = sections.clone().count();

    check_version(header)?;
    header.check_keys(HEADER_KEYS)?;
    let outputs = check_class_count(header.count("num_tree_per_iteration")?)?;
    let (link, mut leaf_factor) = objective(header.find("objective").unwrap_or("custom"), outputs)?;
    check_tree_count(header, tree_count, outputs)?;
    // A random forest averages its rounds, where boosting adds them.
    if header.0.lines().any(|line| line.trim_ascii() == "average_output") {
        check_forest_has_logits(header, sections.clone())?;
        leaf_factor /= (tree_count / outputs) as f64;
    }

    let field_count = check_field_count(header.count("max_feature_idx")?.saturating_add(1))?;
    let names: Vec<String> = header.list("feature_names", field_count)?;
    let mut inputs: Vec<Input> = names.iter().map(Input::named).collect();
    let mut trees = Vec::new();
    for (index, section) in sections.enumerate() {
        trees.push(read_tree(section, index % outputs, leaf_factor, &mut inputs)?);
    }
    let feature_infos: Vec<String> = header.list("feature_infos", field_count)?;
    add_category_codes(&feature_infos, ending, &mut inputs);
    name_pandas_categories(&feature_infos, ending, &mut inputs)?;
    for (input, info) in inputs.iter_mut().zip(&feature_infos) {
        // A column of booleans has the range of 0 and 1, or none if it was constant.
        input.has_truth_values = ["[0:1]", "none"].contains(&info.as_str());
        input.double_thresholds.sort_by(f64::total_cmp);
        input.double_thresholds.dedup();
    }

    let mut warnings = Vec::new();
    if link == Link::OneVersusRest {
        warnings.push(
            "multiclassova's probabilities are divided by their sum, which LightGBM does not do"
                .into(),
        );
    }
    Ok(Classifier {
        library: "lightgbm",
        is_named: names.iter().enumerate().any(|(index, name)| *name != format!("Column_{index}")),
        warnings,
        missing: None,
        inputs,
        labels: None,
        estimator: Estimator::Trees(Ensemble { trees, bias: vec![0.0; outputs] }),
        link,
    })
}

fn check_version(header: Section) -> Result<()> {
    match header.find("version") {
        None | Some("v2" | "v3" | "v4") => Ok(()),
        Some(version) => {
            Err(unsupported(format!("version {} of LightGBM's format", quoted(version))))
        }
    }
}

/// Before LightGBM 2.2.3, a random forest's leaves were probabilities. Nothing else in a file tells
/// those versions from 2.2.3 itself.
fn check_forest_has_logits<'a>(
    header: Section,
    trees: impl Iterator<Item = Section<'a>>,
) -> Result<()> {
    let mut leaves =
        trees.filter_map(|tree| tree.find("leaf_value")).flat_map(str::split_whitespace);
    let is_share = |leaf: &str| leaf.parse().is_ok_and(|leaf: f64| (0.0..=1.0).contains(&leaf));
    if matches!(header.find("version"), None | Some("v2")) && leaves.all(is_share) {
        return Err(unsupported("a random forest from LightGBM before 2.2.3"));
    }
    Ok(())
}

fn check_tree_count(header: Section, found: usize, outputs: usize) -> Result<()> {
    let stated = header.find("tree_sizes").map(|sizes| sizes.split_ascii_whitespace().count());
    if stated.is_some_and(|stated| stated != found) || !found.is_multiple_of(outputs) {
        return Err(damaged("some of its trees are missing"));
    }
    Ok(())
}

/// The link, and what the leaves are multiplied by before it.
fn objective(objective: &str, outputs: usize) -> Result<(Link, f64)> {
    let mut words = objective.split(' ');
    let name = words.next().unwrap_or("");
    let is_known = |word: &str| word.starts_with("sigmoid:") || word.starts_with("num_class:");
    let name = if words.clone().all(is_known) { name } else { "" };
    let sigmoid = words.find_map(|word| word.strip_prefix("sigmoid:")?.parse().ok());
    match (name, outputs, sigmoid) {
        ("binary", 1, Some(sigmoid)) => Ok((Link::Softmax, sigmoid)),
        ("cross_entropy" | "xentropy", 1, _) | ("multiclass", 2.., _) => Ok((Link::Softmax, 1.0)),
        ("multiclassova", 2.., Some(sigmoid)) => Ok((Link::OneVersusRest, sigmoid)),
        _ => Err(unsupported(format!("the objective {}", quoted(objective)))
            .help("Scorelet imports binary, cross_entropy, multiclass and multiclassova")),
    }
}

/// The bits of a split's `decision_type`.
#[derive(Clone, Copy)]
struct DecisionType(u8);

impl DecisionType {
    /// Two flags, and one of three kinds of missing value.
    fn is_known(self) -> bool {
        self.0 >> 2 < 3
    }

    fn is_category(self) -> bool {
        self.0 & 1 != 0
    }

    fn default_is_left(self) -> bool {
        self.0 & 2 != 0
    }

    fn zero_is_missing(self) -> bool {
        self.0 >> 2 & 3 == 1
    }

    /// Whether missing values take the default side. If not, NaN is read as 0.
    fn has_missing(self) -> bool {
        matches!(self.0 >> 2 & 3, 1 | 2)
    }
}

/// The lists that describe a tree's splits, each with an entry for every split.
struct Splits {
    fields: Vec<usize>,
    /// For a category, this is the index of its set.
    thresholds: Vec<f64>,
    decision_types: Vec<u8>,
    left_children: Vec<i32>,
    right_children: Vec<i32>,
    /// The codes in each set, until its split takes them.
    category_sets: Vec<Option<Vec<u32>>>,
}

fn read_tree(
    tree: Section,
    output: usize,
    leaf_factor: f64,
    inputs: &mut [Input],
) -> Result<SourceTree> {
    if tree.find("is_linear").is_some_and(|flag| flag != "0") {
        return Err(unsupported("linear trees").help("train with linear_tree=false"));
    }
    tree.check_keys(TREE_KEYS)?;
    let leaf_values: Vec<f64> = tree.list("leaf_value", tree.count("num_leaves")?.max(1))?;
    let split_count = leaf_values.len() - 1;
    let mut splits = Splits {
        fields: tree.list("split_feature", split_count)?,
        thresholds: tree.list("threshold", split_count)?,
        decision_types: tree.list("decision_type", split_count)?,
        left_children: tree.list("left_child", split_count)?,
        right_children: tree.list("right_child", split_count)?,
        category_sets: category_sets(tree)?,
    };
    let shape = TreeShape::walk(2 * split_count + 1, |node| splits.read_node(node, inputs))?;
    let values = shape.leaf_nodes.iter().map(|node| leaf_values[node - split_count] * leaf_factor);
    Ok(SourceTree { splits: shape.splits, outputs: output..output + 1, values: values.collect() })
}

impl Splits {
    /// Leaves are numbered after the splits here, and as −1, −2 and so on in the file.
    fn node_number(&self, child: i32) -> usize {
        match usize::try_from(child) {
            Ok(split) if split < self.fields.len() => split,
            Ok(_) => usize::MAX,
            Err(_) => self.fields.len() + !child as usize,
        }
    }

    /// Reads a node, and tells its input what the split shows about it.
    fn read_node(&mut self, node: usize, inputs: &mut [Input]) -> Result<SourceNode> {
        let Some(&field) = self.fields.get(node) else { return Ok(SourceNode::Leaf) };
        let input = inputs.get_mut(field).ok_or_else(|| damaged("split_feature is too large"))?;
        let decision = DecisionType(self.decision_types[node]);
        if !decision.is_known() {
            return Err(unknown("decision_type", &decision.0.to_string()));
        }
        let threshold = self.thresholds[node];
        let left = self.node_number(self.left_children[node]);
        let right = self.node_number(self.right_children[node]);
        input.expects_missing |= decision.has_missing();
        if decision.is_category() {
            let set = self.category_sets.get_mut(threshold as usize).and_then(Option::take);
            let set = set.ok_or_else(|| damaged("a split has no set of categories of its own"))?;
            input.add_codes(set.iter().copied());
            let condition = Condition { field, test: Test::Among(set), missing_goes_right: false };
            // LightGBM sends the set to the left, so the children change places.
            return Ok(SourceNode::Split { condition, left: right, right: left });
        }
        let missing_goes_right =
            if decision.has_missing() { !decision.default_is_left() } else { threshold < 0.0 };
        input.double_thresholds.push(threshold);
        let test = Test::Above {
            threshold: float_threshold(threshold),
            zero_is_missing: decision.zero_is_missing(),
        };
        Ok(SourceNode::Split {
            condition: Condition { field, test, missing_goes_right },
            left,
            right,
        })
    }
}

/// The largest `f32` that goes left. LightGBM reads anything within `Column::ZERO` of 0 as 0.
fn float_threshold(threshold: f64) -> f32 {
    let nearest = threshold as f32;
    let rounded_down = if f64::from(nearest) > threshold { nearest.next_down() } else { nearest };
    match rounded_down {
        tiny if tiny.abs() <= Column::ZERO && threshold < 0.0 => (-Column::ZERO).next_down(),
        tiny if tiny.abs() <= Column::ZERO => Column::ZERO,
        other => other,
    }
}

/// The codes in each of a tree's bit sets.
fn category_sets(tree: Section) -> Result<Vec<Option<Vec<u32>>>> {
    let count = tree.count("num_cat")?;
    if count == 0 {
        return Ok(Vec::new());
    }
    let bounds: Vec<usize> = tree.list("cat_boundaries", count.saturating_add(1))?;
    let words: Vec<u32> = tree.list("cat_threshold", bounds[count])?;
    if !bounds.is_sorted() {
        return Err(damaged("cat_boundaries does not ascend"));
    }
    Ok(bounds.windows(2).map(|ends| Some(set_bits(&words[ends[0]..ends[1]]))).collect())
}

/// The places of the bits that are 1, counting from the lowest of the first word.
fn set_bits(words: &[u32]) -> Vec<u32> {
    let mut places = Vec::new();
    for (word, first) in words.iter().zip((0..=u32::MAX).step_by(32)) {
        places.extend((0..32).filter(|bit| word >> bit & 1 == 1).map(|bit| first + bit));
    }
    places
}
