//! Reports each limit of the target that a shader exceeds by itself.

use super::Shader;
use super::support::layout::measure;
use super::support::resources;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::tree::*;
use crate::{Options, Stage};
use shaderport_webgpu::{Limit, Limits};
use std::collections::BTreeMap;

/// The most that is needed of each limit, and where.
#[derive(Default)]
struct Needs(BTreeMap<Limit, (u32, Span)>);

impl Needs {
    fn at_least(&mut self, limit: Limit, amount: u32, origin: Origin) {
        let known = self.0.entry(limit).or_insert((amount, origin.span));
        if amount > known.0 {
            *known = (amount, origin.span);
        }
    }

    fn add(&mut self, limit: Limit, amount: u32, origin: Origin) {
        let known = self.0.get(&limit).map_or(0, |known| known.0);
        self.at_least(limit, known.saturating_add(amount), origin);
    }
}

pub(super) fn run(shaders: &mut [Shader], options: &Options) {
    let limits = resources::limits(options);
    for Shader { module, problems } in shaders {
        let Some(main) = module.entry else { continue };
        let mut needs = Needs::default();
        of_resources(module, &limits, &mut needs);
        match module.stage {
            Stage::Compute => of_workgroup(module, module[main].origin, &mut needs),
            _ => of_locations(module, &module[main], &mut needs),
        }
        for (limit, (needed, span)) in needs.0 {
            let most = limits[limit];
            if needed <= most {
                continue;
            }
            let message = format!("this needs a `{limit}` of {needed}, and the target has {most}");
            let problem = match options.refuse_beyond_limits {
                true => Problem::error(span, message),
                false => Problem::warning(span, message),
            };
            let help = format!("if your devices have more, `--limit {limit}={needed}` says so");
            resources::tell_host(options, problems, problem.help(help));
        }
    }
}

fn of_resources(module: &Module, limits: &Limits, needs: &mut Needs) {
    for id in module.global_ids() {
        let (variable, Some(limit)) = (&module[id], resources::limit_of(module, id, limits)) else {
            continue;
        };
        let Variable {
            binding, origin, ..
        } = *variable;
        needs.add(limit, resources::elements(&variable.ty), origin);
        needs.at_least(Limit::BindGroups, binding.group.saturating_add(1), origin);
        needs.at_least(Limit::BindingsPerBindGroup, binding.number + 1, origin);
        if let (Limit::UniformBuffersPerShaderStage, Type::Struct(block)) = (limit, &variable.ty) {
            let bytes = module[*block].block_size.unwrap_or(0);
            needs.at_least(Limit::UniformBufferBindingSize, bytes, origin);
        }
    }
}

fn of_workgroup(module: &Module, main: Origin, needs: &mut Needs) {
    use Limit::*;
    let size = module.default_workgroup_size();
    let axes = [
        ComputeWorkgroupSizeX,
        ComputeWorkgroupSizeY,
        ComputeWorkgroupSizeZ,
    ];
    (axes.into_iter().zip(size)).for_each(|(limit, side)| needs.at_least(limit, side, main));
    let invocations = size.into_iter().fold(1, u32::saturating_mul);
    needs.at_least(ComputeInvocationsPerWorkgroup, invocations, main);

    let shared = module.globals_where(|own| own.class == Class::Shared);
    if !shared.is_empty() {
        let reached = effects::reached_variables(module);
        for id in shared.into_iter().filter(|id| reached.contains(id)) {
            let bytes = measure(module, &module[id].ty, Packing::Std430, false).size;
            needs.add(
                ComputeWorkgroupStorageSize,
                bytes.next_multiple_of(16),
                module[id].origin,
            );
        }
    }
    // A helper declares its variable in its own text.
    for helper in &module.helpers {
        if let Some((_, declared)) = helper.text.split_once("var<workgroup>") {
            let words = declared.split_once(", ").map(|(_, count)| count);
            let words = words.and_then(|count| count.trim_end_matches(">;").parse().ok());
            needs.add(ComputeWorkgroupStorageSize, 4 * words.unwrap_or(4u32), main);
        }
    }
}

fn of_locations(module: &Module, main: &Function, needs: &mut Needs) {
    use Limit::*;
    let (inputs, outputs) = match module.stage {
        Stage::Vertex => (VertexAttributes, InterStageShaderVariables),
        _ => (InterStageShaderVariables, ColorAttachments),
    };
    let fields = |ty: &Type| match ty {
        Type::Struct(id) => &module[*id].fields[..],
        _ => &[],
    };
    let params = || main.params.iter().map(|&param| &module[param]);
    let taken = params().flat_map(|param| fields(&param.ty));
    let sides = (taken.clone().map(|field| (inputs, field)))
        .chain(fields(&main.result).iter().map(|field| (outputs, field)));
    for (limit, field) in sides.filter(|(_, field)| !field.removed) {
        if let Some(Varying {
            builtin: None,
            location: Some(location),
            ..
        }) = field.varying
        {
            needs.at_least(limit, location + 1, field.origin);
        }
    }
    if module.stage == Stage::Fragment {
        // Every built-in input but the position takes the room of a varying.
        let builtins = params()
            .filter_map(|param| param.varying?.builtin)
            .filter(|&builtin| builtin != BuiltinValue::Position);
        let all = taken.filter(|field| !field.removed).count() + builtins.count();
        needs.at_least(inputs, all as u32, main.origin);
    }
}
