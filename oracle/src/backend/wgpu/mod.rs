//! The port: WGSL on wgpu, held to the target's features and limits.

mod entry;
mod issue;
mod pipeline;
pub(crate) mod reflect;

use std::sync::Arc;

use shaderport_manifest::{Format, Manifest};

use crate::Adapter;
use crate::error::Stop;
pub(crate) use pipeline::WgpuProgram;

const INSTALL: &str = "install a Vulkan driver (Debian and Ubuntu, with no GPU: `apt-get install mesa-vulkan-drivers libvulkan1`)";

/// The adapter that wgpu's own `WGPU_ADAPTER_NAME` and `WGPU_BACKEND` pick, or the fastest.
pub(crate) fn adapter() -> Result<(wgpu::Adapter, Adapter), String> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(descriptor.with_env());
    let adapter = match std::env::var("WGPU_ADAPTER_NAME") {
        Ok(name) => pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()))
            .into_iter()
            .find(|adapter| {
                adapter
                    .get_info()
                    .name
                    .to_lowercase()
                    .contains(&name.to_lowercase())
            })
            .ok_or(format!(
                "no wgpu adapter has `{name}`, from WGPU_ADAPTER_NAME, in its name"
            )),
        Err(_) => {
            let options = wgpu::RequestAdapterOptions {
                power_preference: wgpu::PowerPreference::HighPerformance,
                ..Default::default()
            };
            pollster::block_on(instance.request_adapter(&options))
                .map_err(|_| format!("no wgpu adapter: {INSTALL}"))
        }
    }?;
    let info = adapter.get_info();
    let driver = format!("{} {}", info.driver, info.driver_info);
    Ok((
        adapter,
        Adapter {
            name: info.name,
            backend: info.backend.to_string(),
            driver,
        },
    ))
}

#[derive(Clone)]
pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub adapter: Adapter,
    /// What wgpu adds to the shaders compiled from now on.
    pub checks: wgpu::ShaderRuntimeChecks,
    /// What the manifest's target has. The device may have more, for the oracle's own use.
    target: wgpu::Features,
}

impl Gpu {
    pub fn new(manifest: &Manifest) -> Result<Self, Stop> {
        let required_limits = limits(manifest)?;
        let target = manifest
            .target
            .features
            .iter()
            .map(|name| feature(name))
            .fold(wgpu::Features::empty(), |all, one| all | one);
        let (adapter, described) = adapter().map_err(Stop::Unavailable)?;
        let handy = wgpu::Features::FLOAT32_FILTERABLE | wgpu::Features::TIMESTAMP_QUERY;
        let required_features = target | (handy & adapter.features());
        let descriptor = wgpu::DeviceDescriptor {
            required_features,
            required_limits,
            ..Default::default()
        };
        let lacking = |cause| {
            Stop::Unavailable(format!(
                "{} lacks what the target has: {cause}",
                described.name
            ))
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(lacking)?;
        // Every use runs under `guard`, which reports errors; wgpu's default would panic.
        device.on_uncaptured_error(Arc::new(|_| {}));
        Ok(Self {
            device,
            queue,
            adapter: described,
            checks: wgpu::ShaderRuntimeChecks::checked(),
            target,
        })
    }

    /// Whether a half-float texture can be handed over as 32-bit floats and still be filtered.
    pub fn filters_wide_floats(&self) -> bool {
        self.device
            .features()
            .contains(wgpu::Features::FLOAT32_FILTERABLE)
    }

    /// Runs `work` and turns whatever wgpu reports meanwhile into an `Err`.
    pub fn guard<T>(&self, work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes =
            [Validation, OutOfMemory, Internal].map(|filter| self.device.push_error_scope(filter));
        let result = work();
        let errors: Vec<_> = scopes
            .into_iter()
            .rev()
            .filter_map(|scope| pollster::block_on(scope.pop()))
            .collect();
        match errors.first() {
            Some(error) => Err(tidy(&error.to_string())),
            None => result,
        }
    }
}

/// wgpu's reports are an indented chain of causes under a heading.
fn tidy(report: &str) -> String {
    let lines = report
        .lines()
        .map(str::trim)
        .filter(|line| !["", "Validation Error", "Caused by:"].contains(line));
    lines.collect::<Vec<_>>().join(": ")
}

/// The device features behind a `--feature` name. Those of the language alone have none.
fn feature(name: &str) -> wgpu::Features {
    use wgpu::Features as F;
    match name {
        "f16" => F::SHADER_F16,
        "subgroups" => F::SUBGROUP,
        "texture-atomics" => F::TEXTURE_ATOMIC,
        "storage-formats" => F::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES,
        "barycentrics" => F::SHADER_BARYCENTRICS,
        _ => F::from_name(&name.to_uppercase().replace('-', "_")).unwrap_or_default(),
    }
}

/// Core WebGPU's defaults, with what the manifest raises.
fn limits(manifest: &Manifest) -> Result<wgpu::Limits, Stop> {
    let mut limits = wgpu::Limits::default();
    macro_rules! raise {
        ($($field:ident),*) => {
            let known = [$(stringify!($field).replace('_', "-")),*];
            for (name, &value) in &manifest.target.limits {
                match name.replace('-', "_").as_str() {
                    $(stringify!($field) => limits.$field = value.into(),)*
                    _ => return Err(manifest.error(name.span(), format!("no limit is named `{name}`")).suggest(name, known).into()),
                }
            }
        };
    }
    raise!(
        max_bind_groups,
        max_bindings_per_bind_group,
        max_vertex_attributes,
        max_color_attachments,
        max_sampled_textures_per_shader_stage,
        max_samplers_per_shader_stage,
        max_storage_buffers_per_shader_stage,
        max_storage_buffers_in_fragment_stage,
        max_storage_textures_per_shader_stage,
        max_storage_textures_in_fragment_stage,
        max_uniform_buffers_per_shader_stage,
        max_uniform_buffer_binding_size,
        max_inter_stage_shader_variables,
        max_color_attachment_bytes_per_sample,
        max_compute_workgroup_storage_size,
        max_compute_invocations_per_workgroup,
        max_compute_workgroup_size_x,
        max_compute_workgroup_size_y,
        max_compute_workgroup_size_z
    );
    Ok(limits)
}

fn texture_format(format: Format) -> wgpu::TextureFormat {
    macro_rules! same_name {
        ($($name:ident)*) => {
            match format {
                $(Format::$name => wgpu::TextureFormat::$name,)*
                _ => wgpu::TextureFormat::Rgba32Sint,
            }
        };
    }
    same_name! {
        R8Unorm Rg8Unorm Rgba8Unorm R8Snorm Rg8Snorm Rgba8Snorm R8Uint Rg8Uint Rgba8Uint R8Sint Rg8Sint Rgba8Sint
        R16Float Rg16Float Rgba16Float R16Uint Rg16Uint Rgba16Uint R16Sint Rg16Sint Rgba16Sint
        R32Float Rg32Float Rgba32Float R32Uint Rg32Uint Rgba32Uint R32Sint Rg32Sint
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_has_its_namesake() {
        for &format in Format::ALL {
            assert_eq!(
                format!("{:?}", texture_format(format)).to_lowercase(),
                format.name()
            );
        }
    }
}
