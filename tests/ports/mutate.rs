use serde_json::Value;

use crate::port::gpu;
use crate::sandbox::Sandbox;

fn mutants_that<'a>(json: &'a Value, fate: &'a str) -> impl Iterator<Item = &'a Value> {
    let all = json["ports"][0]["mutants"].as_array().unwrap();
    all.iter().filter(move |mutant| mutant["fate"] == fate)
}

#[test]
fn nine_in_ten_of_temporals_mutants_are_caught_and_every_dropped_rewrite() {
    let _gpu = gpu();
    let json = Sandbox::with_example("temporal")
        .run("mutate temporal --json --min-score 90")
        .exits(0)
        .json();
    let [caught, total] = ["caught", "total"].map(|name| json[name].as_u64().unwrap());
    assert!(
        total >= 150 && caught * 10 >= total * 9,
        "{caught} of {total}"
    );
    let count = |kind: &str| {
        mutants_that(&json, "caught")
            .filter(|mutant| mutant["kind"] == kind)
            .count()
    };
    assert_eq!([count("rewrite"), count("site"), count("input")], [3, 6, 2]);
    let lines = &json["ports"][0]["lines"];
    let [total, right, disguised] =
        ["total", "right", "right-disguised"].map(|name| lines[name].as_u64().unwrap());
    assert!(right.min(disguised) * 100 >= total * 95, "{lines}");
}

#[test]
fn a_survivor_is_listed_at_its_upstream_line_and_a_proved_or_broken_mutant_counts_nowhere() {
    let _gpu = gpu();
    let sandbox = Sandbox::new();
    // No half float is 0.1234, a `vec4` has no fifth component, and only the aimed search tries such a size.
    sandbox.write(
        "../clip/clip.frag",
        "#version 450\nuniform sampler2D picture; in vec2 uv; out vec4 color;\nvoid main() {\n\
         color = 0.5 * texture(picture, uv);\nif (color.r == 0.1234) color = vec4(0);\ncolor[3] = 0.25;\n\
         float spare = 3.0;\nif (textureSize(picture, 0).x == 3000) color = vec4(0.75);\n}\n",
    );
    sandbox.run("add ../clip").exits(0);
    let json = sandbox.run("mutate --json --audit").exits(0).json();
    for mutant in mutants_that(&json, "survived") {
        let line = if mutant["why"] == "proved" { 7 } else { 5 };
        assert_eq!(mutant["at"], format!("upstream/clip/clip.frag:{line}"));
    }
    assert_eq!(mutants_that(&json, "invalid").count(), 1);
    assert_eq!(
        ["caught", "total", "proved"].map(|name| json[name].as_u64().unwrap()),
        [9, 12, 1]
    );
    assert!(mutants_that(&json, "caught").any(|mutant| mutant["by"] == "proof check, pass `clip`"));
    let audit = &json["ports"][0]["audit"];
    assert_eq!([&audit["unsound"], &audit["with-input-and-line"]], [0, 9]);
    sandbox
        .run("mutate --min-score 76")
        .exits(1)
        .says("clip.frag:5: survived: `0.1234` to `0.124634`")
        .says("clip.frag:7: proved equal: `3.0` to `3.03`")
        .says("9 of 12 mutants caught");
}

#[test]
fn a_port_that_fails_as_it_is_gets_no_score() {
    let _gpu = gpu();
    let sandbox = Sandbox::with_example("temporal");
    sandbox.edit("shaders/temporal/port.toml", "1.0 - value", "value + 0.0");
    sandbox.run("mutate").exits(1).says("it fails as it is");
}

#[test]
fn a_mutant_that_never_ends_costs_no_other_its_verdict() {
    let _gpu = gpu();
    let sandbox = Sandbox::new();
    let shader = "#version 450\nuniform sampler2D picture; out vec4 color;\nvoid main() {\ncolor = gl_FragCoord;\n\
         for (int i = textureSize(picture, 0).x; i < 76; i += 75) color = sin(color);\ncolor = -color;\n}\n";
    sandbox.write("upstream/spin.frag", shader);
    sandbox.write(
        "shaders/spin/port.toml",
        "format = 1\nupstream.dir = 'upstream'\nverify.frames = 1\ninput.picture.size = [1, 1]\ntexture.out.size = [32, 32]\n\
         [[pass]]\nname = 'spin'\nfragment = 'spin.frag'\nwrite.color = 'out'",
    );
    let json = sandbox.run("mutate --json").exits(0).json();
    let ways: Vec<_> = mutants_that(&json, "caught")
        .map(|mutant| mutant["by"].as_str().unwrap())
        .collect();
    assert!(ways.contains(&"a loop that does not end"), "{ways:?}");
    assert!(
        ways.last().unwrap().starts_with("upstream check"),
        "{ways:?}"
    );
}
