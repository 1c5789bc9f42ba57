//! Reads LightGBM's text model, as `Booster.save_model` writes it.

use super::classifier::{
    Body, Classifier, Input, Link, class_count, damaged, field_count, unsupported,
};
use super::ensemble::{Ensemble, Found, Member, Question, Test, walk};
use crate::error::{Error, Result, quoted};
use scorelet_formats::trees::Column;
use std::str::FromStr;

/// The bits of a split's `decision_type`. The next two say what counts as a gap.
const IS_CATEGORY: u8 = 1;
const GAPS_GO_LEFT: u8 = 2;
const ZERO_IS_GAP: u8 = 1;
const NAN_IS_GAP: u8 = 2;

/// Lines of `key=value`.
#[derive(Clone, Copy)]
struct Section<'a>(&'a str);

impl<'a> Section<'a> {
    fn find(self, key: &str) -> Option<&'a str> {
        self.0
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix('='))
            .map(str::trim_ascii)
    }

    fn list<T: FromStr>(self, key: &str, len: usize) -> Result<Vec<T>> {
        let parse =
            |word: &str| word.parse().map_err(|_| damaged(format!("{key} holds {}", quoted(word))));
        let words = self.find(key).unwrap_or("").split_ascii_whitespace();
        let values: Vec<T> = words.take(len.saturating_add(1)).map(parse).collect::<Result<_>>()?;
        if values.len() == len {
            Ok(values)
        } else {
            Err(damaged(format!("{key} is missing, or is not {len} long")))
        }
    }

    fn count(self, key: &str) -> Result<usize> {
        Ok(self.list::<u32>(key, 1)?[0] as usize)
    }
}

pub(super) fn read(text: &str) -> Result<Classifier> {
    let (body, ending) =
        text.split_once("\nend of trees").ok_or_else(|| damaged("it is cut short"))?;
    let mut sections = body.split("\nTree=").map(Section);
    let header = sections.next().expect("splitting gives a first part");
    if let Some(version) =
        header.find("version").filter(|found| !["v2", "v3", "v4"].contains(found))
    {
        return Err(unsupported(format!("version {} of LightGBM's format", quoted(version))));
    }
    let outputs = class_count(header.count("num_tree_per_iteration")?)?;
    let (link, mut factor) = objective(header.find("objective").unwrap_or("custom"), outputs)?;
    let trees = sections.clone().count();
    if header
        .find("tree_sizes")
        .is_some_and(|sizes| sizes.split_ascii_whitespace().count() != trees)
        || !trees.is_multiple_of(outputs)
    {
        return Err(damaged("some of its trees are missing"));
    }
    if header.0.lines().any(|line| line.trim_ascii() == "average_output") {
        factor /= (trees / outputs) as f64;
    }
    let fields = field_count(header.count("max_feature_idx")?.saturating_add(1))?;
    let names: Vec<String> = header.list("feature_names", fields)?;
    let mut inputs: Vec<Input> = names.iter().map(Input::named).collect();
    let members = (sections.enumerate())
        .map(|(index, tree)| member(tree, index % outputs, factor, &mut inputs))
        .collect::<Result<_>>()?;
    name_categories(&header.list::<String>("feature_infos", fields)?, ending, &mut inputs)?;
    let warning =
        "multiclassova's probabilities are divided by their sum, which LightGBM does not do";
    Ok(Classifier {
        library: "lightgbm",
        is_named: names.iter().enumerate().any(|(index, name)| *name != format!("Column_{index}")),
        inputs,
        classes: None,
        body: Body::Trees(Ensemble { members, bias: vec![0.0; outputs] }),
        link,
        warnings: (link == Link::OneVersusRest).then(|| warning.to_owned()).into_iter().collect(),
    })
}

/// The link, and what the leaves are multiplied by before it.
fn objective(objective: &str, outputs: usize) -> Result<(Link, f64)> {
    let mut words = objective.split(' ');
    let name = words.next().unwrap_or("");
    let sigmoid = words.find_map(|word| word.strip_prefix("sigmoid:")?.parse().ok());
    match (name, outputs, sigmoid) {
        ("binary", 1, Some(sigmoid)) => Ok((Link::Softmax, sigmoid)),
        ("cross_entropy" | "xentropy", 1, _) | ("multiclass", 2.., _) => Ok((Link::Softmax, 1.0)),
        ("multiclassova", 2.., Some(sigmoid)) => Ok((Link::OneVersusRest, sigmoid)),
        _ => Err(unsupported(format!("the objective {}", quoted(objective)))
            .help("Scorelet imports binary, cross_entropy, multiclass and multiclassova")),
    }
}

/// The largest `f32` that goes left. LightGBM reads anything within `Column::ZERO` of 0 as 0.
fn cut(threshold: f64) -> f32 {
    let nearest = threshold as f32;
    match if f64::from(nearest) > threshold { nearest.next_down() } else { nearest } {
        cut if cut.abs() <= Column::ZERO && threshold < 0.0 => (-Column::ZERO).next_down(),
        cut if cut.abs() <= Column::ZERO => Column::ZERO,
        cut => cut,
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
    let codes = |bounds: &[usize]| {
        let words = words[bounds[0]..bounds[1]].iter().zip((0..=u32::MAX).step_by(32));
        let bits = |(word, first): (&u32, u32)| {
            let word = *word;
            (0..32).filter(move |bit| word >> bit & 1 == 1).map(move |bit| first + bit)
        };
        Some(words.flat_map(bits).collect())
    };
    Ok(bounds.windows(2).map(codes).collect())
}

fn member(tree: Section, output: usize, factor: f64, inputs: &mut [Input]) -> Result<Member> {
    if tree.find("is_linear").is_some_and(|flag| flag != "0") {
        return Err(unsupported("linear trees").help("train with linear_tree=false"));
    }
    let values: Vec<f64> = tree.list("leaf_value", tree.count("num_leaves")?.max(1))?;
    let count = values.len() - 1;
    let fields: Vec<usize> = tree.list("split_feature", count)?;
    let (thresholds, kinds): (Vec<f64>, Vec<u8>) =
        (tree.list("threshold", count)?, tree.list("decision_type", count)?);
    let children: [Vec<i32>; 2] =
        [tree.list("left_child", count)?, tree.list("right_child", count)?];
    let mut sets = category_sets(tree)?;
    // Leaves are numbered after the splits here, and as −1, −2 and so on in the file.
    let place = |child: i32| match usize::try_from(child) {
        Ok(split) if split < count => split,
        Ok(_) => usize::MAX,
        Err(_) => count + !child as usize,
    };
    let (splits, leaves) = walk(2 * count + 1, |node| {
        let Some(&field) = fields.get(node) else { return Ok(Found::Leaf) };
        let input = inputs.get_mut(field).ok_or_else(|| damaged("split_feature is too large"))?;
        let (kind, [left, right]) = (kinds[node], [0, 1].map(|side| place(children[side][node])));
        let gaps = kind >> 2 & 3;
        input.expects_gaps |= gaps == ZERO_IS_GAP || gaps == NAN_IS_GAP;
        if kind & IS_CATEGORY != 0 {
            let set = sets.get_mut(thresholds[node] as usize).and_then(Option::take);
            let set = set.ok_or_else(|| damaged("a split has no set of categories of its own"))?;
            input.add_codes(set.iter().copied());
            let question = Question { field, test: Test::Among(set), gaps_move: false };
            return Ok(Found::Split(question, [right, left]));
        }
        let gaps_move = match gaps {
            ZERO_IS_GAP | NAN_IS_GAP => kind & GAPS_GO_LEFT == 0,
            // NaN is read as 0.
            _ => thresholds[node] < 0.0,
        };
        let test = Test::Above { cut: cut(thresholds[node]), zero_is_gap: gaps == ZERO_IS_GAP };
        Ok(Found::Split(Question { field, test, gaps_move }, [left, right]))
    })?;
    let values = leaves.iter().map(|leaf| values[leaf - count] * factor).collect();
    Ok(Member { splits, outputs: output..output + 1, values })
}

/// Gives the category fields all their codes, and the names that pandas had for them.
fn name_categories(infos: &[String], ending: &str, inputs: &mut [Input]) -> Result<()> {
    let line = |start: &str| ending.lines().find_map(|line| line.trim_ascii().strip_prefix(start));
    // A number's entry is [low:high], a category's is its codes, and an unused field's is "none".
    for (info, input) in infos.iter().zip(inputs.iter_mut()) {
        if !info.starts_with('[') && info != "none" {
            input.add_codes(info.split(':').filter_map(|code| code.parse().ok()));
        }
    }
    let declared = line("[categorical_feature:").unwrap_or("").split([',', ' ', ']']);
    for field in declared.filter_map(|field| field.parse::<usize>().ok()) {
        if infos.get(field).is_some_and(|info| info == "none") {
            inputs[field].add_codes([]);
        }
    }
    let lists: Option<Vec<Vec<serde_json::Value>>> =
        serde_json::from_str(line("pandas_categorical:").unwrap_or("null"))
            .map_err(|fault| damaged(format!("pandas_categorical: {fault}")))?;
    let Some(lists) = lists.filter(|lists| !lists.is_empty()) else { return Ok(()) };
    let mut fields: Vec<_> =
        inputs.iter_mut().filter_map(|input| input.categories.as_mut()).collect();
    if fields.len() != lists.len()
        || fields
            .iter()
            .zip(&lists)
            .any(|(codes, list)| codes.keys().any(|&code| code as usize >= list.len()))
    {
        return Err(Error::data(
            "the file does not say which fields its pandas categories belong to",
        )
        .help("train with every category column, and no other, as an unordered pandas category"));
    }
    for (codes, list) in fields.iter_mut().zip(lists) {
        let name = |value: serde_json::Value| {
            value.as_str().map_or_else(|| value.to_string(), str::to_owned)
        };
        **codes = (0..).zip(list.into_iter().map(name)).collect();
    }
    Ok(())
}
