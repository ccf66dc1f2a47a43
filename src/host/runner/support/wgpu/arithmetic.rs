/// Up or down, with both ends.
fn each_level([first, last]: [f64; 2]) -> impl Iterator<Item = f64> {
    let (first, last) = (first as i32, last as i32);
    (0..=(last - first).abs()).map(move |step| (first + step * (last - first).signum()).into())
}

fn each_turn(times: f64) -> impl Iterator<Item = f64> {
    (0..round_up(times)).map(f64::from)
}

fn is_odd(times: f64) -> bool {
    round_up(times) % 2 == 1
}

fn check_range<const N: usize>(
    name: &str,
    parts: [f64; N],
    [low, high]: [f64; 2],
) -> Result<(), Error> {
    match parts.iter().find(|part| !(low..=high).contains(*part)) {
        Some(part) => Err(Error(format!(
            "`{name}` must be from {low} to {high}, not {part}"
        ))),
        None => Ok(()),
    }
}

fn pick_item(items: &[f64], index: f64) -> f64 {
    items[(index as usize).min(items.len() - 1)]
}

fn float_bits(value: f64) -> f64 {
    (value as f32).to_bits().into()
}

fn signed_float_bits(value: f64) -> f64 {
    ((value as f32).to_bits() as i32).into()
}

fn half_bits(value: f64) -> f64 {
    encode_number((value as f32).into(), Encoding::Float, 16).into()
}

fn matrix_product(a: [f64; 16], b: [f64; 16]) -> [f64; 16] {
    std::array::from_fn(|at| (0..4).map(|n| a[4 * n + at % 4] * b[at / 4 * 4 + n]).sum())
}

fn matrix_transpose(matrix: [f64; 16]) -> [f64; 16] {
    std::array::from_fn(|at| matrix[at % 4 * 4 + at / 4])
}

fn matrix_inverse(matrix: [f64; 16]) -> [f64; 16] {
    let cofactor = |column: usize, row: usize| {
        let at = |i: usize, j: usize| matrix[(column + 1 + i % 3) % 4 * 4 + (row + 1 + j) % 4];
        let term = |i| at(i, 0) * (at(i + 1, 1) * at(i + 2, 2) - at(i + 2, 1) * at(i + 1, 2));
        [1.0, -1.0][(column + row) % 2] * (0..3).map(term).sum::<f64>()
    };
    let determinant: f64 = (0..4).map(|row| matrix[row] * cofactor(0, row)).sum();
    std::array::from_fn(|at| cofactor(at % 4, at / 4) / determinant)
}
