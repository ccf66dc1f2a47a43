//! The state of OpenGL 2's fixed-function pipeline, which Vulkan lacks, as ordinary declarations.
//!
//! Names that start with `gl_` cannot be declared, so each becomes a macro for another name.

use super::Shader;
use shaderport_plan::interface::Stage;

/// OpenGL guarantees this many lights, texture coordinates and draw buffers.
const ARRAY_LENGTH: u32 = 8;

/// Each with the location that drivers give it. `gl_MultiTexCoord0` to `7` are at 8 to 15.
const ATTRIBUTES: [(&str, &str, u32); 5] = [
    ("gl_Vertex", "vec4", 0),
    ("gl_Normal", "vec3", 2),
    ("gl_Color", "vec4", 3),
    ("gl_SecondaryColor", "vec4", 4),
    ("gl_FogCoord", "float", 5),
];

/// The name in a vertex shader, the name in a fragment shader, and the type.
const VARYINGS: [(&str, &str, &str); 4] = [
    ("gl_FrontColor", "gl_Color", "vec4"),
    ("gl_FrontSecondaryColor", "gl_SecondaryColor", "vec4"),
    ("gl_TexCoord", "gl_TexCoord", "vec4[]"),
    ("gl_FogFragCoord", "gl_FogFragCoord", "float"),
];

/// Each also comes inverted, transposed, and both.
const MATRICES: [(&str, &str); 4] = [
    ("gl_ModelViewMatrix", "mat4"),
    ("gl_ProjectionMatrix", "mat4"),
    ("gl_ModelViewProjectionMatrix", "mat4"),
    ("gl_TextureMatrix", "mat4[]"),
];

/// A type, and the uniforms that have it.
const UNIFORMS: [(&str, &str); 11] = [
    ("mat3", "gl_NormalMatrix"),
    ("float", "gl_NormalScale"),
    (
        "vec4[]",
        "gl_ClipPlane gl_TextureEnvColor gl_EyePlaneS gl_EyePlaneT gl_EyePlaneR gl_EyePlaneQ",
    ),
    (
        "vec4[]",
        "gl_ObjectPlaneS gl_ObjectPlaneT gl_ObjectPlaneR gl_ObjectPlaneQ",
    ),
    ("gl_DepthRangeParameters", "gl_DepthRange"),
    ("gl_FogParameters", "gl_Fog"),
    ("gl_MaterialParameters", "gl_FrontMaterial gl_BackMaterial"),
    ("gl_LightSourceParameters[]", "gl_LightSource"),
    ("gl_LightModelParameters", "gl_LightModel"),
    (
        "gl_LightModelProducts",
        "gl_FrontLightModelProduct gl_BackLightModelProduct",
    ),
    (
        "gl_LightProducts[]",
        "gl_FrontLightProduct gl_BackLightProduct",
    ),
];

const STRUCTS: [(&str, &str); 7] = [
    ("gl_DepthRangeParameters", "float near, far, diff;"),
    (
        "gl_FogParameters",
        "vec4 color; float density, start, end, scale;",
    ),
    (
        "gl_MaterialParameters",
        "vec4 emission, ambient, diffuse, specular; float shininess;",
    ),
    (
        "gl_LightSourceParameters",
        "vec4 ambient, diffuse, specular, position, halfVector; vec3 spotDirection; \
         float spotExponent, spotCutoff, spotCosCutoff; \
         float constantAttenuation, linearAttenuation, quadraticAttenuation;",
    ),
    ("gl_LightModelParameters", "vec4 ambient;"),
    ("gl_LightModelProducts", "vec4 sceneColor;"),
    ("gl_LightProducts", "vec4 ambient, diffuse, specular;"),
];

/// What `ftransform()` reads.
pub(crate) const TRANSFORMED: [&str; 2] = ["gl_ModelViewProjectionMatrix", "gl_Vertex"];

/// One variable of the state.
struct Variable {
    name: String,
    /// What it is declared as. A varying has the same in both stages, so that they link.
    own_name: String,
    qualifiers: String,
    /// With `[]` for an array.
    ty: &'static str,
}

fn own_name(name: &str) -> String {
    name.replacen("gl_", "shaderport_", 1)
}

fn variables(stage: Stage) -> Vec<Variable> {
    let mut all = Vec::new();
    let mut add = |name: &str, linked: &str, qualifiers: &str, ty| {
        all.push(Variable {
            name: name.to_owned(),
            own_name: own_name(linked),
            qualifiers: qualifiers.to_owned(),
            ty,
        })
    };
    if stage == Stage::Vertex {
        let units =
            (0..ARRAY_LENGTH).map(|unit| (format!("gl_MultiTexCoord{unit}"), "vec4", 8 + unit));
        let others = ATTRIBUTES.map(|(name, ty, location)| (name.to_owned(), ty, location));
        for (name, ty, location) in others.into_iter().chain(units) {
            let qualifiers = format!("layout(location = {location}) in");
            add(&name, &name, &qualifiers, ty);
        }
    }
    if stage == Stage::Fragment {
        for (name, ty) in [("gl_FragColor", "vec4"), ("gl_FragData", "vec4[]")] {
            add(name, name, "layout(location = 0) out", ty);
        }
    }
    for (sent, received, ty) in VARYINGS {
        match stage {
            Stage::Vertex => add(sent, sent, "out", ty),
            Stage::Fragment => add(received, sent, "in", ty),
            Stage::Compute => {}
        }
    }
    for (matrix, ty) in MATRICES {
        for form in ["", "Inverse", "Transpose", "InverseTranspose"] {
            let name = format!("{matrix}{form}");
            add(&name, &name, "uniform", ty);
        }
    }
    for (ty, names) in UNIFORMS {
        for name in names.split(' ') {
            add(name, name, "uniform", ty);
        }
    }
    all
}

impl Shader {
    /// Whether it may use the state, perhaps by a name that a macro pastes together.
    pub fn may_use_fixed_function(&self) -> bool {
        let variables = variables(self.stage);
        let names = variables.iter().map(|variable| variable.name.as_str());
        let names: Vec<&str> = names.chain(STRUCTS.map(|(name, _)| name)).collect();
        let starts_a_name =
            |word: &str| word.starts_with("gl_") && names.iter().any(|name| name.starts_with(word));
        self.mentions("ftransform") || self.words().any(starts_a_name)
    }

    /// Declares what `live`, which is this shader after the preprocessor, uses of the state.
    pub fn declare_fixed_function(&mut self, live: &Shader) {
        let transforms = live.mentions("ftransform");
        if transforms {
            self.header += "#define ftransform() (gl_ModelViewProjectionMatrix * gl_Vertex)\n";
        }
        let mut used = variables(self.stage);
        used.retain(|Variable { name, .. }| {
            let is_transformed = TRANSFORMED.contains(&&**name);
            live.mentions(name) || transforms && is_transformed
        });
        for (name, members) in STRUCTS {
            if live.mentions(name) || used.iter().any(|variable| variable.ty.starts_with(name)) {
                self.define(name, &own_name(name));
                self.header += &format!("struct {name} {{ {members} }};\n");
            }
        }
        for variable in &used {
            self.declare(variable, live);
        }
        // OpenGL clamps the colours that a vertex shader gives.
        let colors = used.iter().map(|variable| &variable.name);
        let clamps: String = colors
            .filter(|name| ["gl_FrontColor", "gl_FrontSecondaryColor"].contains(&name.as_str()))
            .map(|color| format!("{color} = clamp({color}, 0.0, 1.0); "))
            .collect();
        if !clamps.is_empty() {
            self.define("main", "shaderport_main");
            let before = self.pieces.iter().take_while(|piece| *piece != "main");
            let line = 1 + before.filter(|piece| piece.ends_with('\n')).count();
            self.footer += &format!(
                "#undef main\n#line {line}\nvoid main() {{ shaderport_main(); {clamps}}}\n"
            );
        }
    }

    fn declare(&mut self, variable: &Variable, live: &Shader) {
        let Variable {
            name,
            own_name,
            qualifiers,
            ty,
        } = variable;
        self.define(name, own_name);
        self.renamed.push((own_name.clone(), name.clone()));
        let length = match qualifiers.as_str() {
            "uniform" => live.length_in_use(name).unwrap_or(ARRAY_LENGTH),
            _ => ARRAY_LENGTH,
        };
        if !live.declarations.iter().any(|found| found.name == *name) {
            let ty = ty.replace("[]", &format!("[{length}]"));
            self.header += &format!("{qualifiers} {ty} {name};\n");
        }
        // A redeclaration may leave the length out.
        for at in 0..self.code.len() {
            if self.are_at(at, &[name, "[", "]"]) {
                self.set(at + 1, format!("[{length}"));
            }
        }
    }

    /// One more than the highest index of the array `name`, if each is a literal.
    fn length_in_use(&self, name: &str) -> Option<u32> {
        let mut indexes = self.places(name).into_iter().map(|at| {
            let is_indexed = (self.word(at + 1), self.word(at + 3)) == ("[", "]");
            self.word(at + 2).parse::<u16>().ok().filter(|_| is_indexed)
        });
        indexes.try_fold(1, |length, index| Some(length.max(u32::from(index?) + 1)))
    }
}
