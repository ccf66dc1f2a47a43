//! A fragment shader that was ported as a compute shader, and the reverse. An invocation stands for a pixel.

use naga::{Binding, BuiltIn, ImageClass, TypeInner};
use shaderport_ir::code::op::Kind;
use shaderport_ir::code::{self, Modelled, Wire};
use shaderport_ir::symbolic::{self, Algebra, Form, MemoryId, OwnBindings, Terms, default_input};
use shaderport_manifest::{DEPTH_OUTPUT, Format};
use shaderport_plan::interface::Number;
use shaderport_plan::wgsl::Entry;
use shaderport_plan::wgsl::tokens::Tokens;

use super::outputs::results;
use super::triangle::Varyings;
use super::{ENTRY, Reshaped, TARGET_SIZE, arguments, compile, filler, free_binding, scalar};
use crate::Error;
use crate::job::link::Linked;

const STEPS: u64 = 4_000_000;

/// The images that a compute shader stores to. `Err` says how it does more than a fragment shader can.
fn stored_images(entry: &Entry) -> Modelled<Vec<String>> {
    let (shader, mut terms) = (compile(entry)?, Terms::new(Algebra::Exact, STEPS));
    if shader.is_cooperative {
        return Err("work that its invocations share".into());
    }
    let outcome = symbolic::run(&mut terms, &shader, &OwnBindings(&shader), 9)?;
    let pixel = [0, 1].map(|axis| {
        default_input(
            &mut terms,
            &shader,
            &Wire::built_in(code::BuiltIn::GlobalId, axis, Kind::Uint, 0),
        )
    });
    for access in &outcome.accesses {
        if matches!(terms.form(access.term), Form::StoreTexel(_))
            && terms.args(access.term)[2..4] != pixel
        {
            return Err("a store to another texel than that of the invocation's id".into());
        }
    }
    let images = outcome.memories.keys().map(|memory| match *memory {
        MemoryId::Bound(index) if shader.bindings[index as usize].ty.texture().is_some() => {
            Ok(shader.bindings[index as usize].name.clone())
        }
        _ => Err("a store to a buffer".to_owned()),
    });
    images.collect()
}

impl Reshaped<'_> {
    /// Each image that `entry` stores to becomes a variable, which the fragment then gives.
    pub(super) fn draw_in_place_of(&mut self, entry: &Entry) -> Result<(), Error> {
        let refuse = |this: &Self, what: &str| {
            let cause = format!(
                "upstream's pass `{}` is a fragment shader, and a compute shader with {what} cannot be compared with one",
                this.pass.name
            );
            this.refuse(entry, cause)
        };
        // The stand-in would be drawn with upstream's blend state, and a store has none.
        if self.pass.write.values().any(|write| write.blend.is_some()) {
            return Err(refuse(self, "a store in place of blending"));
        }
        if self.pass.write.contains_key(DEPTH_OUTPUT) {
            return Err(refuse(self, "no depth test"));
        }
        let mut images = stored_images(entry).map_err(|what| refuse(self, &what))?;
        let targets = self.targets();
        if targets.len() > 1 || images.len() != 1 {
            let named = targets
                .iter()
                .map(|(key, _)| Some(self.own_name(key)).filter(|name| images.contains(name)));
            let named = named
                .collect::<Option<Vec<_>>>()
                .filter(|named| named.len() == images.len());
            images = named
                .ok_or_else(|| refuse(self, "other images than `names` gives for the outputs"))?;
        }
        let tokens = Tokens::new(&entry.text);
        let (mut edits, _) = self.demote(entry, &tokens);
        let mut more = format!(
            "struct ShaderportSize {{ {TARGET_SIZE}: vec2f }}\n@group(0) @binding({}) var<uniform> shaderport_target: ShaderportSize;\n",
            free_binding(entry)
        );
        let size = format!("vec2u(shaderport_target.{TARGET_SIZE})");
        for index in 0..tokens.len() {
            let image = images
                .iter()
                .position(|name| name == tokens.text(index + 2) && tokens.text(index + 1) == "(");
            match (tokens.text(index), image) {
                ("textureStore", Some(image)) => {
                    let place = &tokens.arguments(index + 1)[1];
                    edits.extend([
                        (
                            index..place.start,
                            format!("shaderport_store{image}(vec2u("),
                        ),
                        (place.end..place.end + 1, "),".into()),
                    ]);
                }
                ("textureDimensions", Some(_)) => {
                    edits.push((index..tokens[index + 1].partner + 1, size.clone()))
                }
                ("textureLoad" | "textureAtomicAdd", Some(_)) => {
                    return Err(refuse(self, "a read of what it stores"));
                }
                _ => {}
            }
        }
        let (mut members, mut texels, mut stored) = (String::new(), Vec::new(), Vec::new());
        for (location, (name, (key, target))) in (0..).zip(images.iter().zip(targets)) {
            let mut globals = entry.module.global_variables.iter();
            let declared = globals.find(|(_, global)| global.name.as_ref() == Some(name));
            let ty = match declared.map(|(_, global)| &entry.module.types[global.ty].inner) {
                Some(&TypeInner::Image {
                    class: ImageClass::Storage { format, .. },
                    ..
                }) => {
                    // The stand-in draws to the manifest's format, which would hide what the port's own loses.
                    let resource = &self.pass.write[key].resource;
                    let stated = self.manifest.hand_written.textures.get(resource);
                    let target = stated.and_then(|own| own.format).unwrap_or(target);
                    let own = format!("{format:?}").to_lowercase();
                    if Format::from_name(&own) != Some(target) {
                        let cause = format!(
                            "`{name}` is {own} and `{resource}` is {target}; if that is meant, give `format` under `[wgsl.texture.{resource}]`"
                        );
                        return Err(self.refuse(entry, cause));
                    }
                    naga::Scalar::from(format).kind
                }
                _ => naga::ScalarKind::Float,
            };
            let number = shaderport_plan::wgsl::number(ty);
            let ty = format!("vec4<{}>", scalar(number));
            // A fragment writes all of its targets or none, so one that the invocation leaves out must show.
            let unstored = filler(number).join(", ");
            more += &format!(
                "var<private> shaderport_texel{location} = {ty}({unstored});
                var<private> shaderport_has{location}: bool;
                fn shaderport_store{location}(at: vec2u, texel: {ty}) {{ shaderport_texel{location} = texel; shaderport_has{location} = true; }}\n"
            );
            members += &format!("@location({location}) at{location}: {ty},");
            texels.push(format!("shaderport_texel{location}"));
            stored.push(format!("shaderport_has{location}"));
            self.table.locations.insert(key.clone(), location);
        }
        let workgroup = entry.workgroup().map(|(side, _)| side);
        let given = arguments(entry, &|binding, _| {
            Some(match binding {
                Binding::BuiltIn(BuiltIn::GlobalInvocationId) => "id".into(),
                Binding::BuiltIn(BuiltIn::LocalInvocationId) => "id % sides".into(),
                Binding::BuiltIn(BuiltIn::WorkGroupId) => "id / sides".into(),
                Binding::BuiltIn(BuiltIn::LocalInvocationIndex) => {
                    "id.y % sides.y * sides.x + id.x % sides.x".into()
                }
                Binding::BuiltIn(BuiltIn::NumWorkGroups) => {
                    format!("(vec3u({size}, 1) + sides - 1) / sides")
                }
                _ => return None,
            })
        });
        let given = given.ok_or_else(|| refuse(self, "an input of its subgroup"))?;
        // A dispatch has invocations past the target's edges, and a guard against them must be seen to run.
        more += &format!(
            "fn shaderport_invoke(pixel: vec2u) {{ let id = vec3u(pixel, 0); let sides = vec3u({}, {}, 1); {}({given}); }}
            struct ShaderportOut {{ {members} }}
            @fragment fn {ENTRY}(@builtin(position) position: vec4f) -> ShaderportOut {{
                let pixel = vec2u(position.xy);
                shaderport_invoke(pixel);
                let out = ShaderportOut({});
                let is_stored = {};
                let is_last = pixel + 1 == {size};
                if any(is_last) {{ shaderport_invoke(pixel + vec2u(is_last)); }}
                if !is_stored {{ discard; }}
                return out;
            }}\n",
            workgroup[0], workgroup[1], entry.name, texels.join(", "), stored.join(" || ")
        );
        self.edit(entry, &tokens, edits, &more);
        self.note(
            "is a compute shader, whose host is taken to dispatch an invocation for each pixel"
                .into(),
        );
        Ok(())
    }

    /// Each output of `entry` is stored to an image, at the invocation's id.
    pub(super) fn dispatch_in_place_of(
        &mut self,
        entry: &Entry,
        vertex: Option<&Linked>,
    ) -> Result<(), Error> {
        let refuse = |this: &Self, what: &str| {
            let cause = format!(
                "upstream's pass `{}` is a compute shader, and a fragment shader with {what} cannot be compared with one",
                this.pass.name
            );
            this.refuse(entry, cause)
        };
        let (tokens, outputs, targets) = (
            Tokens::new(&entry.text),
            results(entry, &self.table),
            self.targets(),
        );
        let (mut more, mut stores) = (String::new(), String::new());
        let vertex = self.vertex_entry(vertex)?;
        let varyings = vertex.as_ref().map(Varyings::of).transpose();
        let varyings =
            varyings.map_err(|what| refuse(self, &format!("a vertex shader that has {what}")))?;
        for (order, &(key, format)) in (0..).zip(&targets) {
            let output = outputs
                .iter()
                .find(|own| match self.table.locations.get(key) {
                    Some(&location) => own.varying.location == location,
                    None => {
                        targets.len() == 1 || own.varying.names.iter().any(|name| **name == **key)
                    }
                });
            let output = output.ok_or_else(|| {
                refuse(
                    self,
                    &format!("no output that `locations` gives for `{key}`"),
                )
            })?;
            let (image, rest) = (
                format!("shaderport_image{order}"),
                ", 0".repeat(4 - output.varying.components),
            );
            more += &format!(
                "@group(0) @binding({}) var {image}: texture_storage_2d<{format}, write>;\n",
                free_binding(entry) + order
            );
            stores += &format!(
                "textureStore({image}, id.xy, vec4<{}>({}{rest}));",
                scalar(Number::of(format)),
                output.value
            );
            self.table.names.insert(key.clone(), image.as_str().into());
        }
        let (mut edits, _) = self.demote(entry, &tokens);
        for index in 0..tokens.len() {
            match tokens.text(index) {
                "discard" => edits.push((index..index + 1, "shaderport_is_kept = false".into())),
                // The level follows the coordinates and any layer, and comes before an offset.
                "textureSample" => {
                    let given = tokens.arguments(index + 1);
                    let texture = tokens.text(given[0].start);
                    let is_declaration =
                        |&at: &usize| tokens.text(at) == texture && tokens.text(at + 1) == ":";
                    let declared = (0..index)
                        .rev()
                        .chain(index..tokens.len())
                        .find(is_declaration);
                    let has_layer =
                        declared.is_some_and(|at| tokens.text(at + 2).ends_with("array"));
                    let Some(before) = given.get(2 + usize::from(has_layer)) else {
                        continue;
                    };
                    let last = before.end - 1;
                    edits.extend([
                        (index..index + 1, "textureSampleLevel".into()),
                        (last..last + 1, format!("{}, 0", tokens.text(last))),
                    ]);
                }
                name if name == "textureSampleBias"
                    || ["dpdx", "dpdy", "fwidth"]
                        .iter()
                        .any(|own| name.starts_with(own)) =>
                {
                    return Err(refuse(self, &format!("`{name}`")));
                }
                "textureSampleCompare" => {
                    edits.push((index..index + 1, "textureSampleCompareLevel".into()))
                }
                _ => {}
            }
        }
        let given = arguments(
            entry,
            &|binding, ty| match (binding, ty.vector_size_and_scalar()?) {
                (Binding::BuiltIn(BuiltIn::Position { .. }), _) => {
                    let depth = varyings.as_ref().map_or("0".into(), Varyings::depth);
                    Some(format!("vec4f(centre, {depth}, 1)"))
                }
                (&Binding::Location { location, .. }, (size, naga::Scalar::F32)) => {
                    let components = size.map_or(1, |size| size as usize);
                    match &varyings {
                        Some(varyings) => varyings.at(location, components),
                        None => Some(format!("uv.{}", &"xyzw"[..components])),
                    }
                }
                _ => None,
            },
        );
        let given = given.filter(|_| !targets.is_empty()).ok_or_else(|| {
            refuse(
                self,
                "other inputs than its position and UV, or no image to store to",
            )
        })?;
        more += &format!(
            "var<private> shaderport_is_kept = true;
            @compute @workgroup_size(8, 8) fn {ENTRY}(@builtin(global_invocation_id) id: vec3u) {{
                let size = textureDimensions(shaderport_image0);
                if any(id.xy >= size) {{ return; }}
                let centre = vec2f(id.xy) + 0.5;
                let uv = vec4f(centre / vec2f(size), 0, 1);
                let shaderport_out = {}({given});
                if shaderport_is_kept {{ {stores} }}
            }}\n",
            entry.name
        );
        self.edit(entry, &tokens, edits, &more);
        self.note(match vertex {
            Some(vertex) => format!("is a fragment shader, drawn by `{}`", vertex.name),
            None => "is a fragment shader, whose host is taken to cover the target with UV from its top left".into(),
        });
        Ok(())
    }

    /// The port's own, in `apart` or else beside its fragment shader.
    fn vertex_entry(&self, apart: Option<&Linked>) -> Result<Option<Entry>, Error> {
        let (linked, name) = (
            apart.unwrap_or(&self.linked),
            self.table.vertex_entry.as_deref(),
        );
        let (parsed, stage) = (linked.parsed()?, naga::ShaderStage::Vertex);
        let mut points = parsed.module.entry_points.iter();
        let has_one = apart.is_some() || name.is_some() || points.any(|own| own.stage == stage);
        let entry = has_one.then(|| Entry::new(&linked.file, parsed, stage, name));
        (entry.transpose()).map_err(|cause| Error::in_file(&linked.file, cause))
    }
}
