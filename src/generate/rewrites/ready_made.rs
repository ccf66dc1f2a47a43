//! Common rewrites, each spelt out in the five primitives.
//!
//! They take their numbers from `set`, never from the manifest's conventions: the oracle reads
//! those, and a mistake made on both sides would pass.

use itertools::Itertools;
use shaderport_manifest::{self as manifest, Effect, Error, Manifest, Text};
use shaderport_translate::{Action, Language, Rewrite};

pub struct Recipe {
    name: &'static str,
    pub why: &'static str,
    pub effect: Effect,
    /// The keys that `set` takes.
    keys: &'static [&'static str],
    expand: fn(&mut Request) -> Result<Vec<Action>, Error>,
}

const MOTION_KEYS: &[&str] = &["channel", "units", "scale", "bias", "flip-y", "negate"];

const RECIPES: &[Recipe] = &[
    Recipe {
        name: "reversed-depth",
        why: "The host's near plane is at 1.",
        effect: Effect::Preserves,
        keys: &["channel"],
        expand: |request| {
            request.map_reads(request.get("channel").unwrap_or("r"), |_| {
                "1.0 - value".into()
            })
        },
    },
    Recipe {
        name: "uv-motion",
        why: "The host writes plain UV motion for every pixel.",
        effect: Effect::Preserves,
        keys: MOTION_KEYS,
        expand: |request| motion(request, "uv"),
    },
    Recipe {
        name: "pixel-motion",
        why: "The host writes motion in pixels for every pixel.",
        effect: Effect::Preserves,
        keys: MOTION_KEYS,
        expand: |request| motion(request, "pixels"),
    },
    Recipe {
        name: "clamped-loads",
        why: "Loads leave the image at its edge, where neither language fixes the result.",
        effect: Effect::Defines,
        keys: &[],
        expand: |request| Ok(vec![Action::clamp_loads(request.on()?)]),
    },
    Recipe {
        name: "exposure",
        why: "The host's colour is linear HDR, and upstream works on compressed colour.",
        effect: Effect::Preserves,
        keys: &["exposure", "ceiling", "output", "target", "after-filtering"],
        expand: exposure,
    },
    Recipe {
        name: "nan-scrub",
        why: "The host's colour may hold NaN, which history would never forget.",
        effect: Effect::Preserves,
        keys: &["after-filtering"],
        expand: |request| {
            let to = request.in_language([
                "mix(value, vec4(0.0), isnan(value))",
                "select(isnan(value), 0.0, value)",
            ]);
            request.map_reads("", |_| to.into())
        },
    },
    Recipe {
        name: "y-flip",
        why: "Clip-space Y = -1 is the first row in memory for upstream, and the last in WebGPU.",
        effect: Effect::Preserves,
        keys: &[],
        expand: |request| request.map_position("y", "-value"),
    },
    Recipe {
        name: "gl-clip-depth",
        why: "Clip-space depth runs from -1 to 1 in GL, and from 0 to 1 in WebGPU.",
        effect: Effect::Preserves,
        keys: &[],
        expand: |request| {
            request.map_position("z", &format!("0.5 * (value + {}.w)", request.position()))
        },
    },
    Recipe {
        name: "premultiplied-alpha",
        why: "The host blends premultiplied colour, and upstream writes straight alpha.",
        effect: Effect::Preserves,
        keys: &[],
        expand: |request| {
            let to = format!("{}(value.rgb * value.a, value.a)", request.vector(4));
            let premultiply = |name| Action::map_write(name, "", &to, None);
            Ok(request.on()?.into_iter().map(premultiply).collect())
        },
    },
    Recipe {
        name: "dilated-motion",
        why: "An edge moves with the surface in front, so each texel takes its nearest neighbour's motion.",
        effect: Effect::Changes,
        keys: &["depth", "near"],
        expand: dilated_motion,
    },
];

fn recipe(name: &str) -> Option<&'static Recipe> {
    RECIPES.iter().find(|recipe| recipe.name == name)
}

pub fn used_by(declared: &manifest::Rewrite) -> impl Iterator<Item = &'static Recipe> {
    declared
        .steps
        .iter()
        .filter_map(|step| recipe(step.ready_made.as_ref()?))
}

/// The actions of a `use` step. Helpers that they need are added to the prelude of `rewrite`.
pub fn expand(
    (manifest, language): (&Manifest, Language),
    name: &Text,
    step: &manifest::Step,
    rewrite: &mut Rewrite,
) -> Result<Vec<Action>, Error> {
    let Some(recipe) = recipe(name) else {
        let names: Vec<&str> = RECIPES.iter().map(|recipe| recipe.name).collect();
        let error = manifest.error(
            name.span(),
            format!("there is no ready-made rewrite `{name}`"),
        );
        return Err(error
            .help(format!("the choices are {}", names.join(", ")))
            .suggest(name, names));
    };
    if let Some(key) = step
        .set
        .keys()
        .find(|key| !recipe.keys.contains(&key.as_str()))
    {
        let takes = if recipe.keys.is_empty() {
            "nothing".to_owned()
        } else {
            recipe.keys.join(", ")
        };
        let error = manifest.error(key.span(), format!("`{name}` has no parameter `{key}`"));
        return Err(error
            .help(format!("it takes {takes}"))
            .suggest(key, recipe.keys));
    }
    (recipe.expand)(&mut Request {
        manifest,
        language,
        name,
        step,
        rewrite,
    })
}

struct Request<'a> {
    manifest: &'a Manifest,
    /// Upstream's, in which the actions are written.
    language: Language,
    name: &'a Text,
    step: &'a manifest::Step,
    rewrite: &'a mut Rewrite,
}

impl<'a> Request<'a> {
    fn error(&self, message: &str) -> Error {
        self.manifest
            .error(self.name.span(), format!("`{}` {message}", self.name))
    }

    fn on(&self) -> Result<Vec<&'a str>, Error> {
        match self.step.on.is_empty() {
            true => Err(self.error("needs `on`: upstream's name for what it works on")),
            false => Ok(self.step.on.iter().map(Text::as_str).collect()),
        }
    }

    fn get(&self, key: &str) -> Option<&'a str> {
        self.step.set.get(key).map(Text::as_str)
    }

    /// One of `choices`. The first is the default.
    fn choice(&self, key: &str, choices: &[&'static str]) -> Result<&'static str, Error> {
        let Some(given) = self.step.set.get(key) else {
            return Ok(choices[0]);
        };
        let chosen = choices
            .iter()
            .copied()
            .find(|choice| *choice == given.as_str());
        chosen.ok_or_else(|| {
            self.manifest.error(
                given.span(),
                format!("`{key}` must be one of {}", choices.join(", ")),
            )
        })
    }

    fn flag(&self, key: &str) -> Result<bool, Error> {
        Ok(self.choice(key, &["false", "true"])? == "true")
    }

    /// A float that is safe to use as an operand.
    fn operand(&self, key: &str) -> Option<String> {
        let text = self.get(key)?;
        Some(match text.parse::<f64>() {
            Ok(number) if number.is_finite() => format!("{number:?}"),
            _ if text
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '.') =>
            {
                text.to_owned()
            }
            _ => format!("({text})"),
        })
    }

    /// A name for a helper that no other rewrite's helper has.
    fn helper(&self, purpose: &str) -> String {
        let words = self
            .rewrite
            .name
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        [purpose]
            .into_iter()
            .chain(words)
            .collect::<Vec<_>>()
            .join("_")
    }

    /// GLSL's spelling, or HLSL's.
    fn in_language<T>(&self, [glsl, hlsl]: [T; 2]) -> T {
        match self.language {
            Language::Hlsl => hlsl,
            _ => glsl,
        }
    }

    fn vector(&self, width: u8) -> String {
        format!("{}{width}", self.in_language(["vec", "float"]))
    }

    /// In HLSL the position goes by its member's name, if it has one.
    fn position(&self) -> &'a str {
        let named = self.step.on.first().map_or("SV_Position", Text::as_str);
        self.in_language(["gl_Position", named])
    }

    /// The size of a texture's first level, in integers.
    fn size(&mut self, texture: &str) -> String {
        if self.language != Language::Hlsl {
            return format!("textureSize({texture}, 0)");
        }
        let helper = self.helper(&format!("size_of_{texture}"));
        self.declare(&format!(
            "int2 {helper}() {{\n    int2 size;\n    {texture}.GetDimensions(size.x, size.y);\n    return size;\n}}"
        ));
        format!("{helper}()")
    }

    fn declare(&mut self, code: &str) {
        if !self.rewrite.prelude.contains(code) {
            self.rewrite.prelude += &format!("\n{code}\n");
        }
    }

    fn map_reads(&self, channels: &str, to: impl Fn(&str) -> String) -> Result<Vec<Action>, Error> {
        let after_filter = self.flag("after-filtering")?;
        Ok(self
            .on()?
            .into_iter()
            .map(|name| Action::map_read(name, channels, &to(name), after_filter))
            .collect())
    }

    fn map_position(&self, channel: &str, to: &str) -> Result<Vec<Action>, Error> {
        let position = self.position();
        if self.step.on.iter().any(|name| name.as_str() != position) {
            let error = self.error(&format!("works on `{position}` only"));
            return Err(error.help("use `map-write` for another output"));
        }
        Ok(vec![Action::map_write(position, channel, to, None)])
    }
}

/// Encodes the host's motion as upstream stores it, where it is read, so that all later code stays right.
fn motion(request: &mut Request, host: &str) -> Result<Vec<Action>, Error> {
    let units = request.choice("units", &["ndc", "uv", "pixels"])?;
    let magnitude: f64 = if units == "ndc" { 2.0 } else { 1.0 };
    let x = if request.flag("negate")? {
        -magnitude
    } else {
        magnitude
    };
    let vec2 = request.vector(2);
    let factor = match request.flag("flip-y")? {
        true => format!(" * {vec2}({x:?}, {:?})", -x),
        false if x == 1.0 => String::new(),
        false => format!(" * {x:?}"),
    };
    let scale = request
        .operand("scale")
        .map_or(String::new(), |scale| format!(" * {scale}"));
    let bias = request
        .operand("bias")
        .map_or(String::new(), |bias| format!(" + {bias}"));
    let (channels, after_filter) = (
        request.get("channel").unwrap_or("xy"),
        request.flag("after-filtering")?,
    );
    let names = request.on()?;
    let map = |name| {
        let size = match (host == "pixels", units == "pixels") {
            (true, false) => format!(" / {vec2}({})", request.size(name)),
            (false, true) => format!(" * {vec2}({})", request.size(name)),
            _ => String::new(),
        };
        Action::map_read(
            name,
            channels,
            &format!("value{size}{factor}{scale}{bias}"),
            after_filter,
        )
    };
    Ok(names.into_iter().map(map).collect())
}

/// Compresses on read. `output` is expanded again, into `target` if it is also history.
fn exposure(request: &mut Request) -> Result<Vec<Action>, Error> {
    let (compress, expand) = (request.helper("compress"), request.helper("expand"));
    let mut exposure = request.operand("exposure");
    if exposure.as_deref() == Some("frame") {
        request.declare("uniform float frameExposure;");
        exposure = Some("frameExposure".into());
    }
    let scaled = |operator: char| {
        exposure
            .as_ref()
            .map_or(String::new(), |exposure| format!(" {operator} {exposure}"))
    };
    let vec3 = request.vector(3);
    request.declare(&format!(
        "{vec3} {compress}({vec3} radiance) {{\n    {vec3} exposed = radiance{};\n    return exposed / (1.0 + exposed);\n}}",
        scaled('*')
    ));
    let mut actions = request.map_reads("rgb", |_| format!("{compress}(value)"))?;
    match (request.get("output"), request.get("target")) {
        (Some(output), target) => {
            let ceiling = request.operand("ceiling").unwrap_or_else(|| "0.999".into());
            request.declare(&format!(
                "{vec3} {expand}({vec3} color) {{\n    // 1 would expand to infinity.\n    \
                 {vec3} bounded = clamp(color, 0.0, {ceiling});\n    return bounded / (1.0 - bounded){};\n}}",
                scaled('/')
            ));
            actions.push(Action::map_write(
                output,
                "rgb",
                &format!("{expand}(value)"),
                target,
            ));
        }
        (None, Some(_)) => {
            return Err(request.error("needs `output` beside `target`: upstream's output or image"));
        }
        (None, None) => {}
    }
    Ok(actions)
}

/// Moves each read of the motion to the nearest of the 3x3 texels around it.
fn dilated_motion(request: &mut Request) -> Result<Vec<Action>, Error> {
    let depth = request
        .get("depth")
        .ok_or_else(|| request.error("needs `set.depth`: upstream's name for the depth texture"))?;
    let nearer =
        match request.operand("near").as_deref() {
            Some("0.0") => '<',
            Some("1.0") => '>',
            _ => return Err(request.error(
                "needs `set.near`: 0 or 1, the value of the near plane in the host's depth texture",
            )),
        };
    let (texel, uv) = (request.helper("texel"), request.helper("uv"));
    let (vec2, ivec2, size) = (
        request.vector(2),
        request.in_language(["ivec2", "int2"]),
        request.size(depth),
    );
    let zero = request.in_language(["ivec2(0)", "0"]);
    let [nearest_depth, neighbour_depth] = ["nearest", "neighbour"].map(|at| {
        request.in_language([
            format!("texelFetch({depth}, {at}, 0).r"),
            format!("{depth}[{at}].r"),
        ])
    });
    request.declare(&format!(
        "{ivec2} {texel}({ivec2} centre) {{
    {ivec2} last = {size} - 1;
    {ivec2} nearest = clamp(centre, {zero}, last);
    float nearestDepth = {nearest_depth};
    for (int y = -1; y <= 1; y++) {{
        for (int x = -1; x <= 1; x++) {{
            {ivec2} neighbour = clamp(centre + {ivec2}(x, y), {zero}, last);
            float neighbourDepth = {neighbour_depth};
            if (neighbourDepth {nearer} nearestDepth) {{
                nearest = neighbour;
                nearestDepth = neighbourDepth;
            }}
        }}
    }}
    return nearest;
}}

{vec2} {uv}({vec2} position) {{
    {vec2} size = {vec2}({size});
    return ({vec2}({texel}({ivec2}(floor(position * size)))) + 0.5) / size;
}}"
    ));
    // What stands before the position, with `@` for the texture; the helper that moves it; and what follows.
    let reads = request.in_language([
        [
            ("texelFetch(@, ", &texel, ", $level)"),
            ("textureLod(@, ", &uv, ", $level)"),
            ("texture(@, ", &uv, ")"),
        ],
        [
            ("@[", &texel, "]"),
            ("@.SampleLevel($sampler, ", &uv, ", $level)"),
            ("@.Sample($sampler, ", &uv, ")"),
        ],
    ]);
    let moved = |(name, (start, helper, end)): (&str, &(&str, &String, &str))| {
        let start = start.replace('@', name);
        Action::replace(
            &format!("{start}$at{end}"),
            &format!("{start}{helper}($at){end}"),
        )
    };
    Ok(request
        .on()?
        .into_iter()
        .cartesian_product(&reads)
        .map(moved)
        .collect())
}
