//! The description as `inspect` prints it.

use std::fmt;

use itertools::Itertools;

use super::{
    Binding, BindingType, BufferedImage, Description, Fetches, Field, Override, Parameter, Pass,
    Rename, Stage, Target, Texture,
};
use crate::text::{HEADING, count, word};

type Row = Vec<String>;

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let needs = match self.features.iter().join(", ") {
            none if none.is_empty() => "core WebGPU".to_owned(),
            features => format!("needs the features {features}"),
        };
        let (name, passes) = (&self.name, count(self.passes.len(), "pass"));
        writeln!(f, "{HEADING}{name}{HEADING:#}: {passes}, {needs}")?;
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
        let steps = self.steps.iter().join("\n");
        let rewrites =
            (self.rewrites.iter()).map(|own| vec![own.name.clone(), count(own.sites, "site")]);
        section(f, "parameters", self.parameters.iter().map(parameter_row))?;
        section(f, "textures", self.textures.iter().map(texture_row))?;
        section(f, "buffers", buffers)?;
        section(f, "each frame", steps.lines().map(|line| vec![line.into()]))?;
        section(f, "rewrites", rewrites)
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.workgroup_size {
            Some([x, y, z]) => writeln!(f, " (compute, workgroups of {x} x {y} x {z})")?,
            None if self.own_vertex_shader => writeln!(f, " (vertex and fragment)")?,
            None => writeln!(f, " ({})", self.stage)?,
        }
        let unit = match self.stage {
            Stage::Fragment => " per pixel",
            _ => " per invocation",
        };
        if let Some(counted) = self.fetches {
            writeln!(f, "  {}", fetches(counted, unit))?;
        }
        let mut rows = Vec::new();
        for input in &self.inputs {
            let place = format!("in {}", input.location);
            rows.push(vec![place, input.name.clone(), input.wgsl_type.clone()]);
        }
        rows.extend(self.bindings.iter().flat_map(binding_rows));
        if let Some(own) = &self.immediates {
            let size = format!("{} bytes", self.immediate_size());
            rows.push(vec![
                "immediates".into(),
                own.name.clone(),
                size,
                String::new(),
            ]);
            rows.extend(own.fields.iter().map(field_row));
        }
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
        table(f, &rows)?;
        (self.bindings.iter()).try_for_each(|binding| lowering(f, binding))
    }
}

fn fetches(fetches: Fetches, unit: &str) -> String {
    let upstream = (fetches.upstream).map_or("unknown".to_owned(), |own| own.to_string());
    let mut text = count(fetches.port, "fetch") + &format!("{unit} (upstream {upstream})");
    if fetches.in_open_loop {
        text += ", counting one turn of a loop whose length is not constant";
    }
    text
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
        words.chain(sampler.compare.map(word)).join(", ")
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
    let mut notes = Vec::from_iter(target.texture.iter().map(|name| format!("`{name}`")));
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
    let written = by("written by", &texture.written_by);
    let mut life = vec![written.unwrap_or("from the host".to_owned())];
    life.extend(by("read by", &texture.read_by));
    life.extend(by("read next frame by", &texture.read_next_frame_by));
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

/// A table under a title, if it has rows.
fn section(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    rows: impl Iterator<Item = Row>,
) -> fmt::Result {
    let rows = Vec::from_iter(rows);
    if !rows.is_empty() {
        writeln!(f, "\n{HEADING}{title}{HEADING:#}")?;
    }
    table(f, &rows)
}

fn table(f: &mut fmt::Formatter<'_>, rows: &[Row]) -> fmt::Result {
    let cells = rows.iter().flat_map(|row| row.iter().enumerate());
    let lengths = cells.map(|(column, cell)| (column, cell.chars().count()));
    let widths = lengths.into_grouping_map().max();
    for row in rows {
        let padded = |(at, cell): (usize, &String)| {
            format!("  {cell}{}", " ".repeat(widths[&at] - cell.chars().count()))
        };
        writeln!(
            f,
            "{}",
            row.iter().enumerate().map(padded).join("").trim_end()
        )?;
    }
    Ok(())
}
