//! An OpenGL 4.5 context with no window, through EGL loaded at run time.

use std::ffi::c_void;
use std::sync::OnceLock;

use glow::HasContext;
use khronos_egl as egl;

use crate::GlDriver;

const PLATFORM_SURFACELESS: egl::Enum = 0x31DD;
const PLATFORM_DEVICE: egl::Enum = 0x313F;
const INSTALL: &str = "install an EGL driver with OpenGL 4.5 (Debian and Ubuntu: `apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri`)";

type Egl = egl::DynamicInstance<egl::EGL1_5>;

/// Never unloaded, and no display is terminated: other threads' contexts share both.
fn library() -> Result<&'static Egl, String> {
    static EGL: OnceLock<Result<Egl, String>> = OnceLock::new();
    // SAFETY: the system's libEGL is trusted to be an EGL library.
    let loaded =
        EGL.get_or_init(|| unsafe { Egl::load_required() }.map_err(|cause| cause.to_string()));
    loaded
        .as_ref()
        .map_err(|cause| format!("no OpenGL driver ({cause}): {INSTALL}"))
}

/// Tied to the thread that made it.
pub(crate) struct Context {
    pub gl: glow::Context,
    pub driver: GlDriver,
    egl: &'static Egl,
    display: egl::Display,
    context: egl::Context,
}

impl Context {
    /// Prefers the device named `adapter`: another sampler's filter weights alone make outliers.
    pub fn new(adapter: &str) -> Result<Self, String> {
        let egl = library()?;
        let devices = devices(egl)
            .into_iter()
            .map(|device| (PLATFORM_DEVICE, device));
        let mut fallback = Err(String::new());
        for (platform, device) in [(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY)]
            .into_iter()
            .chain(devices)
        {
            match Self::on(egl, platform, device) {
                Ok(context) if context.is_on(adapter) => return Ok(context),
                found if fallback.is_err() => {
                    fallback =
                        found.map_err(|cause| format!("no OpenGL 4.5 context ({cause}): {INSTALL}"))
                }
                _ => {}
            }
        }
        fallback
    }

    fn on(egl: &'static Egl, platform: egl::Enum, device: *mut c_void) -> Result<Self, egl::Error> {
        let wanted = [
            [egl::CONTEXT_MAJOR_VERSION, 4],
            [egl::CONTEXT_MINOR_VERSION, 5],
            [
                egl::CONTEXT_OPENGL_PROFILE_MASK,
                egl::CONTEXT_OPENGL_CORE_PROFILE_BIT,
            ],
            [egl::NONE; 2],
        ];
        // SAFETY: `device` is null or came from EGL, a null config is EGL_NO_CONFIG_KHR, and the
        // context is current when its functions are loaded and called.
        unsafe {
            let display = egl.get_platform_display(platform, device, &[egl::ATTRIB_NONE])?;
            egl.initialize(display)?;
            egl.bind_api(egl::OPENGL_API)?;
            let no_config = egl::Config::from_ptr(std::ptr::null_mut());
            let context = egl.create_context(display, no_config, None, wanted.as_flattened())?;
            egl.make_current(display, None, None, Some(context))?;
            let gl = glow::Context::from_loader_function(|name| {
                egl.get_proc_address(name)
                    .map_or(std::ptr::null(), |function| function as *const c_void)
            });
            let driver = GlDriver {
                renderer: gl.get_parameter_string(glow::RENDERER),
                version: gl.get_parameter_string(glow::VERSION),
            };
            Ok(Self {
                gl,
                driver,
                egl,
                display,
                context,
            })
        }
    }

    /// Both APIs start with the device's name, then add their own details.
    pub fn is_on(&self, adapter: &str) -> bool {
        let name = adapter.split(['(', '/']).next().unwrap_or_default().trim();
        self.driver.renderer.contains(name)
    }

    /// A thread may hold several contexts, so every entry point of the backend starts here.
    pub fn activate(&self) -> Result<&glow::Context, String> {
        let current = self
            .egl
            .make_current(self.display, None, None, Some(self.context));
        current
            .map(|()| &self.gl)
            .map_err(|cause| format!("the OpenGL context was lost ({cause})"))
    }

    /// A function of OpenGL 4.5 that glow lacks.
    ///
    /// # Safety
    /// `F` must be the function pointer type of `name`.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> F {
        let function = self
            .egl
            .get_proc_address(name)
            .expect("OpenGL 4.5 has every function of its core");
        // SAFETY: the caller vouches for the type.
        unsafe { std::mem::transmute_copy(&function) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // Nothing can be done about a context that will not go.
        let _ = self.egl.make_current(self.display, None, None, None);
        let _ = self.egl.destroy_context(self.display, self.context);
    }
}

fn devices(egl: &Egl) -> Vec<*mut c_void> {
    type Query = unsafe extern "system" fn(i32, *mut *mut c_void, *mut i32) -> u32;
    let Some(query) = egl.get_proc_address("eglQueryDevicesEXT") else {
        return Vec::new();
    };
    let (mut devices, mut count) = (vec![std::ptr::null_mut(); 16], 0);
    // SAFETY: that is the signature in EGL_EXT_device_enumeration, and the length is the vector's.
    unsafe {
        std::mem::transmute::<extern "system" fn(), Query>(query)(
            devices.len() as i32,
            devices.as_mut_ptr(),
            &mut count,
        )
    };
    devices.truncate(count as usize);
    devices
}
