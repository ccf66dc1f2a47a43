//! The checks that need no shader: names resolve, passes are in order, nothing contradicts.

use std::collections::HashSet;

use crate::{Convention, Error, Frame, Manifest, Pass, Rewrite, Step, Text, Uniform};
use crate::{DEPTH_OUTPUT, MAX_FRAMES};

type Checked = Result<(), Error>;

impl Manifest {
    pub(crate) fn check(&self) -> Checked {
        if self.passes.is_empty() {
            return Err(self.error(0..0, "a port needs at least one `[[pass]]`"));
        }
        self.check_distinct("pass", self.passes.iter().map(|pass| &pass.name))?;
        self.check_distinct("input, texture or buffer", self.resource_names())?;
        self.check_resources()?;
        self.check_shapes()?;
        self.passes
            .iter()
            .try_for_each(|pass| self.check_pass(pass))?;
        self.rewrites
            .iter()
            .try_for_each(|rewrite| self.check_rewrite(rewrite))?;
        self.check_distinct("rewrite", self.rewrites.iter().map(|rewrite| &rewrite.name))?;
        let uniforms = self.passes.iter().flat_map(|pass| &pass.uniforms);
        let mut uniforms = uniforms
            .chain(&self.uniforms)
            .chain(&self.hand_written.uniforms);
        uniforms.try_for_each(|(name, uniform)| self.check_uniform(name, uniform))?;
        self.check_verify()
    }

    /// Checks what only running the port needs: every question is answered, and every texture is
    /// written before it is read. [`Manifest::parse`] leaves these out so that a draft regenerates.
    pub fn check_runnable(&self) -> Result<(), Vec<Error>> {
        let open = self.questions.iter().map(|question| {
            self.error(
                question.ask.span(),
                format!("`{}` needs an answer: {}", question.key, question.ask),
            )
            .help("replace `{ ask = .. }` with the value")
        });
        let open: Vec<Error> = open.collect();
        if !open.is_empty() {
            return Err(open);
        }
        self.check_order().map_err(|error| vec![error])
    }

    fn resource_names(&self) -> impl Iterator<Item = &Text> {
        self.inputs
            .keys()
            .chain(self.textures.keys())
            .chain(self.buffers.keys())
    }

    fn require(&self, holds: bool, at: &Text, message: impl Into<String>) -> Checked {
        if holds {
            Ok(())
        } else {
            Err(self.error(at.span(), message))
        }
    }

    fn check_distinct<'a>(&self, kind: &str, mut names: impl Iterator<Item = &'a Text>) -> Checked {
        let mut seen = HashSet::new();
        names.try_for_each(|name| {
            // Pass names become file names, and some file systems ignore case.
            let key = if kind == "pass" {
                name.to_lowercase()
            } else {
                name.to_string()
            };
            self.require(
                seen.insert(key),
                name,
                format!("a second {kind} is named `{name}`"),
            )
        })
    }

    fn check_known<'a>(
        &self,
        kind: &str,
        name: &Text,
        known: impl Iterator<Item = &'a Text>,
    ) -> Checked {
        let known: Vec<&Text> = known.collect();
        if known.contains(&name) {
            return Ok(());
        }
        Err(self
            .error(name.span(), format!("no {kind} is named `{name}`"))
            .suggest(name, known))
    }

    pub(crate) fn check_plain_name(&self, name: &Text) -> Checked {
        let plain = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
        let holds = !name.is_empty() && name.chars().all(plain);
        self.require(
            holds,
            name,
            "a `name` of letters, digits, `-` and `_` is needed",
        )
    }

    pub(crate) fn check_inside(&self, path: &Text, folder: &str) -> Checked {
        let absolute = path.starts_with('/') || path.contains(':');
        let holds = !absolute && path.split('/').all(|part| part != "..");
        self.require(
            holds,
            path,
            format!("`{path}` must be a relative path inside {folder}"),
        )
    }

    fn check_range(&self, name: &Text, range: Option<[f64; 2]>) -> Checked {
        let holds = range.is_none_or(|[low, high]| low <= high && (high - low).is_finite());
        self.require(
            holds,
            name,
            format!("the `range` of `{name}` must be `[low, high]`"),
        )
    }

    fn check_convention(&self, name: &Text, convention: &Convention) -> Checked {
        let numbers = [convention.scale, convention.bias];
        let invertible = numbers.iter().flatten().all(|number| number.is_finite())
            && convention.scale != Some(0.0)
            && convention.exposure.as_deref().is_none_or(|exposure| {
                exposure == "frame"
                    || exposure
                        .parse()
                        .is_ok_and(|n: f64| n > 0.0 && n.is_finite())
            })
            && convention
                .ceiling
                .is_none_or(|ceiling| ceiling > 0.0 && ceiling < 1.0);
        let bounds = "needs a `scale` other than 0, an `exposure` above 0 (or \"frame\") and a `ceiling` between 0 and 1";
        self.require(
            invertible,
            name,
            format!("a convention of `{name}` {bounds}"),
        )?;
        let has_one_curve = convention.curve.is_none()
            || (convention.tone.is_none() && convention.channels.is_none());
        self.require(
            has_one_curve,
            name,
            format!("a `curve` of `{name}` takes no `tone` and no `channels`"),
        )?;
        let swizzle = convention.channels.as_deref().is_none_or(|channels| {
            (1..=4).contains(&channels.len()) && channels.chars().all(|c| "xyzwrgba".contains(c))
        });
        self.require(
            swizzle,
            name,
            format!("the `channels` of `{name}` must be a swizzle such as \"zw\""),
        )
    }

    fn check_resources(&self) -> Checked {
        self.check_inside(&self.upstream.dir, "the project")?;
        for dir in self.upstream.include_dirs.iter() {
            self.check_inside(dir, "the upstream folder")?;
        }
        for (name, input) in &self.inputs {
            self.check_range(name, input.range)?;
            for convention in input.host.iter().chain([&input.upstream]) {
                self.check_convention(name, convention)?;
            }
        }
        for (name, texture) in &self.textures {
            let is_usable = |tolerance: f64| tolerance > 0.0 && tolerance.is_finite();
            self.require(
                texture.tolerance.is_none_or(is_usable),
                name,
                format!("the `tolerance` of `{name}` must be a number above 0"),
            )?;
            for convention in texture.host.iter().chain([&texture.upstream]) {
                self.check_convention(name, convention)?;
            }
            if let Some(from) = &texture.from {
                let upstreams = self
                    .textures
                    .iter()
                    .filter(|(_, other)| other.from.is_none());
                self.check_known(
                    "texture of upstream's",
                    from,
                    upstreams.map(|(name, _)| name),
                )?;
            }
        }
        let mut results = self
            .textures
            .iter()
            .filter(|(_, texture)| texture.role.is_some());
        if let Some((name, _)) = results.nth(1) {
            return Err(self.error(name.span(), "only one texture can be the `result`"));
        }
        self.buffers
            .iter()
            .try_for_each(|(name, buffer)| self.check_range(name, buffer.range))
    }

    fn check_pass(&self, pass: &Pass) -> Checked {
        let name = &pass.name;
        self.check_plain_name(name)?;
        let kinds = [&pass.fragment, &pass.compute, &pass.library];
        let one_stage = kinds.into_iter().flatten().count() == 1;
        self.require(
            one_stage,
            name,
            format!("pass `{name}` needs either `fragment` or `compute`, or else `library`"),
        )?;
        pass.files()
            .try_for_each(|file| self.check_inside(file, "the upstream folder"))?;
        let is_unwired = pass.vertex.is_none() && pass.read.is_empty() && pass.write.is_empty();
        let message = "a `library` has no `vertex`, `read` or `write`";
        self.require(pass.library.is_none() || is_unwired, name, message)?;
        let draws = pass.clip.is_some() || pass.draw.is_some() || pass.vertex_count.is_some();
        let draws = draws
            || pass.instances.is_some()
            || !pass.attributes.is_empty()
            || !pass.vertex_defines.is_empty();
        let message = "`clip`, `draw`, `vertex-count`, `instances`, `vertex-defines` and `attribute` need a `vertex` shader";
        self.require(!draws || pass.vertex.is_some(), name, message)?;
        self.require(
            pass.fragment_defines.is_empty() || pass.fragment.is_some(),
            name,
            "`fragment-defines` needs a `fragment` shader",
        )?;
        match (&pass.compute, &pass.vertex, &pass.dispatch) {
            (Some(_), Some(vertex), _) => {
                self.require(false, vertex, "a compute pass has no vertex shader")?
            }
            (None, _, Some(dispatch)) => {
                self.require(false, dispatch, "only a compute pass is dispatched")?
            }
            _ => {}
        }
        for read in pass.read.values() {
            self.check_known(
                "input, texture or buffer",
                &read.resource,
                self.resource_names(),
            )?;
        }
        for (binding, write) in &pass.write {
            let written = self.textures.keys().chain(self.buffers.keys());
            self.check_known("texture or buffer", &write.resource, written)?;
            let message =
                format!("`{binding}` is under both `read` and `write`; `write` allows both");
            self.require(!pass.read.contains_key(binding), binding, message)?;
            let blends = write.blend.is_some() && pass.compute.is_some();
            self.require(!blends, binding, "a compute pass cannot blend")?;
            let is_depth = binding.as_str() == DEPTH_OUTPUT;
            let message = format!("only `{DEPTH_OUTPUT}` takes a `compare`");
            self.require(is_depth || write.compare.is_none(), binding, message)?;
            let can_test = pass.compute.is_none() && write.blend.is_none();
            self.require(
                !is_depth || can_test,
                binding,
                "only a draw has depth, and it is not blended",
            )?;
            if let Some(onto) = &write.onto {
                let message = "a pass with `each-level` cannot write `onto`";
                self.require(pass.each_level.is_none(), onto, message)?;
                self.check_known(
                    "input or texture",
                    onto,
                    self.inputs.keys().chain(self.textures.keys()),
                )?;
            }
        }
        let mut parts = HashSet::new();
        pass.write.values().try_for_each(|write| {
            let is_new = parts.insert((&write.resource, &write.level, &write.layer));
            let message = format!("a second target of this pass is named `{}`", write.resource);
            self.require(is_new, &write.resource, message)
        })
    }

    fn check_order(&self) -> Checked {
        let writes = |pass: &Pass, name: &Text| pass.write.values().any(|w| w.resource == *name);
        for name in self.textures.keys() {
            let written = self.passes.iter().any(|pass| writes(pass, name));
            self.require(written, name, format!("no pass writes texture `{name}`"))?;
        }
        for (name, buffer) in &self.buffers {
            self.require(
                buffer.bytes.is_some() || buffer.file.is_some(),
                name,
                format!("buffer `{name}` needs `bytes`"),
            )?;
        }
        for (index, pass) in self.passes.iter().enumerate() {
            let name = &pass.name;
            self.require(
                !pass.write.is_empty() || pass.library.is_some(),
                name,
                format!("pass `{name}` has no `write`"),
            )?;
            if let (Some(vertex), None) = (&pass.vertex, pass.clip) {
                let message = "one `gl_Position` lands on opposite rows in GL and wgpu, so a pass with its own vertex shader must declare its clip spaces";
                let help = "add `clip = { upstream = \"gl\", host = \"webgpu\" }`";
                return Err(self.error(vertex.span(), message).help(help));
            }
            let reads = pass
                .read
                .iter()
                .filter(|(_, read)| read.frame != Some(Frame::Previous));
            for (binding, read) in reads {
                let message = format!(
                    "`{binding}` reads `{}` while pass `{name}` writes it",
                    read.resource
                );
                // A pass may read one level or layer and write another.
                let overlaps = |write: &crate::Write| {
                    let is_apart = |ours: &Option<Text>, theirs| ours.is_some() && ours != theirs;
                    write.resource == read.resource
                        && !is_apart(&read.level, &write.level)
                        && !is_apart(&read.layer, &write.layer)
                };
                if pass.write.values().any(overlaps) {
                    return Err(self
                        .error(binding.span(), message)
                        .help("history is read with `frame = \"previous\"`"));
                }
                self.check_written_before(index, binding, &read.resource)?;
            }
            for (binding, write) in &pass.write {
                write
                    .onto
                    .iter()
                    .try_for_each(|onto| self.check_written_before(index, binding, onto))?;
            }
        }
        Ok(())
    }

    fn check_written_before(&self, pass: usize, binding: &Text, texture: &Text) -> Checked {
        let mut earlier = self.passes[..pass]
            .iter()
            .flat_map(|pass| pass.write.values());
        let is_kept = self
            .textures
            .get(texture)
            .is_none_or(|texture| texture.keep);
        if is_kept || earlier.any(|write| write.resource == *texture) {
            return Ok(());
        }
        Err(self
            .error(
                binding.span(),
                format!("`{binding}` reads `{texture}` before any pass writes it"),
            )
            .help("reorder the passes, or read history with `frame = \"previous\"`"))
    }

    fn check_rewrite(&self, rewrite: &Rewrite) -> Checked {
        let name = &rewrite.name;
        rewrite
            .steps
            .iter()
            .try_for_each(|step| self.check_step(step))?;
        self.check_plain_name(name)?;
        self.require(
            !rewrite.steps.is_empty(),
            name,
            format!("rewrite `{name}` has no steps"),
        )?;
        let explained =
            rewrite.why.is_some() || rewrite.steps.iter().any(|s| s.ready_made.is_some());
        self.require(explained, name, format!("rewrite `{name}` needs a `why`"))?;
        let passes = || self.passes.iter().map(|pass| &pass.name);
        rewrite
            .passes
            .iter()
            .try_for_each(|pass| self.check_known("pass", pass, passes()))
    }

    fn check_step(&self, step: &Step) -> Checked {
        let actions = [
            step.map_read.is_some(),
            step.map_write.is_some(),
            step.clamp_loads.is_some(),
            step.assume.is_some(),
            step.replace.is_some(),
            step.ready_made.is_some(),
        ];
        let problem = if actions.iter().filter(|given| **given).count() != 1 {
            "a step is exactly one of `map-read`, `map-write`, `clamp-loads`, `assume`, `replace` and `use`"
        } else if step.assume.is_some() != step.is.is_some() {
            "`assume` and `is` go together"
        } else if step.replace.is_some() != step.with.is_some() {
            "`replace` and `with` go together"
        } else if step.ready_made.is_none() && !(step.on.is_empty() && step.set.is_empty()) {
            "`on` and `set` go with `use`"
        } else {
            return Ok(());
        };
        Err(self.error(step.sites.span(), problem))
    }

    fn check_uniform(&self, name: &Text, uniform: &Uniform) -> Checked {
        let one = uniform.value.is_none() || uniform.range.is_none();
        self.require(
            one,
            name,
            format!("uniform `{name}` takes a `value` or a `range`, not both"),
        )?;
        self.check_range(name, uniform.range)
    }

    fn check_verify(&self) -> Checked {
        let frames = self
            .limits
            .iter()
            .map(|limit| &limit.frames)
            .chain([&self.verify.frames]);
        if let Some(frames) = frames
            .flatten()
            .find(|n| !(1..=MAX_FRAMES).contains(n.get_ref()))
        {
            let message = format!("the frame count must be from 1 to the limit of {MAX_FRAMES}");
            return Err(self.error(frames.span(), message));
        }
        let ratios = self.limits.iter().flat_map(|limit| &limit.ratio);
        let mut ratios = ratios.chain(self.verify.ratios.iter().flatten());
        if let Some(ratio) = ratios.find(|ratio| !(1.0..=4.0).contains(ratio.get_ref())) {
            return Err(self.error(ratio.span(), "a ratio must be from 1 to 4"));
        }
        let mut least = self.verify.min_coverage.iter();
        if let Some(least) = least.find(|least| !(0.0..=100.0).contains(least.get_ref())) {
            return Err(self.error(least.span(), "`min-coverage` must be from 0 to 100"));
        }
        let none = self.verify.ratios.as_ref().is_some_and(Vec::is_empty)
            || self.verify.scenes.as_ref().is_some_and(Vec::is_empty);
        if none {
            return Err(self.error(
                0..0,
                "`[verify]` with no scenes or no ratios would check nothing",
            ));
        }
        for limit in &self.limits {
            let bounded = limit.min.or(limit.max).is_some();
            self.require(bounded, &limit.metric, "a limit needs `min` or `max`")?;
        }
        for (name, [left, top, width, height]) in &self.regions {
            let inside = |start: f64, extent: f64| {
                start >= 0.0 && extent > 0.0 && start + extent <= 1.0 + 1e-9
            };
            let message =
                "a region is `[left, top, width, height]`, as fractions inside the picture";
            self.require(
                inside(*left, *width) && inside(*top, *height),
                name,
                message,
            )?;
        }
        for (name, pass) in &self.hand_written.passes {
            self.check_known("pass", name, self.passes.iter().map(|pass| &pass.name))?;
            for file in pass.file.iter().chain(&pass.vertex_file) {
                self.check_inside(file, "the folder given to `--wgsl`")?;
            }
        }
        for (name, texture) in &self.hand_written.textures {
            self.check_known("texture", name, self.textures.keys())?;
            (texture.host.iter().chain(&texture.upstream))
                .try_for_each(|side| self.check_convention(name, side))?;
            if let Some(letters) = &texture.ignore {
                let channels = texture
                    .format
                    .unwrap_or(self.textures[name].format())
                    .channels();
                let is_swizzle =
                    !letters.is_empty() && letters.chars().all(|c| "xyzwrgba".contains(c));
                let message =
                    "`ignore` is a swizzle such as \"a\", and must leave a channel to compare";
                self.require(
                    is_swizzle && texture.ignored()[..channels].contains(&false),
                    letters,
                    message,
                )?;
            }
        }
        for (name, input) in &self.hand_written.inputs {
            self.check_known("input", name, self.inputs.keys())?;
            (input.host.iter().chain(&input.upstream))
                .try_for_each(|side| self.check_convention(name, side))?;
            let has_depth =
                (self.inputs.values()).any(|input| input.role == Some(crate::Role::Depth));
            self.require(
                has_depth || !input.dilated,
                name,
                "`dilated` needs an input whose role is `depth`",
            )?;
            self.require(
                input.dilated || input.neighbours.is_none(),
                name,
                "`neighbours` needs `dilated = true`",
            )?;
        }
        Ok(())
    }
}
