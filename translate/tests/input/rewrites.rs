use shaderport_translate::{Action, Rewrite, Step, Translation, check_sites};

use crate::fragment;

const HEAD: &str = "#version 450\nuniform sampler2D A;\nuniform sampler2D B;\nin vec2 uv;\nlayout(location = 0) out vec4 color;\n";

fn rewrite(actions: impl IntoIterator<Item = Action>) -> Rewrite {
    Rewrite::new(
        "r",
        actions
            .into_iter()
            .map(|action| Step::new(action, None))
            .collect(),
    )
}

fn try_with(code: &str, rewrites: &[Rewrite]) -> Result<Translation, String> {
    let mut options = crate::options();
    options.rewrites = rewrites.to_vec();
    fragment(format!("{HEAD}{code}\n"), &options).map_err(|errors| errors.to_string())
}

fn sites(translation: &Translation) -> usize {
    translation
        .matches
        .iter()
        .map(|found| found.sites.len())
        .sum()
}

/// The WGSL without comments or layout.
fn bare(wgsl: &str) -> String {
    let code = wgsl.lines().map(|line| line.split("//").next().unwrap());
    code.flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Rewriting `before` must give what translating `after`, the same change made by hand, gives.
#[track_caller]
fn same_as_by_hand(rewrite: Rewrite, before: &str, after: &str, count: usize) -> Translation {
    let rewritten = try_with(before, &[rewrite]).unwrap_or_else(|errors| panic!("{errors}"));
    let by_hand = try_with(after, &[]).unwrap_or_else(|errors| panic!("{errors}"));
    assert_eq!(bare(&rewritten.wgsl), bare(&by_hand.wgsl));
    assert_eq!(sites(&rewritten), count);
    assert_eq!(
        rewritten.wgsl.contains("// rewrite: r"),
        count > 0,
        "{}",
        rewritten.wgsl
    );
    rewritten
}

#[track_caller]
fn in_main(action: Action, before: &str, after: &str, count: usize) -> Translation {
    same_as_by_hand(
        rewrite([action]),
        &format!("void main() {{ {before} }}"),
        &format!("void main() {{ {after} }}"),
        count,
    )
}

#[track_caller]
fn refused(action: Action, code: &str, cause: &str) {
    let error = try_with(code, &[rewrite([action])])
        .map(|translation| translation.wgsl)
        .unwrap_err();
    assert!(
        error.contains(cause) && error.contains("test.frag:6:"),
        "{error}"
    );
}

fn reversed() -> Action {
    Action::map_read("A", "r", "1.0 - value", false)
}

#[test]
fn map_read_touches_only_its_channel() {
    in_main(
        reversed(),
        "color = vec4(texture(A, uv).r * 2.0);",
        "color = vec4((1.0 - texture(A, uv).r) * 2.0);",
        1,
    );
    in_main(
        reversed(),
        "color = textureGather(A, uv);",
        "color = 1.0 - textureGather(A, uv);",
        1,
    );
    in_main(
        reversed(),
        "color = texture(A, uv).rrrr;",
        "color = 1.0 - texture(A, uv).rrrr;",
        1,
    );
    in_main(
        reversed(),
        "color = texelFetch(A, ivec2(uv), 0);",
        "vec4 texel = texelFetch(A, ivec2(uv), 0); color = vec4(1.0 - texel.r, texel.gba);",
        1,
    );
    let untouched = "color = textureGather(A, uv, 1) + texture(A, uv).g + texture(B, uv) + float(textureSize(A, 0).x);";
    in_main(reversed(), untouched, untouched, 0);
}

#[test]
fn map_read_maps_each_gathered_texel() {
    in_main(
        Action::map_read("A", "r", "value > 0.5 ? 1.0 : value", false),
        "color = textureGather(A, uv);",
        "vec4 value = textureGather(A, uv); color = vec4(value.x > 0.5 ? 1.0 : value.x, value.y > 0.5 ? 1.0 : value.y, \
         value.z > 0.5 ? 1.0 : value.z, value.w > 0.5 ? 1.0 : value.w);",
        1,
    );
    in_main(
        Action::map_read("A", "rg", "value * vec2(2.0, -2.0)", false),
        "color = textureGather(A, uv, 1);",
        "vec4 reds = textureGather(A, uv, 0); vec4 greens = textureGather(A, uv, 1); color = vec4(\
         (vec2(reds.x, greens.x) * vec2(2.0, -2.0)).y, (vec2(reds.y, greens.y) * vec2(2.0, -2.0)).y, \
         (vec2(reds.z, greens.z) * vec2(2.0, -2.0)).y, (vec2(reds.w, greens.w) * vec2(2.0, -2.0)).y);",
        1,
    );
    in_main(
        Action::map_read("A", "rgb", "max(value, vec3(0.0))", false),
        "color = textureGather(A, uv, 2);",
        "color = max(textureGather(A, uv, 2), vec4(0.0));",
        1,
    );
}

#[test]
fn map_read_follows_a_sampler_through_functions() {
    let inner = |name: &str, map: &str| {
        format!("float {name}(sampler2D s) {{ return {map}texture(s, uv).r; }}\n")
    };
    let outer =
        |name: &str, calls: &str| format!("float {name}(sampler2D s) {{ return {calls}(s); }}\n");
    let main = |value: &str| format!("void main() {{ color = vec4({value}); }}");
    let upstream = inner("f", "") + &outer("g", "f");
    same_as_by_hand(
        rewrite([reversed()]),
        &(upstream.clone() + &main("g(A)")),
        &(inner("f", "1.0 - ") + &outer("g", "f") + &main("g(A)")),
        1,
    );
    same_as_by_hand(
        rewrite([reversed()]),
        &(upstream + &main("g(A) + g(B)")),
        &(inner("f", "")
            + &inner("f_r", "1.0 - ")
            + &outer("g", "f")
            + &outer("g_r", "f_r")
            + &main("g_r(A) + g(B)")),
        1,
    );
}

#[test]
fn map_read_refuses_what_it_cannot_map() {
    let squared = |after_filter| Action::map_read("A", "", "value * value", after_filter);
    let sample = "void main() { color = texture(A, uv); }";
    refused(squared(false), sample, "after-filtering");
    assert_eq!(
        sites(&try_with(sample, &[rewrite([squared(true)])]).unwrap()),
        1
    );
    refused(
        Action::map_read("A", "rgb", "length(value)", true),
        sample,
        "gives a `float`",
    );
    refused(
        Action::map_read("S", "r", "1.0 - value", false),
        "uniform sampler2DShadow S; void main() { color = vec4(texture(S, uv.xyy)); }",
        "shadow",
    );
}

#[test]
fn map_write_maps_the_final_value_at_every_return() {
    in_main(
        Action::map_write("color", "g", "-value", None),
        "color = uv.xyxy; if (uv.x > 0.5) { return; } color.g += color.r;",
        "color = uv.xyxy; if (uv.x > 0.5) { color.y = -color.y; return; } color.g += color.r; color.y = -color.y;",
        2,
    );
}

#[test]
fn map_write_can_add_a_target() {
    same_as_by_hand(
        rewrite([Action::map_write(
            "color",
            "rgb",
            "2.0 * value",
            Some("shown"),
        )]),
        "void main() { color = uv.xyxy; }",
        "layout(location = 1) out vec4 shown; void main() { color = uv.xyxy; shown = vec4(2.0 * color.rgb, color.a); }",
        1,
    );
    same_as_by_hand(
        rewrite([Action::map_write("I", "", "2.0 * value", Some("J"))]),
        "layout(rgba16f) uniform image2D I; void main() { imageStore(I, ivec2(uv), sin(uv.xyxy)); }",
        "layout(rgba16f) uniform image2D I; layout(rgba16f) uniform image2D J; void main() { ivec2 position = ivec2(uv); \
         vec4 texel = sin(uv.xyxy); imageStore(I, position, texel); imageStore(J, position, 2.0 * texel); }",
        1,
    );
}

#[test]
fn clamp_loads_leaves_other_textures_and_samples_alone() {
    let code = "vec4 tap(sampler2D s) { return texelFetch(s, ivec2(uv), 0); }\n\
                void main() { color = tap(A) + tap(B) + texelFetchOffset(A, ivec2(uv), 0, ivec2(1)) + texture(A, uv); }";
    let translation = try_with(code, &[rewrite([Action::clamp_loads(["A"])])]).unwrap();
    assert_eq!(sites(&translation), 2);
    assert_eq!(
        translation.wgsl.matches("// rewrite: r").count(),
        2,
        "{}",
        translation.wgsl
    );
    assert!(
        translation.wgsl.contains("return textureLoad(s,"),
        "{}",
        translation.wgsl
    );
}

#[test]
fn patterns_ignore_spelling_but_not_meaning() {
    let halve = || Action::replace("$a.xy * .5", "$a.yx");
    in_main(
        halve(),
        "color.xy = ((uv).rg)*5e-1f;",
        "color.xy = uv.yx;",
        1,
    );
    in_main(
        halve(),
        "color.xy = 0.5 * uv.xy + uv.yx * 0.5;",
        "color.xy = 0.5 * uv.xy + uv.yx * 0.5;",
        0,
    );
    in_main(
        Action::replace("$a / 2.0", "$a"),
        "color.x = float(int(uv.x) / 2);",
        "color.x = float(int(uv.x) / 2);",
        0,
    );
    in_main(
        Action::replace("$a * $a", "abs($a)"),
        "color.x = uv.x * uv.x + uv.x * uv.y;",
        "color.x = abs(uv.x) + uv.x * uv.y;",
        1,
    );
    in_main(
        Action::replace("sin($a)", "sin(2.0 * $a)"),
        "color.x = sin(sin(uv.x + 1.0));",
        "color.x = sin(2.0 * sin(2.0 * (uv.x + 1.0)));",
        2,
    );
    in_main(
        Action::replace("g", "g * uv.x"),
        "float g; g = uv.y; color.x = g;",
        "float g; g = uv.y; color.x = g * uv.x;",
        1,
    );
    in_main(
        Action::replace("color = $v", "color = -$v"),
        "color = uv.xyxy;",
        "color = -uv.xyxy;",
        1,
    );
}

#[test]
fn a_constant_is_matched_by_name_and_folded_again() {
    same_as_by_hand(
        rewrite([Action::replace("K", "uv.y")]),
        "#define K 0.5\nvoid main() { color.x = K + 0.5; }",
        "void main() { color.x = uv.y + 0.5; }",
        1,
    );
    same_as_by_hand(
        rewrite([Action::replace("0.25", "uv.y")]),
        "void main() { const float k = 0.25; const float twice = 2.0 * k; color.x = twice; }",
        "void main() { float k = uv.y; float twice = 2.0 * k; color.x = twice; }",
        1,
    );
}

#[test]
fn a_hole_is_evaluated_once_and_in_order() {
    in_main(
        Action::replace("abs($v)", "$v * $v"),
        "color.x = abs(sin(uv.x));",
        "float v = sin(uv.x); color.x = v * v;",
        1,
    );
    let next = "float n = 0.0; float next() { return n += 1.0; }\n";
    same_as_by_hand(
        rewrite([Action::replace("min($a, $b)", "$b - $a")]),
        &format!("{next}void main() {{ color.x = min(next(), n); }}"),
        &format!("{next}void main() {{ float a = next(); float b = n; color.x = b - a; }}"),
        1,
    );
}

#[test]
fn a_replacement_is_checked_at_its_site() {
    let code = "void main() { { float gone = 1.0; } color.x = sin(uv.x); color.y += 1.0; }";
    refused(
        Action::replace("sin($a)", "vec2($a)"),
        code,
        "its replacement is a `vec2`",
    );
    refused(Action::replace("sin($a)", "gone"), code, "`gone`");
    refused(
        Action::replace("$a < $b", "uv[$b] < 0.0"),
        "void main() { color.x = float(int(uv.x) < 2); }",
        "out of range",
    );
    refused(
        Action::replace("color.y", "1.0"),
        code,
        "written as well as read",
    );
    refused(Action::assume("sin($a)", true), code, "only a `bool`");
    refused(
        Action::assume("$a > 0", true),
        "void main() { int i = 0; if (i++ > 0) color.x = 1.0; }",
        "side effects",
    );
}

#[test]
fn a_prelude_is_added_only_where_it_is_used() {
    let mut with_prelude = rewrite([Action::replace("sin($a)", "wave($a)")]);
    with_prelude.prelude =
        "uniform float phase;\nfloat wave(float x) { return sin(x + phase); }".into();
    let by_hand = format!(
        "{}\nvoid main() {{ color.x = wave(uv.x); }}",
        with_prelude.prelude
    );
    same_as_by_hand(
        with_prelude.clone(),
        "void main() { color.x = sin(uv.x); }",
        &by_hand,
        1,
    );
    same_as_by_hand(
        with_prelude,
        "void main() { color.x = uv.x; }",
        "void main() { color.x = uv.x; }",
        0,
    );
}

#[test]
fn assume_settles_the_logic_around_it() {
    let assume = |is| Action::assume("uv.x > 0.0", is);
    in_main(
        assume(true),
        "color.x = !(uv.x > 0.0) ? 1.0 : uv.y;",
        "color.x = uv.y;",
        1,
    );
    in_main(
        assume(true),
        "if (uv.y > 0.0 && uv.x > 0.0) color.x = 1.0;",
        "if (uv.y > 0.0) color.x = 1.0;",
        1,
    );
    in_main(
        assume(false),
        "if (uv.x > 0.0) color.x = 1.0; else if (true) color.y = 1.0;",
        "if (true) color.y = 1.0;",
        1,
    );
    in_main(
        assume(false),
        "color.y = 1.0; while (uv.x > 0.0) color.x += 1.0;",
        "color.y = 1.0;",
        1,
    );
    in_main(
        assume(true),
        "if (uv.x > 0.0) { color.y = 1.0; return; } color.x = 1.0;",
        "color.y = 1.0; return;",
        1,
    );
}

#[test]
fn only_what_a_rewrite_orphaned_is_pruned() {
    let before = "#define TWICE(x) (2.0 * (x))\nconst float K = 3.0;\nfloat spare() { return 1.0; }\n\n// About the fallback.\nfloat fallback(float x) { return TWICE(x) * K; }\n\n\
                  void main() { float idle = uv.y; float a = uv.y; a += 1.0; if (uv.x > 0.0) { color.x = 1.0; } else { color.x = fallback(a); } }";
    let after = "float spare() { return 1.0; }\nvoid main() { float idle = uv.y; color.x = 1.0; }";
    let translation = same_as_by_hand(
        rewrite([Action::assume("uv.x > 0.0", true)]),
        before,
        after,
        1,
    );
    assert!(!translation.wgsl.contains("About the fallback"));
    let pruned: String = translation
        .pruned
        .iter()
        .map(|pruned| pruned.text.as_str())
        .collect();
    for code in [
        "K = 3.0",
        "TWICE(x) * K",
        "#define TWICE",
        "a += 1.0",
        "fallback(a)",
    ] {
        assert!(pruned.contains(code), "{code} is not in {pruned}");
    }
}

#[test]
fn side_effects_outlive_the_variable_that_took_their_value() {
    let bump = "float bump() { return color.y += 1.0; }\n";
    same_as_by_hand(
        rewrite([Action::replace("sin($a)", "0.5")]),
        &format!("{bump}void main() {{ float a = 0.0; a = bump(); color.x = sin(a); }}"),
        &format!("{bump}void main() {{ float a = 0.0; a = bump(); color.x = 0.5; }}"),
        1,
    );
}

#[test]
fn a_wrong_count_shows_the_sites_and_the_nearest_candidates() {
    let code = "void main() {\ncolor.x = max(uv.x, 0.5);\ncolor.y = max(uv.y, 0.25);\n}";
    let declared = |count| {
        [Rewrite::new(
            "r",
            vec![Step::new(
                Action::replace("max($a, 0.5)", "$a"),
                Some(count),
            )],
        )]
    };
    let found = try_with(code, &declared(1)).unwrap().matches;
    assert!(check_sites(&declared(1), &found).is_ok());
    assert!(check_sites(&declared(2), found.iter().chain(&found)).is_ok());
    assert!(check_sites(&declared(1), found.iter().chain(&found)).is_err());
    let error = check_sites(&declared(2), &found).unwrap_err().to_string();
    for part in [
        "matches 1 site, but declares 2",
        "found test.frag:7:11: max(uv.x, 0.5)",
        "test.frag:8:11: max(uv.y, 0.25)",
    ] {
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn one_site_can_be_skipped() {
    let code = "void main() { color = textureGather(A, uv) * textureGather(A, -uv); }";
    let mut skipping = rewrite([reversed()]);
    skipping.skip = Some(
        try_with(code, &[skipping.clone()]).unwrap().matches[0].sites[0]
            .location
            .clone(),
    );
    same_as_by_hand(
        skipping,
        code,
        "void main() { color = textureGather(A, uv) * (1.0 - textureGather(A, -uv)); }",
        2,
    );
}

const COUNTED: &str = "float seed; float next() { return seed += 1.0; } ";

#[test]
fn replace_leaves_a_conditional_hole_conditional() {
    let main = |value: &str| format!("{COUNTED}void main() {{ color = vec4({value}); }}");
    for (pattern, with, before, after) in [
        (
            "$a && $b",
            "!(!$a || !$b)",
            "uv.x > 0.5 && next() > 2.0",
            "!(!(uv.x > 0.5) || !(next() > 2.0))",
        ),
        (
            "$a ? $b : $c",
            "!$a ? $c : $b",
            "uv.x > 0.5 ? next() : 2.0 * next()",
            "!(uv.x > 0.5) ? 2.0 * next() : next()",
        ),
    ] {
        let rewritten = try_with(&main(before), &[rewrite([Action::replace(pattern, with)])])
            .unwrap()
            .wgsl;
        let calls = |wgsl: &str| {
            wgsl.lines()
                .filter(|line| line.contains("next()") && line.contains("let "))
                .count()
        };
        assert_eq!(
            calls(&rewritten),
            calls(&try_with(&main(after), &[]).unwrap().wgsl),
            "{rewritten}"
        );
    }
    for with in ["mix($c, $b, $a)", "$c", "$a ? $b + $b : $c"] {
        refused(
            Action::replace("$a ? $b : $c", with),
            &main("uv.x > 0.5 ? next() : 1.0"),
            "only under a condition",
        );
    }
}

#[test]
fn no_local_captures_a_preludes_name() {
    let mut scaling = rewrite([Action::replace("uv.x", "uv.x * scale")]);
    scaling.prelude = "const float scale = 0.5;".into();
    let wgsl = try_with(
        "void main() { float scale = uv.y; color = vec4(uv.x + scale); }",
        &[scaling],
    )
    .unwrap()
    .wgsl;
    assert!(bare(&wgsl).contains("in.uv.x * scale + scale_"), "{wgsl}");
}

#[test]
fn a_constant_that_sizes_an_array_keeps_its_value_there() {
    let code = "const int N = 4; void main() { float a[N]; color = vec4(a.length(), N, a[0], 1); }";
    let translation = try_with(code, &[rewrite([Action::replace("N", "2")])]).unwrap();
    assert!(
        translation.wgsl.contains("vec4f(f32(N), 2,"),
        "{}",
        translation.wgsl
    );
    assert_eq!(sites(&translation), 1);
    assert!(
        translation
            .warnings
            .to_string()
            .contains("keeps upstream's value")
    );
    for uses in ["float a[N + 1];", "switch (int(uv.x)) { case N: break; }"] {
        refused(
            Action::replace("4", "2"),
            &format!("const int N = 4; void main() {{ {uses} }}"),
            "cannot change `N`",
        );
    }
}

#[test]
fn map_read_follows_a_struct_of_textures_into_a_function() {
    let code = "struct Maps { sampler2D a; sampler2D b; }; uniform Maps one; uniform Maps other;
        vec4 both(Maps maps) { return texture(maps.a, uv) + texture(maps.b, uv); }
        void main() { color = both(one) + both(other); }";
    let wgsl = try_with(
        code,
        &[rewrite([Action::map_read(
            "other.b",
            "",
            "1.0 - value",
            false,
        )])],
    )
    .unwrap()
    .wgsl;
    assert!(
        wgsl.contains("1.0 - textureSample(other_b") && wgsl.matches("1.0 - ").count() == 1,
        "{wgsl}"
    );
}
