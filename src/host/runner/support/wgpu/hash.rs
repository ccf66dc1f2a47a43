/// FNV-1a. Line ends do not count, since git may change them.
fn hash_of_lines(text: &str) -> u64 {
    let bytes = text.lines().flat_map(|line| line.bytes().chain([b'\n']));
    bytes.fold(0xcbf29ce484222325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100000001b3)
    })
}
