//! Opening does work in proportion to the file's length, however many parts share the same bytes.
//!
//! Each file here opens while it shares a little. With enough sharing to make the work quadratic, it
//! must be refused for that reason, which shows that the work was counted.

use bytemuck::{Pod, Zeroable};
use scorelet_formats::dense::{Basis, Convolution, Curve, Dense, Layer, Lookup, Spread};
use scorelet_formats::distances::{Neighbours, Points, Radial};
use scorelet_formats::soft_trees::{Gates, SoftTrees};
use scorelet_formats::text::TermBag;
use scorelet_formats::trees::{Bins, Column, Group, Grove, Node, Trees};
use scorelet_formats::{
    About, Alias, Array, Blend, Categories, CategoryField, Directory, Field, FieldValues, List,
    Range, Stage, envelope,
};
use scorelet_runtime::{Model, OpenError, Pipeline};
use serde::Serialize;

/// The first float, or the first byte.
const FIRST: Range = Range { start: 0, len: 1 };
/// The elements in a shared array, and the bytes in a shared string.
const LONG: usize = 16_384;

/// A model file being written, which starts with one number field and two classes.
#[derive(Clone)]
struct Draft {
    bytes: Vec<u8>,
    directory: Directory,
    stages: Vec<Stage>,
    /// What the final softmax reads.
    logits: Range,
}

impl Draft {
    fn new() -> Self {
        let bytes = vec![0; Directory::END];
        let mut draft =
            Self { bytes, directory: Directory::zeroed(), stages: Vec::new(), logits: FIRST };
        draft.directory.about = draft.list([About { target: "", learner: "", positive: None }]);
        draft.directory.classes = draft.list(["no", "yes"]);
        draft.directory.fields = draft.list([field(None)]);
        draft
    }

    fn array<T: Pod>(&mut self, elements: &[T]) -> Array<T> {
        let array = Array::new(self.bytes.len() as u32, elements.len() as u32);
        self.bytes.extend(bytemuck::cast_slice(elements));
        array
    }

    fn zeros<T: Pod>(&mut self, count: usize) -> Array<T> {
        self.array(&vec![T::zeroed(); count])
    }

    fn list(&mut self, records: impl IntoIterator<Item = impl Serialize>) -> List {
        let mut offsets = Vec::new();
        for record in records {
            offsets.push(self.array(&postcard::to_allocvec(&record).unwrap()).offset() as u32);
        }
        List(self.array(&offsets))
    }

    /// A list of `count` entries, which lead to each of `list`'s records in turn.
    fn cycle(&mut self, list: List, count: usize) -> List {
        let offsets = list.0.read(&self.bytes).unwrap().iter().map(|offset| offset.get());
        let offsets: Vec<u32> = offsets.cycle().take(count).collect();
        List(self.array(&offsets))
    }

    /// Makes `count` category fields, which take turns at using `lists`.
    fn category_fields(&mut self, lists: &[Categories], count: usize) {
        let lists = lists.iter().cycle().take(count);
        self.directory.fields = self.list(lists.clone().map(|&lists| field(Some(lists))));
        let listed: Vec<CategoryField> = (0..)
            .zip(lists)
            .map(|(field, lists)| CategoryField { field, count: lists.names.len() as u16 })
            .collect();
        self.directory.category_fields = self.array(&listed);
    }

    /// Ends the model with a softmax, and opens it.
    fn open(mut self) -> Result<(), OpenError> {
        let mut records = Vec::new();
        for stage in self.stages.iter().chain([&Stage::Softmax(self.logits)]) {
            let (tag, record) = stage.encode();
            records.extend([tag, record.len() as u8]);
            records.extend(record);
        }
        let fields = self.directory.fields.len();
        self.directory.stages = self.array(&records);
        self.directory.importance = self.zeros(fields);
        self.directory.self_test = self.zeros(fields + self.directory.classes.len());
        self.zeros::<u8>(64);
        self.write_directory();
        self.directory.workspace_bytes = Pipeline::open(&self.bytes)?.workspace_bytes() as u32;
        self.write_directory();
        envelope::seal(&mut self.bytes, false);
        Model::open(&self.bytes).map(drop)
    }

    fn write_directory(&mut self) {
        self.bytes[envelope::BYTES..Directory::END]
            .copy_from_slice(bytemuck::bytes_of(&self.directory));
    }
}

fn field(categories: Option<Categories>) -> Field<'static> {
    let values = categories.map_or(FieldValues::Numbers, FieldValues::Categories);
    Field { name: "x", flags: 0, values }
}

/// Ascending names.
fn names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{index:05}")).collect()
}

/// Checks that `share` makes a valid file with 4 sharers, and one that is refused with 240.
#[track_caller]
fn assert_counted(what: &str, draft: &Draft, share: impl Fn(&mut Draft, usize)) {
    for (sharers, expected) in [(4, Ok(())), (240, Err(OpenError::Repetitive))] {
        let mut draft = draft.clone();
        share(&mut draft, sharers);
        assert_eq!(draft.open(), expected, "{what}, {sharers} times");
    }
}

#[test]
fn neighbouring_fields_may_share_one_list_without_limit() {
    let mut draft = Draft::new();
    let lists = Categories { names: draft.list(names(60_000)), aliases: List::zeroed() };
    draft.category_fields(&[lists], 60_000);
    assert_eq!(draft.open(), Ok(()));
}

#[test]
fn a_faulty_list_is_found_after_a_shared_one() {
    let mut draft = Draft::new();
    let sound = Categories { names: draft.list(["a", "b"]), aliases: List::zeroed() };
    let descending = Categories { names: draft.list(["b", "a"]), ..sound };
    let stray = Categories { aliases: draft.list([Alias { spelling: "c", index: 2 }]), ..sound };
    for faulty in [descending, stray] {
        let mut draft = draft.clone();
        draft.category_fields(&[sound, sound, faulty], 3);
        assert_eq!(draft.open(), Err(OpenError::Malformed));
    }
}

#[test]
fn lists_that_fields_take_turns_at_are_counted() {
    let mut draft = Draft::new();
    let short = Categories { names: draft.list(["a"]), aliases: List::zeroed() };
    let spellings = names(LONG);
    let aliases = spellings.iter().map(|spelling| Alias { spelling, index: 0 });
    let cases = [
        ("many names", Categories { names: draft.list(&spellings), ..short }),
        ("a long name", Categories { names: draft.list(["x".repeat(4 * LONG)]), ..short }),
        ("many aliases", Categories { aliases: draft.list(aliases), ..short }),
    ];
    for (what, long) in cases {
        assert_counted(what, &draft, |draft, count| {
            draft.category_fields(&[long, short], 10 * count);
        });
    }
}

#[test]
fn long_strings_that_many_entries_lead_to_are_counted() {
    let mut draft = Draft::new();
    let long = "x".repeat(4 * LONG);
    let strings = draft.list([&long]);
    let fields = draft.list([Field { name: &long, ..field(None) }, field(None)]);
    assert_counted("a field's name", &draft, |draft, count| {
        draft.directory.fields = draft.cycle(fields, count);
    });
    assert_counted("the origin", &draft, |draft, count| {
        draft.directory.origin = draft.cycle(strings, count);
    });
    assert_counted("a label", &draft, |draft, count| {
        draft.directory.classes = draft.cycle(strings, count);
        draft.logits = Range { start: 1, len: count as u32 };
        let bias = draft.zeros(count);
        draft.stages.push(Stage::Blend(Blend { bias, terms: Array::EMPTY }));
    });
    assert_counted("a term bag's name", &draft, |draft, count| {
        draft.directory.fields = List::zeroed();
        draft.directory.classes = draft.list(names(count));
        draft.logits = Range { start: 0, len: count as u32 };
        let bag = TermBag {
            layer: Layer { scale: draft.zeros(count), bias: draft.zeros(count), ..Layer::zeroed() },
            names: draft.cycle(strings, count + 2),
            documents: draft.zeros(count),
            ..TermBag::zeroed()
        };
        draft.directory.text = draft.array(&[bag]);
    });
}

/// Checks that the arrays of the stage that `make` gives are counted each time that it is repeated.
#[track_caller]
fn assert_stage_counted(what: &str, make: impl Fn(&mut Draft) -> Stage) {
    let mut draft = Draft::new();
    // Earlier stages write one byte, and `LONG` floats after the field.
    let bins = Bins { columns: draft.zeros(1), ..Bins::zeroed() };
    let blend = Blend { bias: draft.zeros(LONG), terms: Array::EMPTY };
    draft.stages = vec![Stage::Bins(bins), Stage::Blend(blend)];
    let stage = make(&mut draft);
    assert_counted(what, &draft, |draft, count| draft.stages.extend(vec![stage; count]));
}

/// A layer with one output.
fn layer(draft: &mut Draft, rows: usize) -> Layer {
    Layer { weights: draft.zeros(4 * rows), bias: draft.zeros(1), ..Layer::zeroed() }
}

#[test]
fn arrays_that_many_dense_stages_share_are_counted() {
    let input = Range { start: 0, len: LONG as u32 };
    assert_stage_counted("blend", |draft| {
        Stage::Blend(Blend { bias: draft.zeros(1), terms: draft.zeros(LONG) })
    });
    assert_stage_counted("curve", |draft| {
        Stage::Curve(Curve { input: FIRST, table: draft.zeros(LONG) })
    });
    assert_stage_counted("dense", |draft| Stage::Dense(Dense { input, layer: layer(draft, LONG) }));
    assert_stage_counted("convolution", |draft| {
        let first = Dense { input, layer: layer(draft, LONG) };
        Stage::Convolution(Convolution { first, step: 1, windows: 1 })
    });
    assert_stage_counted("lookup", |draft| {
        let rows = draft.array(&[2; LONG]);
        Stage::Lookup(Lookup { input, rows, layer: layer(draft, 2 * LONG) })
    });
    assert_stage_counted("spread", |draft| {
        let mut bases = vec![Basis::zeroed(); LONG];
        bases[0].outputs = 1;
        Stage::Spread(Spread { input, bases: draft.array(&bases), specials: draft.zeros(1) })
    });
}

#[test]
fn arrays_that_many_soft_trees_or_distances_share_are_counted() {
    assert_stage_counted("gates", |draft| {
        Stage::Gates(Gates {
            input: FIRST,
            bias: draft.zeros(1),
            counts: draft.array(&[LONG as u16]),
            sources: draft.zeros(LONG),
            weights: draft.zeros(LONG),
        })
    });
    assert_stage_counted("soft trees", |draft| {
        Stage::SoftTrees(SoftTrees {
            gates: FIRST,
            leaves: draft.zeros(LONG),
            depth: 1,
            oblivious: 0,
        })
    });
    // These are 16 points.
    let input = Range { start: 0, len: LONG as u32 / 16 };
    let points =
        |draft: &mut Draft| Points { input, coordinates: draft.zeros(4 * LONG), scale: 0.0 };
    assert_stage_counted("radial", |draft| {
        Stage::Radial(Radial { points: points(draft), gamma: 1.0 })
    });
    assert_stage_counted("neighbours", |draft| {
        let points = points(draft);
        Stage::Neighbours(Neighbours {
            points,
            count: 1,
            prior: draft.zeros(1),
            votes: draft.zeros(16),
        })
    });
}

#[test]
fn arrays_that_many_tree_stages_share_are_counted() {
    assert_stage_counted("columns", |draft| {
        Stage::Bins(Bins { columns: draft.zeros(LONG), ..Bins::zeroed() })
    });
    assert_stage_counted("thresholds", |draft| {
        let columns = draft.array(&[Column { len: 255, ..Column::zeroed() }; 64]);
        let thresholds: Vec<f32> = (0..64 * 255).map(|index| index as f32).collect();
        Stage::Bins(Bins { columns, thresholds: draft.array(&thresholds), tables: Array::EMPTY })
    });
    assert_stage_counted("grove", |draft| {
        // A tree of one split has four bytes for it, and here two for its leaves.
        let groups = draft.array(&[Group { trees: 64, splits: 1 }; LONG / 64]);
        let data = draft.zeros(6 * LONG);
        Stage::Grove(Grove { input: FIRST, groups, data, leaf_bytes: 1, ..Grove::zeroed() })
    });
    assert_stage_counted("trees", |draft| {
        let leaves = [i32::leaf(0).unwrap(); LONG];
        Stage::Trees(Trees {
            input: FIRST,
            roots: draft.zeros(1),
            nodes: draft.array(bytemuck::cast_slice(&leaves)),
            node_bytes: 4,
            bias: draft.zeros(1),
            ..Trees::zeroed()
        })
    });
}
