/// A shader, and its specialization constants by their ids.
#[derive(Clone)]
struct Stage {
    wgsl: std::borrow::Cow<'static, str>,
    constants: &'static [(&'static str, f64)],
    checks: wgpu::ShaderRuntimeChecks,
    compile: Compile,
}

type Compile = fn(
    &wgpu::Device,
    wgpu::ShaderModuleDescriptor<'_>,
    wgpu::ShaderRuntimeChecks,
) -> wgpu::ShaderModule;

impl Stage {
    fn new(wgsl: &'static str, constants: &'static [(&'static str, f64)]) -> Self {
        Self {
            wgsl: wgsl.into(),
            constants,
            checks: wgpu::ShaderRuntimeChecks::checked(),
            compile: |device, source, _| device.create_shader_module(source),
        }
    }

    fn module(&self, gpu: &Gpu, name: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderModuleDescriptor {
            label: Some(name),
            source: wgpu::ShaderSource::Wgsl(self.wgsl.clone()),
        };
        (self.compile)(&gpu.device, source, self.checks)
    }

    fn options(&self) -> wgpu::PipelineCompilationOptions<'_> {
        wgpu::PipelineCompilationOptions {
            constants: self.constants,
            ..Default::default()
        }
    }
}

/// wgpu adds a counter to each loop. shaderport proved that the loops of the text with the hash `proved` end.
fn runtime_checks(wgsl: &str, proved: u64) -> wgpu::ShaderRuntimeChecks {
    wgpu::ShaderRuntimeChecks {
        force_loop_bounding: hash_of_lines(wgsl) != proved,
        ..wgpu::ShaderRuntimeChecks::checked()
    }
}

/// It is compiled without the loop counter, unless it was edited after the proof.
fn proved_shader(
    wgsl: &'static str,
    proved: u64,
    constants: &'static [(&'static str, f64)],
) -> Stage {
    Stage {
        checks: runtime_checks(wgsl, proved),
        // SAFETY: the counter is off only for a text whose loops all end, and every other check stays on.
        compile: |device, source, checks| unsafe {
            device.create_shader_module_trusted(source, checks)
        },
        ..Stage::new(wgsl, constants)
    }
}
