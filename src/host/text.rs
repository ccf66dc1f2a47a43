//! The description as `inspect` prints it.

use std::fmt;

use super::{
    Binding, BindingType, BufferedImage, Description, Fetches, Field, Override, Parameter, Pass,
    Rename, Stage, Target, Texture,
};
use crate::text::{HEADING, count, word};

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let needs = match self.features.is_empty() {
            true => "core WebGPU".to_owned(),
            false => format!(
                "needs the features {}",
                Vec::from_iter(self.features.iter().map(|feature| feature.name())).join(", ")
            ),
        };
        writeln!(
            f,
            "{HEADING}{}{HEADING:#}: {}, {needs}",
            self.name,
            count(self.passes.len(), "pass")
        )?;
        if !self.variants.is_empty() {
            writeln!(f, "variants: {}", self.variants.join(", "))?;
        }
        for (index, pass) in self.passes.iter().enumerate() {
            write!(f, "\n{HEADING}pass {}: {}{HEADING:#}", index + 1, pass.name)?;
            pass.fmt(f)?;
        }
        let buffers = self.buffers.iter().map(|buffer| {
            let bytes = buffer.bytes.iter().map(|bytes| format!("{bytes} bytes"));
            vec![buffer.name.clone(), bytes.collect()]
        });
        let steps = Vec::from_iter(self.steps.iter().map(ToString::to_string));
        let steps = steps
            .iter()
            .flat_map(|step| step.lines())
            .map(|line| vec![line.to_owned()]);
        let rewrites =
            (self.rewrites.iter()).map(|own| vec![own.name.clone(), count(own.sites, "site")]);
        let sections: [(_, Vec<_>); 5] = [
            (
                "parameters",
                self.parameters.iter().map(parameter_row).collect(),
            ),
            ("textures", self.textures.iter().map(texture_row).collect()),
            ("buffers", buffers.collect()),
            ("each frame", steps.collect()),
            ("rewrites", rewrites.collect()),
        ];
        for (title, rows) in sections.into_iter().filter(|own| !own.1.is_empty()) {
            writeln!(f, "\n{HEADING}{title}{HEADING:#}")?;
            table(f, rows.into_iter())?;
        }
        Ok(())
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.workgroup_size {
            Some([x, y, z]) => writeln!(f, " (compute, workgroups of {x} x {y} x {z})")?,
            None if self.own_vertex_shader => writeln!(f, " (vertex and fragment)")?,
            None => writeln!(f, " ({})", self.stage)?,
        }
        match (self.fetches, self.stage) {
            (Some(counted), Stage::Fragment) => {
                writeln!(f, "  {}", fetches(counted, " per pixel"))?
            }
            (Some(counted), _) => writeln!(f, "  {}", fetches(counted, " per invocation"))?,
            (None, _) => {}
        }
        let mut rows = Vec::new();
        for input in &self.inputs {
            let place = format!("in {}", input.location);
            rows.push(vec![place, input.name.clone(), input.wgsl_type.clone()]);
        }
        rows.extend(self.bindings.iter().flat_map(binding_rows));
        rows.extend(self.targets.iter().map(target_row));
        if let Some(depth) = &self.depth {
            let test = format!("`{}`; {}", depth.texture, word(depth.compare));
            let format = depth.format.to_string();
            rows.push(vec!["depth".into(), String::new(), format, test]);
        }
        for Override { name, id, value } in &self.overrides {
            let value = value.map_or(String::new(), |value| format!("set to {value}"));
            rows.push(vec![format!("override {id}"), name.clone(), value]);
        }
        for Rename { glsl, wgsl } in &self.renamed {
            rows.push(vec!["renamed".into(), glsl.clone(), format!("to {wgsl}")]);
        }
        table(f, rows.into_iter())?;
        (self.bindings.iter()).try_for_each(|binding| lowering(f, binding))
    }
}

fn fetches(fetches: Fetches, unit: &str) -> String {
    let upstream = fetches
        .upstream
        .map_or("unknown".to_owned(), |upstream| upstream.to_string());
    let open = if fetches.in_open_loop {
        ", counting one turn of a loop whose length is not constant"
    } else {
        ""
    };
    format!(
        "{}{unit} (upstream {upstream}){open}",
        count(fetches.port, "fetch")
    )
}

fn binding_rows(binding: &Binding) -> Vec<Vec<String>> {
    let (kind, is_sampler) = match &binding.layout {
        BindingType::Buffer {
            ty,
            min_binding_size,
        } => (format!("{ty} buffer, {min_binding_size} bytes"), false),
        BindingType::Texture {
            sample_type,
            view_dimension,
            ..
        } => (format!("{view_dimension} texture, {sample_type}"), false),
        BindingType::StorageTexture {
            access,
            format,
            view_dimension,
        } => (format!("{view_dimension} image, {format}, {access}"), false),
        BindingType::Sampler { ty } => (format!("{ty} sampler"), true),
    };
    let (mut notes, mut name) = (Vec::new(), &binding.wgsl_name);
    if !is_sampler {
        name = &binding.name;
        let resource = binding.resource.iter().filter(|resource| *resource != name);
        notes.extend(resource.map(|resource| match binding.frames_ago {
            0 => format!("`{resource}`"),
            1 => format!("last frame's `{resource}`"),
            frames => format!("`{resource}` of {frames} frames ago"),
        }));
        notes.extend(binding.part.level.iter().map(|at| format!("level {at}")));
        notes.extend(binding.part.layer.iter().map(|at| format!("layer {at}")));
    }
    notes.extend(binding.sampler.map(|sampler| {
        let words = [word(sampler.filter), word(sampler.wrap)].into_iter();
        Vec::from_iter(words.chain(sampler.compare.map(word))).join(", ")
    }));
    notes.extend(binding.fetches.map(|own| match (own.port, own.upstream) {
        (0, Some(0)) => "never read".to_owned(),
        _ => fetches(own, ""),
    }));
    let declared = binding.declared_binding.filter(|it| *it != binding.binding);
    notes.extend(declared.map(|declared| format!("renumbered from {declared}")));
    let head = vec![
        format!("group {} binding {}", binding.group, binding.binding),
        name.clone(),
        kind,
        notes.join("; "),
    ];
    let fields = binding.fields.iter().filter(|_| binding.lowered.is_none());
    std::iter::once(head).chain(fields.map(field_row)).collect()
}

/// What the host must do for a lowered image.
fn lowering(f: &mut fmt::Formatter<'_>, binding: &Binding) -> fmt::Result {
    let Some(image) = &binding.lowered else {
        return Ok(());
    };
    writeln!(f, "  lowered: `{}` is {image}", binding.name)?;
    writeln!(f, "    {}", image.host_part())?;
    let array = |image: &BufferedImage| image.name.split('[').next().map(str::to_owned);
    for same in (binding.images).chunk_by(|a, b| (array(a), &a.resource) == (array(b), &b.resource))
    {
        let names = match same {
            [first, .., last] => format!("`{}` to `{}`", first.name, last.name),
            _ => format!("`{}`", same[0].name),
        };
        let texture =
            (same[0].resource.as_ref()).map_or(String::new(), |name| format!(" from `{name}`"));
        let back = if same[0].copied_back {
            ", and back after it"
        } else {
            ""
        };
        writeln!(f, "    copy {names} in{texture} before the pass{back}")?;
    }
    Ok(())
}

fn field_row(field: &Field) -> Vec<String> {
    let read = match (field.read, field.read_by_upstream) {
        (Some(false), Some(true)) => "read only by upstream",
        (Some(false), _) => "never read",
        (Some(true), _) => "read",
        (None, _) => "",
    };
    vec![
        format!("  offset {}", field.offset),
        format!("  {}", field.name),
        format!("  {}", field.wgsl_type),
        read.to_owned(),
    ]
}

fn target_row(target: &Target) -> Vec<String> {
    let mut notes = Vec::from_iter(
        target
            .texture
            .as_ref()
            .map(|texture| format!("`{texture}`")),
    );
    notes.extend(target.blend.as_ref().map(|blend| {
        let [source, destination, source_alpha, destination_alpha] =
            [blend.source, blend.destination, blend.source_alpha, blend.destination_alpha].map(word);
        let operation = word(blend.operation);
        format!("blend {operation}: {source}, {destination} (alpha: {source_alpha}, {destination_alpha})")
    }));
    let slot = &target.slot;
    vec![
        format!("out {}", slot.location),
        slot.name.clone(),
        target
            .format
            .map_or(slot.wgsl_type.clone(), |format| format.to_string()),
        notes.join("; "),
    ]
}

fn parameter_row(parameter: &Parameter) -> Vec<String> {
    let range = parameter.range.iter();
    vec![
        parameter.name.clone(),
        serde_json::json!(parameter.default).to_string(),
        range
            .map(|[low, high]| format!("from {low} to {high}"))
            .collect(),
    ]
}

fn texture_row(texture: &Texture) -> Vec<String> {
    let by = |what: &str, passes: &[String]| {
        (!passes.is_empty()).then(|| format!("{what} {}", passes.join(", ")))
    };
    let mut life =
        vec![by("written by", &texture.written_by).unwrap_or("from the host".to_owned())];
    life.extend(
        by("read by", &texture.read_by)
            .into_iter()
            .chain(by("read next frame by", &texture.read_next_frame_by)),
    );
    if life.len() == 1 {
        life.push("no pass reads it".to_owned());
    }
    let role = texture.role.clone().unwrap_or_default();
    vec![
        texture.name.clone(),
        role,
        match texture.widened_from {
            Some(upstream) => format!("{} (for {upstream})", texture.format),
            None => texture.format.to_string(),
        },
        texture.shape.extent.to_string(),
        life.join("; "),
    ]
}

fn table(f: &mut fmt::Formatter<'_>, rows: impl Iterator<Item = Vec<String>>) -> fmt::Result {
    let rows: Vec<Vec<String>> = rows.collect();
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(width)
        .collect();
    rows.iter().try_for_each(|row| {
        let line: String = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("  {cell}{}", " ".repeat(width - cell.chars().count())))
            .collect();
        writeln!(f, "{}", line.trim_end())
    })
}
