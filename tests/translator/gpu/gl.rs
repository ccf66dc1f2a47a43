//! The reference side: desktop GL 4.5 on surfaceless EGL, set to wgpu's rasterisation conventions.

use super::{Format, Job, Outputs, Resource, SAMPLES, Shape, TARGET_SIZE, Texture};
use bytemuck::{cast_slice, cast_slice_mut};
use glow::{HasContext, PixelPackData, PixelUnpackData};
use khronos_egl as egl;
use shaderport_translate::Stage;

const PLATFORM_SURFACELESS: egl::Enum = 0x31DD;
const SIZE: i32 = TARGET_SIZE as i32;

pub struct Driver {
    egl: egl::DynamicInstance<egl::EGL1_5>,
}

impl Default for Driver {
    fn default() -> Self {
        // SAFETY: the system's libEGL is what this type expects.
        let egl = unsafe { egl::DynamicInstance::<egl::EGL1_5>::load_required() };
        Self {
            egl: egl.expect("no libEGL: run scripts/setup"),
        }
    }
}

impl Driver {
    /// Each job has a context of its own, which frees its objects.
    pub fn run(&self, job: &Job) -> Result<Outputs, String> {
        let egl = &self.egl;
        #[rustfmt::skip]
        let version = [
            egl::CONTEXT_MAJOR_VERSION, 4, egl::CONTEXT_MINOR_VERSION, 5,
            egl::CONTEXT_OPENGL_PROFILE_MASK, egl::CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT, egl::NONE,
        ];
        // SAFETY: every GL call is made while the context is current, on slices of the sizes given.
        unsafe {
            let display = egl
                .get_platform_display(
                    PLATFORM_SURFACELESS,
                    egl::DEFAULT_DISPLAY,
                    &[egl::ATTRIB_NONE],
                )
                .unwrap();
            egl.initialize(display)
                .expect("no GL driver: run scripts/setup");
            egl.bind_api(egl::OPENGL_API).unwrap();
            let no_config = egl::Config::from_ptr(std::ptr::null_mut());
            let context = egl
                .create_context(display, no_config, None, &version)
                .unwrap();
            egl.make_current(display, None, None, Some(context))
                .unwrap();
            let address = |name: &str| {
                egl.get_proc_address(name)
                    .map_or(std::ptr::null(), |f| f as *const std::ffi::c_void)
            };
            let gl = glow::Context::from_loader_function(address);
            let clip_control: extern "system" fn(u32, u32) =
                std::mem::transmute(address("glClipControl"));
            let provoking_vertex: extern "system" fn(u32) =
                std::mem::transmute(address("glProvokingVertex"));
            clip_control(glow::UPPER_LEFT, glow::ZERO_TO_ONE);
            provoking_vertex(glow::FIRST_VERTEX_CONVENTION);
            gl.enable(glow::TEXTURE_CUBE_MAP_SEAMLESS);
            let outputs = run(&gl, job);
            assert!(outputs.is_err() || gl.get_error() == glow::NO_ERROR);
            drop(gl);
            egl.make_current(display, None, None, None).unwrap();
            egl.destroy_context(display, context).unwrap();
            outputs
        }
    }
}

fn run(gl: &glow::Context, job: &Job) -> Result<Outputs, String> {
    unsafe {
        for (binding, resource) in &job.resources {
            gl.active_texture(glow::TEXTURE0 + binding);
            match resource {
                Resource::Uniform(words) => gl.bind_buffer_base(
                    glow::UNIFORM_BUFFER,
                    *binding,
                    Some(buffer(gl, cast_slice(words))),
                ),
                Resource::Storage(words) => gl.bind_buffer_base(
                    glow::SHADER_STORAGE_BUFFER,
                    *binding,
                    Some(buffer(gl, cast_slice(words))),
                ),
                Resource::Sampled(texture) => _ = upload(gl, texture),
                Resource::Image(texture) => {
                    let name = Some(upload(gl, texture));
                    gl.bind_image_texture(
                        *binding,
                        name,
                        0,
                        true,
                        0,
                        glow::READ_WRITE,
                        texture.format.gl().0,
                    );
                }
                Resource::Multisampled(fill) => {
                    let target = glow::TEXTURE_2D_MULTISAMPLE;
                    let name = gl.create_texture()?;
                    gl.bind_texture(target, Some(name));
                    gl.tex_storage_2d_multisample(
                        target,
                        SAMPLES as i32,
                        glow::RGBA8,
                        SIZE,
                        SIZE,
                        true,
                    );
                    draw(gl, fill, name)?;
                }
            }
        }
        let mut drawn = None;
        if job.is_draw() {
            let name = gl.create_named_texture(glow::TEXTURE_2D)?;
            gl.texture_storage_2d(name, 1, glow::RGBA32F, SIZE, SIZE);
            draw(gl, job, name)?;
            let mut words = vec![0u32; (SIZE * SIZE * 4) as usize];
            gl.read_pixels(
                0,
                0,
                SIZE,
                SIZE,
                glow::RGBA,
                glow::FLOAT,
                PixelPackData::Slice(Some(cast_slice_mut(&mut words))),
            );
            drawn = Some(words);
        } else {
            use_program(gl, job)?;
            gl.dispatch_compute(1, 1, 1);
        }
        gl.memory_barrier(glow::ALL_BARRIER_BITS);
        let written = job
            .resources
            .iter()
            .filter_map(|(binding, resource)| read_back(gl, *binding, resource));
        Ok(written.chain(drawn).collect())
    }
}

fn read_back(gl: &glow::Context, binding: u32, resource: &Resource) -> Option<Vec<u32>> {
    unsafe {
        match resource {
            Resource::Storage(words) => {
                let name =
                    gl.get_parameter_indexed_i32(glow::SHADER_STORAGE_BUFFER_BINDING, binding);
                gl.bind_buffer(
                    glow::COPY_READ_BUFFER,
                    Some(glow::NativeBuffer((name as u32).try_into().unwrap())),
                );
                let mut words = words.clone();
                gl.get_buffer_sub_data(glow::COPY_READ_BUFFER, 0, cast_slice_mut(&mut words));
                Some(words)
            }
            Resource::Image(texture) => {
                let (_, format, kind) = texture.format.gl();
                let mut words = texture.words(0);
                gl.active_texture(glow::TEXTURE0 + binding);
                gl.get_tex_image(
                    target(texture.shape),
                    0,
                    format,
                    kind,
                    PixelPackData::Slice(Some(cast_slice_mut(&mut words))),
                );
                Some(words)
            }
            _ => None,
        }
    }
}

fn use_program(gl: &glow::Context, job: &Job) -> Result<(), String> {
    unsafe {
        let program = gl.create_program()?;
        for (stage, glsl) in &job.stages {
            let shader = gl.create_shader(match stage {
                Stage::Vertex => glow::VERTEX_SHADER,
                Stage::Fragment => glow::FRAGMENT_SHADER,
                _ => glow::COMPUTE_SHADER,
            })?;
            gl.shader_source(shader, glsl);
            gl.compile_shader(shader);
            if !gl.get_shader_compile_status(shader) {
                return Err(gl.get_shader_info_log(shader));
            }
            gl.attach_shader(program, shader);
        }
        gl.link_program(program);
        if !gl.get_program_link_status(program) {
            return Err(gl.get_program_info_log(program));
        }
        gl.use_program(Some(program));
        Ok(())
    }
}

fn draw(gl: &glow::Context, job: &Job, target: glow::Texture) -> Result<(), String> {
    use_program(gl, job)?;
    unsafe {
        gl.bind_framebuffer(glow::FRAMEBUFFER, Some(gl.create_framebuffer()?));
        gl.framebuffer_texture(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, Some(target), 0);
        gl.viewport(0, 0, SIZE, SIZE);
        gl.clear(glow::COLOR_BUFFER_BIT);
        gl.bind_vertex_array(Some(gl.create_vertex_array()?));
        for (location, values) in (0..).zip(&job.attributes) {
            buffer(gl, cast_slice(values));
            gl.vertex_attrib_pointer_f32(location, 4, glow::FLOAT, false, 0, 0);
            gl.enable_vertex_attrib_array(location);
        }
        gl.draw_arrays_instanced(glow::TRIANGLES, 0, 3, 2);
    }
    Ok(())
}

/// A new buffer, left bound to `ARRAY_BUFFER`.
fn buffer(gl: &glow::Context, bytes: &[u8]) -> glow::Buffer {
    unsafe {
        let name = gl.create_buffer().unwrap();
        gl.bind_buffer(glow::ARRAY_BUFFER, Some(name));
        gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytes, glow::DYNAMIC_READ);
        name
    }
}

fn target(shape: Shape) -> u32 {
    match shape {
        Shape::Flat => glow::TEXTURE_2D,
        Shape::Array => glow::TEXTURE_2D_ARRAY,
        Shape::Volume => glow::TEXTURE_3D,
        Shape::Cube => glow::TEXTURE_CUBE_MAP,
        Shape::CubeArray => glow::TEXTURE_CUBE_MAP_ARRAY,
    }
}

fn upload(gl: &glow::Context, texture: &Texture) -> glow::Texture {
    let target = target(texture.shape);
    let (internal, format, kind) = texture.format.gl();
    let size = |level| texture.size(level).map(|extent| extent as i32);
    unsafe {
        let name = gl.create_texture().unwrap();
        gl.bind_texture(target, Some(name));
        let [width, height, depth] = size(0);
        match texture.shape {
            Shape::Flat | Shape::Cube => {
                gl.tex_storage_2d(target, texture.levels as i32, internal, width, height)
            }
            _ => gl.tex_storage_3d(
                target,
                texture.levels as i32,
                internal,
                width,
                height,
                depth,
            ),
        }
        for level in 0..texture.levels {
            let [width, height, depth] = size(level);
            let words = texture.words(level);
            let pixels = PixelUnpackData::Slice(Some(cast_slice(&words)));
            match texture.shape {
                Shape::Flat => gl.texture_sub_image_2d(
                    name,
                    level as i32,
                    0,
                    0,
                    width,
                    height,
                    format,
                    kind,
                    pixels,
                ),
                _ => gl.texture_sub_image_3d(
                    name,
                    level as i32,
                    0,
                    0,
                    0,
                    width,
                    height,
                    depth,
                    format,
                    kind,
                    pixels,
                ),
            }
        }
        let set = |parameter, value: u32| gl.tex_parameter_i32(target, parameter, value as i32);
        let filtered = texture.format.is_filtered();
        set(
            glow::TEXTURE_MAG_FILTER,
            if filtered {
                glow::LINEAR
            } else {
                glow::NEAREST
            },
        );
        set(
            glow::TEXTURE_MIN_FILTER,
            if filtered {
                glow::LINEAR_MIPMAP_LINEAR
            } else {
                glow::NEAREST_MIPMAP_NEAREST
            },
        );
        for axis in [
            glow::TEXTURE_WRAP_S,
            glow::TEXTURE_WRAP_T,
            glow::TEXTURE_WRAP_R,
        ] {
            set(axis, glow::CLAMP_TO_EDGE);
        }
        if texture.format == Format::Depth16 {
            set(glow::TEXTURE_COMPARE_MODE, glow::COMPARE_REF_TO_TEXTURE);
            set(glow::TEXTURE_COMPARE_FUNC, glow::LESS);
        }
        name
    }
}
