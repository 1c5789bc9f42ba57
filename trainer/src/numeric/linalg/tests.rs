use super::*;
use fearless_simd::Fallback;
use ndarray::{Array1, Axis, LinalgScalar, Slice, array};

/// Sizes on both sides of every tile's and vector's edge.
const EDGES: [usize; 14] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17, 25, 33];

/// Small whole numbers, whose sums of products are exact in any order.
fn whole_numbers<T: From<i8>>(rows: usize, columns: usize) -> Array2<T> {
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        T::from(((row * 31 + column * 17 + row * column + rows) % 19) as i8 - 9)
    })
}

fn naive_product<T: LinalgScalar>(left: ArrayView2<T>, right: ArrayView2<T>) -> Array2<T> {
    Array2::from_shape_fn((left.nrows(), right.ncols()), |(row, column)| {
        (0..left.ncols())
            .fold(T::zero(), |sum, term| sum + left[(row, term)] * right[(term, column)])
    })
}

fn check_product(left: ArrayView2<f32>, right: ArrayView2<f32>) {
    let expected = naive_product(left, right);
    let before = whole_numbers(left.nrows(), right.ncols());
    for level in [Level::new(), Level::baseline(), Level::Fallback(Fallback::new())] {
        let mut output = Array2::from_elem(expected.dim(), f32::NAN);
        multiply(level, output.as_slice_mut().unwrap(), Update::Replace, left, right);
        assert_eq!(output, expected, "{left:?} × {right:?} at {level:?}");

        output.assign(&before);
        multiply(level, output.as_slice_mut().unwrap(), Update::Add, left, right);
        assert_eq!(output, &before + &expected, "{left:?} × {right:?} at {level:?}");
    }
}

#[test]
fn a_product_matches_one_worked_out_on_paper() {
    let left = matrix(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 3);
    let mut output = [0.0; 4];
    product(&mut output, left, left.t());
    assert_eq!(output, [14.0, 32.0, 32.0, 77.0]);
    add_product(&mut output, matrix(&[1.0, -1.0], 1), matrix(&[4.0, 2.0], 2));
    assert_eq!(output, [18.0, 34.0, 28.0, 75.0]);
}

#[test]
fn products_match_the_naive_one_in_every_shape_and_layout() {
    let mut shapes = vec![(13, 600, 270), (300, 513, 1), (1, 300, 300)];
    for rows in EDGES {
        for columns in EDGES {
            shapes.extend([0, 1, 2, 8, 21].map(|terms| (rows, terms, columns)));
        }
    }
    for (rows, terms, columns) in shapes {
        for left in [whole_numbers(rows, terms), whole_numbers(terms, rows).reversed_axes()] {
            check_product(left.view(), whole_numbers(terms, columns).view());
            check_product(left.view(), whole_numbers(columns, terms).t());
        }
    }
}

#[test]
fn factors_may_be_strided_or_reversed() {
    let values = whole_numbers(20, 30);
    let part = |rows, columns| values.slice_axis(Axis(0), rows).slice_axis_move(Axis(1), columns);
    let all = Slice::from(..);
    check_product(part(all.step_by(2), (3..23).into()), part(all.step_by(-1), all));
    check_product(part(all, (..20).into()), part(all, (7..8).into()));
    check_product(part(all, (2..3).into()), part((4..5).into(), all.step_by(-1)));
}

#[test]
fn an_infinity_spoils_only_its_own_row() {
    let mut output = [0.0; 60];
    let mut left = [1.0; 40];
    left[0] = f32::INFINITY;
    product(&mut output, matrix(&left, 2), matrix(&[1.0; 6], 3));
    assert_eq!(output[..3], [f32::INFINITY; 3]);
    assert_eq!(output[3..], [2.0; 57]);
}

#[test]
fn a_gram_matrix_adds_up_over_batches() {
    for width in EDGES.into_iter().chain([150, 261]) {
        let rows = whole_numbers(300, width);
        let mut sum = Array2::zeros((width, width));
        for batch in [0..0, 0..1, 1..300] {
            add_gram(&mut sum, rows.slice_axis(Axis(0), batch.into()));
        }
        mirror_lower(&mut sum);
        assert_eq!(sum, naive_product(rows.t(), rows.view()));
    }
}

#[test]
fn inverses_and_solutions_match_the_known_ones() {
    for size in EDGES.into_iter().chain([12, 13, 60, 301, 1_100]) {
        // The matrix of `min(i, j)` has a dense Cholesky factor, and the inverse of `2, -1` on
        // three diagonals. Scaling its rows and columns makes the factor's elements differ.
        let scale = |index: usize| 1.0 + (index % 7) as f64 / 4.0;
        let lower = Array2::from_shape_fn((size, size), |(row, column)| {
            if column > row { f64::NAN } else { (column + 1) as f64 * scale(row) * scale(column) }
        });
        let known = Array2::from_shape_fn((size, size), |(row, column)| {
            let unscaled = match row.abs_diff(column) {
                0 if row == size - 1 => 1.0,
                0 => 2.0,
                1 => -1.0,
                _ => 0.0,
            };
            unscaled / (scale(row) * scale(column))
        });
        let errors = inverse(&lower).unwrap() - &known;
        assert!(errors.iter().all(|error| error.abs() < 1e-8), "the inverse of size {size}");

        let right = Array1::from_shape_fn(size, |row| (row as f64).cos());
        let errors = solve(&lower, right.view()).unwrap() - known.dot(&right);
        assert!(errors.iter().all(|error| error.abs() < 1e-8), "the solution of size {size}");
    }
}

#[test]
fn an_inverse_times_its_dense_matrix_is_the_identity() {
    let rows = whole_numbers::<f64>(90, 70);
    let matrix = naive_product(rows.t(), rows.view()) + Array2::<f64>::eye(70);
    let found = inverse(&matrix).unwrap();
    let errors = naive_product(found.view(), matrix.view()) - Array2::<f64>::eye(70);
    assert!(errors.iter().all(|error| error.abs() < 1e-9));
}

#[test]
fn a_matrix_that_is_not_positive_definite_is_refused() {
    let mut matrices = vec![array![[1.0, 1.0], [1.0, 1.0]], array![[1.0, 2.0], [2.0, 1.0]]];
    for (place, value) in [((39, 39), -1.0), ((30, 2), f64::NAN), ((20, 20), f64::INFINITY)] {
        let mut matrix = Array2::eye(40);
        matrix[place] = value;
        matrices.push(matrix);
    }
    for matrix in matrices {
        assert_eq!(inverse(&matrix), None);
        assert_eq!(solve(&matrix, matrix.row(0)), None);
    }
}
