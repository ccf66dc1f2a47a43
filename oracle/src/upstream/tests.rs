use shaderport_manifest::Manifest;
use shaderport_plan::interface::Stage;

use super::{Clamping, Compilers, FileOptions, Source, compile_file, compile_pass};
use crate::Glsl;

/// The interface of a pass in brief, once `spirv-val` has accepted each stage; or why it is refused.
fn prepared(manifest: &str, files: &[(&str, &str)]) -> Result<String, String> {
    let dir = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(dir.path().join(name), text).unwrap();
    }
    let manifest = format!("format = 1\nupstream.dir = 'u'\n{manifest}");
    let manifest = Manifest::parse("port.toml", manifest).unwrap_or_else(|error| panic!("{error}"));
    let source = Source {
        manifest: &manifest,
        pass: &manifest.passes[0],
        glsl: &Glsl::load(dir.path(), &manifest).unwrap(),
        clamping: Clamping::Everything,
    };
    let prepared = compile_pass(&Compilers::default(), source)?;
    for stage in &prepared.stages {
        let path = dir.path().join("stage.spv");
        std::fs::write(&path, bytemuck::cast_slice(&stage.bounded_words)).unwrap();
        let mut validator = std::process::Command::new("spirv-val");
        let output = validator
            .args(["--target-env", "vulkan1.2"])
            .arg(path)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    let interface = prepared.interface;
    let textures = interface
        .textures
        .iter()
        .map(|slot| format!("{} {}", slot.names[0], slot.dimension));
    let samplers = interface
        .samplers
        .iter()
        .map(|slot| format!("{} on {:?}", slot.names[0], slot.textures));
    let fields = interface.blocks.iter().flat_map(|block| &block.fields);
    let fields = fields.map(|field| format!("{} at {}", field.names[0], field.offsets[0]));
    let attributes = interface
        .attributes
        .iter()
        .map(|input| format!("{} in {}", input.names[0], input.location));
    Ok(Vec::from_iter(textures.chain(samplers).chain(fields).chain(attributes)).join(", "))
}

const FRAGMENT: &str = "[[pass]]\nname = 'p'\nfragment = 'p.frag'";
const DRAW: &str = "[[pass]]\nname = 'p'\nvertex = 'p.vert'\nfragment = 'p.frag'\nclip = { upstream = 'gl', host = 'gl' }";

#[test]
fn handles_in_arrays_structs_and_parameters_each_get_a_binding() {
    let text = "#version 450
        struct Material { float gain; sampler2D map; };
        uniform Material material;
        uniform sampler2DArray pages[2];
        uniform samplerCube unused;
        uniform texture3D volume;
        uniform sampler pointClamp;
        layout(r32f) uniform image2D marks[2];
        in vec2 uv; out vec4 color;
        vec4 page(sampler2DArray s) { return texelFetchOffset(s, ivec3(uv, 1), 0, ivec2(1)); }
        vec4 any(sampler2DArray all[2], int i) { return page(all[i]) + texture(all[1], uv.x > 0.5 ? vec3(sin(uv.x)) : vec3(0)); }
        void main() {
            mediump vec4 sum = any(pages, int(uv.x)) + texture(sampler3D(volume, pointClamp), uv.xyx);
            color = sum + material.gain * texture(material.map, uv) + imageLoad(marks[0], ivec2(uv));
            imageStore(marks[int(uv.y)], ivec2(0), color);
        }";
    assert_eq!(
        prepared(FRAGMENT, &[("p.frag", text)]).unwrap(),
        "pages[0] 2d-array, pages[1] 2d-array, volume 3d, material.map 2d, marks[0] 2d, marks[1] 2d, \
         pages[1] on [1], pointClamp on [2], material.map on [3], material.gain at 0, material.map at 4"
    );
}

#[test]
fn stages_share_push_constants_and_link_by_name_where_a_location_is_missing() {
    let vertex = "#version 450
        #define AT(n) layout(location = n)
        layout(push_constant) uniform P { float a[2]; };
        in mat2 turn; AT(1) in vec2 position; in float unused;
        out vec2 first; AT(0) out vec3 second;
        void main() { first = turn * position; second = vec3(a[1]); if (a[0] > 0.0) return; gl_Position = vec4(0); }";
    let fragment = "#version 450
        layout(push_constant) uniform Q { layout(offset = 8) float b; };
        in vec3 second; in vec2 first; out vec4 color;
        void main() { color = vec4(second.xy, first) * b; }";
    assert_eq!(
        prepared(DRAW, &[("p.vert", vertex), ("p.frag", fragment)]).unwrap(),
        "b at 8, a at 0, turn[0] in 2, turn[1] in 3, position in 1"
    );
}

#[test]
fn what_cannot_be_bound_is_refused_before_a_driver_sees_it() {
    for (declarations, value, cause) in [
        (
            "uniform samplerBuffer table;",
            "texelFetch(table, 0)",
            "`table` is a kind of texture",
        ),
        (
            "#include \"broken.glsl\"",
            "vec4(0)",
            "broken.glsl:2: 'missing' : undeclared identifier",
        ),
    ] {
        let text = format!(
            "#version 450\n{declarations}\nout vec4 color; void main() {{ color = {value}; }}"
        );
        let files = [
            ("p.frag", text.as_str()),
            ("broken.glsl", "\nfloat f() { return missing; }"),
        ];
        let refusal = prepared(FRAGMENT, &files).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_file_by_itself_keeps_its_lines_and_the_bindings_that_it_declares() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::create_dir(dir.path().join("src")).unwrap();
    let common = "#define AT(n) layout(set = 1, binding = n)\nAT(4) uniform sampler2D maps[2];";
    std::fs::write(dir.path().join("common.glsl"), common).unwrap();
    let text = "#include \"../common.glsl\"
        AT(7) uniform Look { float gain; } look; uniform sampler2D unbound; in vec2 uv; out vec4 color;
        void main() { color = texture(maps[1], uv) * look.gain + texelFetch(unbound, ivec2(0), 0); }";
    let path = dir.path().join("src/a.frag");
    std::fs::write(&path, text).unwrap();
    let (compilers, options) = (Compilers::default(), FileOptions::default());
    let file = compile_file(&compilers, &path, Stage::Fragment, &options).unwrap();
    let declared = file.declared.iter();
    let declared = declared.map(|own| (own.name.as_str(), own.set, own.binding));
    let maps = ("maps", 1, Some(4));
    assert_eq!(
        Vec::from_iter(declared),
        [maps, ("unbound", 0, None), maps, ("Look", 1, Some(7))]
    );
    assert_eq!(file.inputs[0].0.names, ["uv"]);
    assert_eq!((&*file.lines[3].file, file.lines[3].line), ("a.frag", 3));
}

#[test]
fn fixed_function_state_is_declared_where_live_code_uses_it() {
    let vertex = "#version 110
        #define UNIT(n) gl_MultiTexCoord ## n
        attribute float weight;
        void main() {
        #ifdef LIT
            gl_FrontColor = vec4(gl_Normal, 1.0);
        #endif
            gl_TexCoord[1] = gl_TextureMatrix[1] * UNIT(1) * weight; gl_Position = ftransform();
        }";
    let fragment = "#version 110
        varying vec4 gl_TexCoord[]; uniform float flat;
        float abs(float x) { return max(x, -x); }
        float round(float x) { return floor(abs(x) + 0.5); }
        void main() {
        #ifdef GL_ARB_draw_buffers
            for (int i = 0; i < 2; i++) gl_FragData[0] += gl_TexCoord[i] * gl_DepthRange.far * round(flat);
        #else
            gl_FragColor = missing;
        #endif
        }";
    assert_eq!(
        prepared(DRAW, &[("p.vert", vertex), ("p.frag", fragment)]).unwrap(),
        "gl_DepthRange.near at 0, gl_DepthRange.far at 4, gl_DepthRange.diff at 8, flat at 16, \
         gl_ModelViewProjectionMatrix at 0, gl_TextureMatrix at 64, \
         weight in 1, gl_Vertex in 0, gl_MultiTexCoord1 in 9"
    );
}

#[test]
fn structs_of_textures_rectangles_and_arrays_of_blocks_give_valid_spirv() {
    let text = "#version 400
        struct Mask { bool on; sampler2DRect map; };
        struct Layer { Mask mask; float weights[2]; };
        uniform Layer layers[2]; uniform sampler2D plain; uniform sampler2DRectShadow depth;
        uniform Lamp { int pick; } lamps[2];
        out vec4 color;
        vec4 masked(Mask mask) { return mask.on ? textureProjGrad(mask.map, color, color.xy, color.zw) : vec4(0); }
        float first(float weights[2]) { return weights[0]; }
        vec4 look(Layer layer) { return masked(layer.mask) * first(layer.weights); }
        void main() {
            color = look(layers[0]) + look(layers[1]) + texture(plain, color.xy);
            color += texture(depth, color.xyz) * lamps[lamps[0].pick].pick;
        }";
    let interface = prepared(FRAGMENT, &[("p.frag", text)]).unwrap();
    for part in ["layers[1].mask.map 2d", "depth 2d", "lamps[1].pick at 0"] {
        assert!(interface.contains(part), "{interface}");
    }
}
