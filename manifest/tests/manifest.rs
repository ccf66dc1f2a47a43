use shaderport_manifest::{Depth, Frame, Manifest};

const PORT: &str = r#"format = 1
[upstream]
dir = 'upstream\taa'
[input.Depth]
role = "depth"
upstream = "standard"
host = "reversed"
[[rewrite]]
use = "reversed-depth"
on = "Depth"
sites = 4
[[rewrite]]
name = "uv-motion"
why = "The host writes UV."
steps = [{ assume = "v.x > 0.0", is = true, sites = 1 }]
[texture.resolved]
size = [64, 32]
[[pass]]
name = "resolve"
fragment = "resolve.frag"
read.History = { texture = "resolved", frame = "previous" }
write.Resolved = "resolved"
[uniforms]
gain = 0.5
tint = { range = [0, 1] }
"#;

fn refusal(from: &str, to: &str) -> String {
    assert!(PORT.contains(from));
    match Manifest::parse("port.toml", PORT.replace(from, to)) {
        Ok(manifest) => manifest.check_runnable().unwrap_err()[0].to_string(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn short_spellings_read_as_long_ones() {
    let manifest = Manifest::parse("port.toml", PORT).unwrap();
    manifest.check_runnable().unwrap();
    assert_eq!(manifest.upstream.dir.as_str(), "upstream/taa");
    assert_eq!(
        manifest.inputs["Depth"].host.as_ref().unwrap().depth,
        Some(Depth::Reversed)
    );
    assert_eq!(manifest.rewrites[0].name.as_str(), "reversed-depth");
    assert_eq!(&PORT[manifest.rewrites[0].steps[0].sites.span()], "4");
    assert_eq!(
        manifest.textures["resolved"].size.as_deref(),
        Some("vec2(64, 32)")
    );
    assert_eq!(
        manifest.passes[0].read["History"].frame,
        Some(Frame::Previous)
    );
    assert_eq!(manifest.uniforms["gain"].value.as_deref(), Some("0.5"));
}

#[test]
fn mistakes_are_located_and_explained() {
    for (from, to, place, advice) in [
        ("role =", "rolle =", "5:1", "did you mean `role`?"),
        (
            "\"reversed\"",
            "\"reverse\"",
            "7:8",
            "did you mean `reversed`?",
        ),
        (
            "sites = 4",
            "sites = 4\nefect = 1",
            "12:1",
            "did you mean `effect`?",
        ),
        (
            "\"previous\"",
            "\"previos\"",
            "21:48",
            "did you mean `previous`?",
        ),
        (
            ", frame = \"previous\"",
            "",
            "21:6",
            "while pass `resolve` writes it",
        ),
        (
            "Resolved = \"resolved\"",
            "Resolved = \"resolve\"",
            "22:18",
            "did you mean `resolved`?",
        ),
        (
            "resolve.frag",
            "../x.frag",
            "20:12",
            "inside the upstream folder",
        ),
        (
            "name = \"resolve\"",
            "name = \"../x\"",
            "19:8",
            "letters, digits",
        ),
        ("format = 1", "format = 2", "1:10", "newer shaderport"),
        (
            "[uniforms]",
            "[verify]\nframes = 1001\n[uniforms]",
            "24:10",
            "limit of 1000",
        ),
        (
            "gain = 0.5",
            "gain = { ask = \"How much?\" }",
            "24:8",
            "`uniforms.gain` needs an answer: How much?",
        ),
    ] {
        let message = refusal(from, to);
        assert!(
            message.starts_with(&format!("port.toml:{place}:")),
            "{message}"
        );
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let text = format!("\u{feff}{}", PORT.replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16] {
        assert_eq!(Manifest::parse("port.toml", bytes).unwrap().source(), PORT);
    }
}

#[test]
fn a_damaged_manifest_is_refused_or_read_but_never_panics() {
    let mut refused = 0;
    for at in 0..PORT.len() {
        for insert in ["", "é", "[", "{", "\"", "\n", "=", "."] {
            let text = format!("{}{insert}{}", &PORT[..at], &PORT[at + 1..]);
            if let Err(error) = Manifest::parse("port.toml", text) {
                assert!(error.to_string().starts_with("port.toml:"));
                refused += 1;
            }
        }
    }
    assert!(refused > PORT.len());
}

#[test]
fn the_schema_names_the_keys_as_they_are_written() {
    let schema = Manifest::json_schema();
    assert!(schema.contains("\"map-read\"") && schema.contains("\"rgba16float\""));
}

#[test]
fn a_pass_whose_history_is_read_cannot_be_merged() {
    let merged = |read: &str| {
        let text = format!(
            r#"format = 1
            upstream.dir = "upstream/p"
            texture.mid = {{}}
            texture.out = {{ role = "result" }}
            wgsl.pass.a.merged-into = "b"
            [[pass]]
            name = "a"
            fragment = "a.frag"
            write.Out = "mid"
            [[pass]]
            name = "b"
            fragment = "b.frag"
            read.Mid = {{ texture = "mid"{read} }}
            write.Out = "out"
            "#
        );
        Manifest::parse("port.toml", text).map_err(|error| error.to_string())
    };
    merged("").unwrap();
    for history in [", frame = \"previous\"", ", frames-ago = 2"] {
        let refusal = merged(history).expect_err(history);
        assert!(refusal.contains("cannot do without it"), "{refusal}");
    }
}
