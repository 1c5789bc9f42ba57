//! Opening refuses every damaged file, and whatever it accepts is safe to score.

use crate::sandbox::bits;
use crate::sandbox::tables::Dice;
use crate::sandbox::zoo::ZOO;
use scorelet_formats::trees::Node;
use scorelet_formats::{Directory, Stage, Stages, envelope};
use scorelet_runtime::{Level, Model, OpenError, ScoreError};

scorelet_runtime::include_model!(mod stored = "../../fixtures/models/boost.slm");

pub fn stages(file: &[u8]) -> impl Iterator<Item = Stage> {
    Stages(Directory::read(file).unwrap().stages.bytes(file).unwrap()).map(Result::unwrap)
}

/// A copy of `file` with `bytes` written at `offset` and its checksum repaired.
fn altered(file: &[u8], offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut file = file.to_vec();
    file[offset..][..bytes.len()].copy_from_slice(bytes);
    envelope::seal(&mut file, false);
    file
}

fn refusal(file: &[u8]) -> Option<OpenError> {
    Model::open(file).err()
}

/// The first model in the zoo with a stage that `pick` takes.
fn find<T>(pick: impl Fn(Stage) -> Option<T>) -> (&'static [u8], T) {
    ZOO.iter()
        .find_map(|specimen| Some((&specimen.file[..], stages(&specimen.file).find_map(&pick)?)))
        .unwrap()
}

#[test]
fn the_stored_model_opens_aligned_and_gives_its_bits() {
    assert_eq!(stored::BYTES.as_ptr().addr() % 64, 0);
    let model = Model::open(stored::BYTES).unwrap();
    assert_eq!(model.self_test(&mut [0.0; 23], &mut [0; stored::WORKSPACE_BYTES]), Ok(()));
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused() {
    let file = &ZOO[0].file;
    for length in 0..file.len() {
        assert_eq!(refusal(&file[..length]), Some(OpenError::Truncated));
    }
    assert_eq!(refusal(&[file, &[0][..]].concat()), Some(OpenError::Damaged));
    for bit in 0..8 * file.len() {
        let mut flipped = file.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        match (bit / 8, refusal(&flipped)) {
            (0..4, Some(OpenError::NotAModel))
            | (12..16, Some(OpenError::Truncated))
            | (4.., Some(OpenError::Damaged)) => {}
            (_, found) => panic!("bit {bit} gave {found:?}"),
        }
    }
}

#[test]
fn a_newer_version_is_told_from_damage() {
    let mut file = ZOO[0].file.clone();
    file[8] += 1;
    let mut checksum = flate2::Crc::new();
    checksum.update(&file[8..]);
    file[4..8].copy_from_slice(&checksum.sum().to_le_bytes());
    assert_eq!(refusal(&file), Some(OpenError::Version(3)));
}

#[test]
fn a_child_that_points_backwards_or_outside_is_refused() {
    let (file, trees) =
        find(|stage| if let Stage::Trees(trees) = stage { Some(trees) } else { None });
    let first_tree = trees.roots.read(file).unwrap()[1].get() as usize;
    let with_root = |node: Option<i32>| {
        refusal(&altered(file, trees.nodes.offset(), &node.unwrap().to_le_bytes()))
    };
    assert_eq!(with_root(i32::split(0, 0, first_tree - 2)), None);
    for node in
        [i32::split(0, 0, 0), i32::split(0, 0, first_tree - 1), i32::split(255, 0, 1), Some(-1)]
    {
        assert_eq!(with_root(node), Some(OpenError::Malformed), "{node:?}");
    }

    let (file, grove) = find(|stage| {
        if let Stage::Grove(grove) = stage {
            (grove.groups.len() > 1).then_some(grove)
        } else {
            None
        }
    });
    let count = usize::from(grove.groups.read(file).unwrap()[0].get().trees);
    // The `next` of the first tree's fourth split.
    let next = grove.data.offset() + (4 * 3 + 3) * count;
    for child in [1, 3, 127] {
        assert_eq!(
            refusal(&altered(file, next, &[file[next] & 128 | child])),
            Some(OpenError::Malformed)
        );
    }
}

#[test]
fn a_gate_or_a_point_that_breaks_its_stage_is_refused() {
    let (file, gates) =
        find(|stage| if let Stage::Gates(gates) = stage { Some(gates) } else { None });
    let with_source = |source: u32| {
        refusal(&altered(file, gates.sources.offset(), &(source as u16).to_le_bytes()))
    };
    assert_eq!(with_source(gates.input.len - 1), None);
    assert_eq!(with_source(gates.input.len), Some(OpenError::Malformed));
    assert_eq!(refusal(&altered(file, gates.counts.offset(), &[0, 1])), Some(OpenError::Malformed));

    let (file, points) = find(|stage| match stage {
        Stage::Neighbours(stage) if stage.points.scale == 0.0 => Some(stage.points),
        _ => None,
    });
    let with_coordinate =
        |value: f32| refusal(&altered(file, points.coordinates.offset(), &value.to_le_bytes()));
    assert_eq!(with_coordinate(f32::MAX), None);
    assert_eq!(with_coordinate(f32::INFINITY), Some(OpenError::Malformed));
}

#[test]
fn weights_must_be_finite_and_a_huge_logit_is_harmless() {
    let (file, dense) =
        find(|stage| if let Stage::Dense(dense) = stage { Some(dense) } else { None });
    let score = |file: &[u8]| {
        let mut probabilities = [0.0; 2];
        Model::open(file)
            .unwrap()
            .score(&[1e38; 23], &mut [0; 1024], &mut probabilities)
            .map(|()| probabilities)
    };
    assert_eq!(
        refusal(&altered(file, dense.layer.weights.offset(), &f32::NAN.to_le_bytes())),
        Some(OpenError::Malformed)
    );
    let [no, yes] =
        score(&altered(file, dense.layer.bias.offset(), &400f32.to_le_bytes())).unwrap();
    assert!(no < 1e-20 && yes == 1.0);
    let overflowing =
        altered(file, dense.layer.weights.offset(), &[f32::MAX.to_le_bytes(); 23].concat());
    assert_eq!(score(&overflowing), Err(ScoreError::NotFinite));
}

#[test]
fn the_self_test_notices_a_changed_weight() {
    let (file, dense) =
        find(|stage| if let Stage::Dense(dense) = stage { Some(dense) } else { None });
    let test = |file: &[u8]| Model::open(file).unwrap().self_test(&mut [0.0; 23], &mut [0; 1024]);
    assert_eq!(test(file), Ok(()));
    let bias = dense.layer.bias.read(file).unwrap()[0].get();
    assert_eq!(
        test(&altered(file, dense.layer.bias.offset(), &(bias + 1e-4).to_le_bytes())),
        Err(ScoreError::SelfTest)
    );
}

/// Debug builds check every unchecked access, so a hole in opening shows here as an abort.
#[test]
fn whatever_opens_after_random_changes_scores_alike_everywhere() {
    let rounds = std::env::var("MUTATIONS").map_or(400, |count| count.parse().unwrap());
    let mut dice = Dice(7);
    let mut opened = 0;
    for specimen in ZOO.iter().filter(|specimen| specimen.file.len() < 150_000) {
        let file = &specimen.file;
        let records = Directory::read(&specimen.file).unwrap().stages;
        for _ in 0..rounds {
            let offset = match dice.below(4) {
                0 => envelope::BYTES + dice.below(400),
                1 => records.offset() + dice.below(records.len()),
                _ => envelope::BYTES + dice.below(file.len() - envelope::BYTES),
            };
            let byte = [
                0,
                1,
                255,
                127,
                file[offset].wrapping_add(1),
                file[offset].wrapping_sub(1),
                dice.below(256) as u8,
            ][dice.below(7)];
            let file = altered(file, offset, &[byte]);
            let Ok(model) = Model::open(&file) else { continue };
            opened += 1;
            scorelet_trainer::describe(&file).unwrap();
            let rows = &specimen.rows[specimen.rows.len() - 24 * model.field_count()..];
            let score = |level: Level, size: usize| {
                let mut output = vec![0.0; 24 * model.class_count()];
                model
                    .with_level(level)
                    .score_batch(rows, model.field_count(), &mut vec![0; size], &mut output)
                    .map(|()| bits(&output))
            };
            let expected = score(Level::available().next().unwrap(), model.workspace_bytes());
            for level in Level::available().skip(1) {
                assert_eq!(
                    score(level, model.workspace_bytes()),
                    expected,
                    "{} at {offset}",
                    specimen.name
                );
                assert_eq!(
                    score(level, model.batch_workspace_bytes()),
                    expected,
                    "{} at {offset}",
                    specimen.name
                );
            }
        }
    }
    assert!(opened > 5 * rounds);
}
