//! wgpu: the port's device, held to the target's features and limits, and the runner.

mod blit;
mod convert;
mod pipeline;
mod program;
pub(crate) mod runner;
mod spirv;
mod support;
mod transfer;
mod work;

use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use itertools::Itertools;
use shaderport_manifest::{Capabilities, Format, Manifest};

use crate::Adapter;
use crate::error::Stop;
pub(crate) use program::{WgpuProgram, constants};
pub(crate) use support::image_needs;

const BLOCK_BYTES: u64 = 8 << 20;
const INSTALL: &str = if cfg!(windows) {
    "install your GPU's driver, for Vulkan or Direct3D 12"
} else if cfg!(target_os = "macos") {
    "Metal finds no device, as in some virtual machines"
} else {
    "install a Vulkan driver (Debian and Ubuntu, with no GPU: `apt-get install mesa-vulkan-drivers libvulkan1`)"
};

/// Known once an adapter has been picked.
static IS_SOFTWARE: OnceLock<bool> = OnceLock::new();

/// Whether ports run on the CPU's cores, as with Mesa's llvmpipe. It picks an adapter if none was picked yet.
pub fn is_adapter_software() -> bool {
    (IS_SOFTWARE.get().is_some() || adapter().is_ok()) && IS_SOFTWARE.get() == Some(&true)
}

/// NVIDIA's driver deadlocks when threads make and destroy devices at the same time. A software driver needs no lock.
pub(crate) fn lock_unless_software(lock: &Mutex<()>) -> Option<MutexGuard<'_, ()>> {
    let is_needed = || IS_SOFTWARE.get() != Some(&true);
    // The thread that held it may have picked the first adapter.
    (is_needed().then(|| lock.lock().unwrap_or_else(PoisonError::into_inner)))
        .filter(|_| is_needed())
}

/// The adapter that wgpu's own `WGPU_ADAPTER_NAME` and `WGPU_BACKEND` pick, or the fastest.
pub(crate) fn adapter() -> Result<(wgpu::Adapter, Adapter), String> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(descriptor.with_env());
    let adapter = match std::env::var("WGPU_ADAPTER_NAME") {
        Ok(name) => {
            let all = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
            let wanted = name.to_lowercase();
            let is_it = |own: &wgpu::Adapter| own.get_info().name.to_lowercase().contains(&wanted);
            let absent =
                format!("no wgpu adapter has `{name}`, from WGPU_ADAPTER_NAME, in its name");
            all.into_iter().find(is_it).ok_or(absent)
        }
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
    IS_SOFTWARE.get_or_init(|| info.device_type == wgpu::DeviceType::Cpu);
    let described = Adapter {
        name: info.name,
        backend: info.backend.to_string(),
        driver: format!("{} {}", info.driver, info.driver_info)
            .trim()
            .to_owned(),
    };
    Ok((adapter, described))
}

#[derive(Clone)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub adapter: Adapter,
    /// What wgpu adds to the shaders compiled from now on.
    pub checks: wgpu::ShaderRuntimeChecks,
    /// The WGSL files that are compiled without the loop counter, since their loops all end.
    pub(crate) finite_loops: Vec<String>,
    /// What a port is held to. The device may have more, for the oracle's own use.
    target: Option<Capabilities>,
    source: wgpu::Adapter,
    /// Why it can give no verdict, or another device of the same run cannot.
    loss: Arc<OnceLock<String>>,
    blits: blit::Blits,
    modules: pipeline::ModuleCache,
}

impl Gpu {
    pub(crate) fn new(manifest: &Manifest) -> Result<Self, Stop> {
        let target = manifest.capabilities()?;
        let (source, adapter) = adapter().map_err(Stop::Unavailable)?;
        let named = target
            .features
            .iter()
            .flat_map(|feature| feature.wgpu_names());
        let formats = Format::ALL
            .iter()
            .filter_map(|format| format.wgpu_feature());
        let handy = wgpu::Features::FLOAT32_FILTERABLE
            | wgpu::Features::TIMESTAMP_QUERY
            | convert::features(formats);
        let features = convert::features(named.copied()) | (handy & source.features());
        let lacking = |cause| {
            Stop::Unavailable(format!(
                "{} lacks what the target has: {cause}",
                adapter.name
            ))
        };
        let gpu = Self::open(
            source,
            adapter.clone(),
            features,
            convert::limits(&target.limits),
            Arc::default(),
        );
        Ok(Self {
            target: Some(target),
            ..gpu.map_err(lacking)?
        })
    }

    /// A device with all that the adapter can do. `Err` says what to install.
    #[cfg(feature = "testing")]
    pub fn native() -> Result<Self, String> {
        let (source, adapter) = adapter()?;
        Self::with_everything(source, adapter, Arc::default())
    }

    /// A second device on the same adapter, with all that it can do.
    pub fn unrestricted(&self) -> Result<Self, String> {
        Self::with_everything(self.source.clone(), self.adapter.clone(), self.loss.clone())
    }

    fn with_everything(
        source: wgpu::Adapter,
        adapter: Adapter,
        loss: Arc<OnceLock<String>>,
    ) -> Result<Self, String> {
        let unwanted =
            wgpu::Features::all_experimental_mask() | wgpu::Features::MAPPABLE_PRIMARY_BUFFERS;
        let (features, limits) = (source.features() - unwanted, source.limits());
        Self::open(source, adapter, features, limits, loss)
    }

    fn open(
        source: wgpu::Adapter,
        adapter: Adapter,
        required_features: wgpu::Features,
        required_limits: wgpu::Limits,
        loss: Arc<OnceLock<String>>,
    ) -> Result<Self, String> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features,
            required_limits,
            // wgpu keeps its blocks for good. A larger texture gets memory of its own, which is freed with it.
            memory_hints: wgpu::MemoryHints::Manual {
                suballocated_device_memory_block_size: BLOCK_BYTES..BLOCK_BYTES,
            },
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(source.request_device(&descriptor))
            .map_err(|cause| cause.to_string())?;
        // Every use runs under `guard`, which reports errors; wgpu's default would panic.
        device.on_uncaptured_error(Arc::new(|_| {}));
        let noted = loss.clone();
        device.set_device_lost_callback(move |reason, message| {
            _ = noted.set(lost(match reason {
                wgpu::DeviceLostReason::Destroyed => "it was destroyed".into(),
                _ => message,
            }));
        });
        Ok(Self {
            device,
            queue,
            adapter,
            checks: wgpu::ShaderRuntimeChecks::checked(),
            finite_loops: Vec::new(),
            target: None,
            source,
            loss,
            blits: Default::default(),
            modules: Default::default(),
        })
    }

    /// Whether a half-float texture can be handed over as 32-bit floats and still be filtered.
    pub fn filters_wide_floats(&self) -> bool {
        self.device
            .features()
            .contains(wgpu::Features::FLOAT32_FILTERABLE)
    }

    /// `Err` once any device of the run is lost. Nothing is sent to one after that, or waited for.
    pub(crate) fn check_alive(&self) -> Result<(), String> {
        self.loss.get().cloned().map_or(Ok(()), Err)
    }

    /// Takes the device for lost, and says so.
    fn lose(&self, cause: impl Display) -> String {
        self.loss.get_or_init(|| lost(cause)).clone()
    }

    fn wait(&self) -> Result<(), String> {
        self.check_alive()?;
        let poll = || self.device.poll(wgpu::PollType::wait_indefinitely());
        // wgpu panics if the device is lost while it waits, once it has called back.
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(poll)) {
            Ok(Ok(_)) => self.check_alive(),
            Ok(Err(cause)) => Err(self.lose(cause)),
            Err(panic) => self
                .check_alive()
                .map(|()| std::panic::resume_unwind(panic)),
        }
    }

    /// Runs `work` and turns whatever wgpu reports meanwhile into an `Err`.
    pub fn guard<T>(&self, work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        self.check_alive()?;
        let scopes =
            [Validation, OutOfMemory, Internal].map(|filter| self.device.push_error_scope(filter));
        let result = work();
        let errors: Vec<_> = scopes
            .into_iter()
            .rev()
            .filter_map(|scope| pollster::block_on(scope.pop()))
            .collect();
        // Direct3D and Metal compile naga's output once more. Their failure on valid WGSL is not the port's.
        if let Some(error @ wgpu::Error::Internal { .. }) = errors.first()
            && self.adapter.backend != wgpu::Backend::Vulkan.to_str()
        {
            let (backend, cause) = (&self.adapter.backend, tidy(&error.to_string()));
            _ = self.loss.set(format!(
                "{backend} fails on valid WGSL, so try WGPU_BACKEND=vulkan or --no-gpu: {cause}"
            ));
        }
        let result = match errors.first() {
            Some(error) => Err(tidy(&error.to_string())),
            None => result,
        };
        // A destroyed device calls back only when it is polled.
        if result.is_err() {
            self.wait()?;
        }
        self.check_alive().and(result)
    }
}

fn lost(cause: impl Display) -> String {
    format!("the device was lost: {cause}")
}

/// wgpu's reports are an indented chain of causes under a heading.
fn tidy(report: &str) -> String {
    let mut lines = report
        .lines()
        .map(str::trim)
        .filter(|line| !["", "Validation Error", "Caused by:"].contains(line));
    lines.join(": ")
}
