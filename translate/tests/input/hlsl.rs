//! HLSL through the library: entry points, pipelines, libraries, rewrites and limits.

use shaderport_translate::{
    Action, Options, ResourceKind, Rewrite, Source, Stage, Step, Translation, entry_points,
    translate, translate_pass,
};

fn pixel(text: &str, options: &Options) -> Result<Translation, String> {
    translate(&Source::new("test.hlsl", text, Stage::Fragment), options)
        .map_err(|errors| errors.to_string())
}

const PIPELINE: &str = "
cbuffer Mesh : register(b0) { float4 offset; };
struct Sent { float4 at : SV_Position; float fog : FOG; float2 uv : TEXCOORD0; };
Sent Make(float4 at) { return (Sent)at.x; }
Sent VS(float4 at : POSITION) { return Make(at + offset); }
float4 PS(float2 other_name : TexCoord) : SV_Target { return other_name.xyxy; }
[numthreads(1, 1, 1)] void CS() {}";

#[test]
fn entry_points_tell_their_stages() {
    let source = Source::new("a.hlsl", PIPELINE, Stage::Vertex);
    let expected = [
        ("VS", Stage::Vertex),
        ("PS", Stage::Fragment),
        ("CS", Stage::Compute),
    ];
    assert_eq!(
        entry_points(&source, &crate::options()).unwrap(),
        expected.map(|(name, stage)| (name.to_owned(), stage))
    );
}

#[test]
fn stages_pair_by_semantic_and_keep_different_buffers_apart() {
    let other = "cbuffer Material : register(b0) { float4 tint; };
        float4 main(float2 other_name : TexCoord) : SV_Target { return tint * other_name.x; }";
    let sources = [
        Source::new("a.hlsl", PIPELINE, Stage::Vertex),
        Source::new("b.hlsl", other, Stage::Fragment),
    ];
    let pass = translate_pass(&sources, &crate::options()).unwrap();
    assert_eq!(pass[1].reflection.inputs[0].location, 1);
    assert_eq!(
        [0, 1].map(|stage| pass[stage].reflection.resources[0].binding),
        [0, 1]
    );
}

#[test]
fn reflection_lists_the_declared_members_at_direct3ds_offsets() {
    let text =
        "struct Block { float a; float2 b; float c; float d[2]; float e; float3 f; bool g; };
        ConstantBuffer<Block> block;
        float4 main() : SV_Target { return block.g; }";
    let resource = pixel(text, &crate::options())
        .unwrap()
        .reflection
        .resources
        .remove(0);
    let ResourceKind::Buffer { members, .. } = resource.kind else {
        panic!("{resource:?}")
    };
    assert_eq!(
        Vec::from_iter(members.iter().map(|member| member.offset)),
        [0, 4, 12, 16, 36, 48, 60]
    );
}

#[test]
fn a_library_offers_its_functions_and_constants() {
    let mut options = crate::options();
    options.library = true;
    let text = "#define KNEE 0.8
        namespace Tone { float3 curve(float3x3 m, float3 color) { return mul(m, color); } }
        template <typename T> T same(T x) { return x; }";
    let library = pixel(text, &options).unwrap();
    let [curve] = &library.reflection.functions[..] else {
        panic!("{}", library.wgsl)
    };
    assert_eq!(
        [&curve.glsl_name, &curve.name, &curve.parameters[0].ty.glsl],
        ["Tone::curve", "Tone_curve", "float3x3"]
    );
    assert!(library.wgsl.contains("const KNEE = 0.8;"));
    assert!(
        library
            .warnings
            .to_string()
            .contains("does not offer `same`")
    );
}

#[test]
fn rewrites_are_written_in_hlsl() {
    let shader = |value: &str| {
        format!(
            "Texture2D<float> depth; Texture2D color; SamplerState how; StructuredBuffer<float> gains;
            cbuffer Frame {{ float4x4 view; }};
            namespace Tone {{ float gain(float x) {{ return x; }} }}
            struct In {{ float4 at : SV_Position; float2 uv : TEXCOORD; uint id : ID; }};
            float4 main(In input) : SV_Target {{ return {value}; }}"
        )
    };
    let replace = Action::replace;
    #[rustfmt::skip]
    let cases = [
        (replace("mul($m, $v)", "mul($v, $m)"), "mul(view, input.at)", "mul(input.at, view)"),
        (replace("saturate(input.uv.x)", "frac(input.at.w)"), "saturate(input.uv.x)", "frac(input.at.w)"),
        (replace("depth[$p]", "1 - depth[$p]"), "depth[input.id.xx] * 2", "(1 - depth[input.id.xx]) * 2"),
        (replace("$t.Sample(how, $uv)", "$t.SampleLevel(how, $uv, 0)"), "color.Sample(how, input.uv)", "color.SampleLevel(how, input.uv, 0)"),
        (replace("color.GatherGreen($s, $uv)", "color.GatherBlue($s, $uv)"), "color.GatherGreen(how, 0.5 * input.uv) + color.GatherRed(how, 0)", "color.GatherBlue(how, 0.5 * input.uv) + color.GatherRed(how, 0)"),
        (replace("gains[$i]", "gains[$i + 1]"), "gains[input.id]", "gains[input.id + 1]"),
        (replace("Tone::gain((float)$x)", "Tone::gain($x + 2)"), "Tone::gain((float)input.id)", "Tone::gain(input.id + 2)"),
        (replace("(float)-$x", "(float)$x"), "(float)-input.id", "(float)input.id"),
        (replace("($x) - 2", "$x + 2"), "input.uv.x - 2", "input.uv.x + 2"),
        (Action::map_read("depth", "r", "1.0 - value", false), "depth.Sample(how, input.uv)", "1.0 - depth.Sample(how, input.uv)"),
    ];
    let code = |translation: Translation| -> String {
        let lines = translation
            .wgsl
            .lines()
            .flat_map(|line| line.split("//").next());
        lines.flat_map(str::split_whitespace).collect()
    };
    for (action, before, after) in cases {
        let mut options = crate::options();
        options
            .rewrites
            .push(Rewrite::new("r", vec![Step::new(action, None)]));
        let rewritten =
            pixel(&shader(before), &options).unwrap_or_else(|errors| panic!("{errors}"));
        assert_eq!(rewritten.matches[0].sites.len(), 1, "{before}");
        assert_eq!(
            code(rewritten),
            code(pixel(&shader(after), &crate::options()).unwrap())
        );
    }
}

#[test]
fn an_include_is_found_in_any_case() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("Shared")).unwrap();
    std::fs::write(
        folder.path().join("Shared/Tint.hlsli"),
        "static const float TINT = 3;",
    )
    .unwrap();
    let mut options = crate::options();
    options.include_dirs.push(folder.path().into());
    let text = "#include \"shared\\tint.hlsli\"\nfloat4 main() : SV_Target { return TINT; }";
    assert!(pixel(text, &options).unwrap().wgsl.contains("TINT"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let nested = |open: &str, middle: &str, close: &str, depth: usize| {
        open.repeat(depth) + middle + &close.repeat(depth)
    };
    let doubling: String = (1..40)
        .map(|n| format!("int f{n}(int x = f{0}() + f{0}()) {{ return x; }}\n", n - 1))
        .collect();
    #[rustfmt::skip]
    let cases = [
        ("nesting depth", String::new(), nested("(", "1", ")", 100_000)),
        ("nesting depth", nested("namespace a {", "", "}", 100_000), "1".into()),
        ("nesting depth", format!("int f({} v);", nested("Buffer<", "int", "> ", 500)), "1".into()),
        ("operator chain", String::new(), nested("(float)", "1", "", 100_000)),
        ("array size", "static float big[100000][100000];".into(), "1".into()),
        ("repeated", "struct S { float a[50000000]; };".into(), "((S)1).a[0]".into()),
        ("repeated", format!("int f0() {{ return 1; }}\n{doubling}"), "f39()".into()),
        ("instances of templates", "template <int N> int f() { return f<N + 1>(); }".into(), "f<0>()".into()),
        ("workgroup size", "[numthreads(100000, 1, 1)] void other() {}".into(), "1".into()),
    ];
    for (limit, globals, value) in cases {
        let text = format!("{globals}\nfloat4 main() : SV_Target {{ return {value}; }}");
        let error = pixel(&text, &Options::default()).map(drop).unwrap_err();
        let is_clear = error.contains(limit)
            && error.contains("over the limit")
            && error.contains("test.hlsl:");
        assert!(is_clear, "{limit}: {error}");
    }
}
