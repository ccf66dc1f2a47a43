//! The shader that mpv puts around a pass's code.
//!
//! Sizes are asked of the textures, so a pass needs no uniform for them. No picture is rotated, cropped or scaled in value.

use std::fmt::Write;

use super::{HOOKED, Hook, ParameterKind, UserShader};

/// What a fragment shader and a compute shader write.
pub const OUTPUT: &str = "hook_color";
pub const OUT_IMAGE: &str = "out_image";

/// What mpv declares for any pass.
const GLOBALS: [(&str, &str); 5] = [
    ("frame", "uniform int frame;"),
    ("random", "uniform float random;"),
    ("input_size", "uniform vec2 input_size;"),
    ("target_size", "uniform vec2 target_size;"),
    ("tex_offset", "const vec2 tex_offset = vec2(0.0);"),
];

/// The macros of a bound texture. `$` stands for its name, and `POSITION` for the centre of the texel that is written.
const MACROS: [(&str, &str); 8] = [
    ("_pos", "POSITION"),
    ("_size", "vec2(textureSize($_raw, 0))"),
    ("_pt", "(1.0 / $_size)"),
    ("_off", "vec2(0.0)"),
    ("_mul", "1.0"),
    ("_rot", "mat2(1.0)"),
    ("_gather(pos, c)", "textureGather($_raw, pos, c)"),
    (
        "_map(id)",
        "((vec2(id) + 0.5) / vec2(imageSize(out_image)))",
    ),
];

/// Its reads, which are functions so that the WGSL keeps their names. A macro of that name converts the operand.
const READS: [(&str, &str); 2] = [
    ("_tex", "(vec2 pos) { return textureLod($_raw, pos, 0.0); }"),
    (
        "_texOff",
        "(vec2 off) { return textureLod($_raw, $_pos + $_pt * off, 0.0); }",
    ),
];

/// The sampler through which the pass reads the texture `name`, if its code may do so.
pub fn sampler_of(hook: &Hook, name: &str) -> Option<String> {
    let is_hooked = name == hook.stage() && hook.code.contains(HOOKED);
    let is_used = is_hooked || hook.code.contains(name) || hook.code.contains("##");
    is_used.then(|| format!("{name}_raw"))
}

pub fn around(hook: &Hook, file: &UserShader) -> String {
    let mut text = "#version 450\n".to_owned();
    let mut line = |line: &str| writeln!(text, "{line}").expect("a String takes any text");
    // Text follows the description, so that a backslash at its end cannot join the next line to the comment.
    line(&format!("// {} (line {})\n", hook.description, hook.line).replace("//  (", "// ("));
    let position = match hook.compute {
        Some([_, [across, down]]) => {
            line(&format!(
                "layout(local_size_x = {across}, local_size_y = {down}) in;"
            ));
            line(&format!(
                "layout(rgba16f) uniform writeonly image2D {OUT_IMAGE};"
            ));
            "$_map(gl_GlobalInvocationID.xy)"
        }
        None => {
            line("layout(location = 0) in vec2 hook_pos;");
            line(&format!("layout(location = 0) out vec4 {OUTPUT};"));
            "hook_pos"
        }
    };
    for (_, declaration) in GLOBALS.iter().filter(|(name, _)| hook.mentions(name)) {
        line(declaration);
    }
    for (id, parameter) in file.parameters.iter().enumerate() {
        let (name, ty) = (&parameter.name, &parameter.ty);
        for (value, choice) in parameter.choices.iter().enumerate() {
            line(&format!("#define {choice} {value}"));
        }
        let default = match ty.as_str() {
            "float" => format!("{:?}", parameter.default),
            _ => (parameter.default as i64).to_string(),
        };
        match parameter.kind {
            _ if !hook.mentions(name) => {}
            ParameterKind::Uniform => line(&format!("uniform {ty} {name};")),
            ParameterKind::Constant => line(&format!(
                "layout(constant_id = {id}) const {ty} {name} = {default};"
            )),
            ParameterKind::Macro => {}
        }
    }
    for name in hook.bound() {
        if let Some(table) = file.table(name) {
            line(&format!("uniform sampler{}D {name};", table.size.len()));
        } else if let Some(sampler) = sampler_of(hook, name) {
            line(&format!("uniform sampler2D {sampler};"));
            accessors(hook, name, position)
                .iter()
                .for_each(|text| line(text));
        }
    }
    line(&format!("\n{}", hook.code));
    line(&match hook.compute {
        Some(_) => "void main() {\n    hook();\n}".to_owned(),
        None => format!("void main() {{\n    {OUTPUT} = hook();\n}}"),
    });
    text
}

/// The lines that define `NAME_tex` and the like, and `HOOKED_tex` too if `name` is what the pass hooks.
fn accessors(hook: &Hook, name: &str, position: &str) -> Vec<String> {
    let is_hooked = name == hook.stage();
    let prefixes = Vec::from_iter([name].into_iter().chain(is_hooked.then_some(HOOKED)));
    let mut lines = Vec::from_iter(is_hooked.then(|| format!("#define {HOOKED}_raw $_raw")));
    for (head, body) in MACROS {
        let body = body.replace("POSITION", position);
        lines.extend(
            prefixes
                .iter()
                .map(|prefix| format!("#define {prefix}{head} {body}")),
        );
    }
    for (read, rest) in READS {
        if hook.code.contains("##")
            || prefixes
                .iter()
                .any(|prefix| hook.mentions(&format!("{prefix}{read}")))
        {
            lines.push(format!("vec4 ${read}{rest}"));
            lines.extend(
                prefixes
                    .iter()
                    .map(|prefix| format!("#define {prefix}{read}(at) (${read}(vec2(at)))")),
            );
        }
    }
    lines.iter().map(|line| line.replace('$', name)).collect()
}
