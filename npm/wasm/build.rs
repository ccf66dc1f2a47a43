fn main() {
    // Enough for the deepest input that the translator's limits allow.
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo::rustc-link-arg=-zstack-size={}", 32 << 20);
    }
}
