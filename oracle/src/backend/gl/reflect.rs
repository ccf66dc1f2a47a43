//! Asks the driver what a linked program needs.

use glow::HasContext;

use super::context::Context;
use crate::glsl::shim::{FRAG_COLOR, Shader};
use crate::plan::interface::{
    Block, BufferSlot, Field, Interface, Number, Origin, TextureSlot, Varying, WordTypes,
};

/// Keeps a huge array from being walked.
const MAX_WALKED_BYTES: usize = 1 << 22;

#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub number: Number,
    pub columns: usize,
    pub rows: usize,
}

fn shape(ty: u32) -> Option<Shape> {
    use glow::*;
    let vectors = [
        (
            Number::Float,
            [FLOAT, FLOAT_VEC2, FLOAT_VEC3, FLOAT_VEC4],
            1,
        ),
        (Number::Sint, [INT, INT_VEC2, INT_VEC3, INT_VEC4], 1),
        (
            Number::Uint,
            [
                UNSIGNED_INT,
                UNSIGNED_INT_VEC2,
                UNSIGNED_INT_VEC3,
                UNSIGNED_INT_VEC4,
            ],
            1,
        ),
        (Number::Uint, [BOOL, BOOL_VEC2, BOOL_VEC3, BOOL_VEC4], 1),
        (
            Number::Float,
            [NONE, FLOAT_MAT2, FLOAT_MAT2x3, FLOAT_MAT2x4],
            2,
        ),
        (
            Number::Float,
            [NONE, FLOAT_MAT3x2, FLOAT_MAT3, FLOAT_MAT3x4],
            3,
        ),
        (
            Number::Float,
            [NONE, FLOAT_MAT4x2, FLOAT_MAT4x3, FLOAT_MAT4],
            4,
        ),
    ];
    vectors.into_iter().find_map(|(number, types, columns)| {
        Some(Shape {
            number,
            columns,
            rows: 1 + types.iter().position(|&known| known == ty)?,
        })
    })
}

/// What a 2D sampler or image holds, and whether it is an image.
fn texture(ty: u32) -> Option<(Number, bool)> {
    Some(match ty {
        glow::SAMPLER_2D => (Number::Float, false),
        glow::INT_SAMPLER_2D => (Number::Sint, false),
        glow::UNSIGNED_INT_SAMPLER_2D => (Number::Uint, false),
        glow::IMAGE_2D => (Number::Float, true),
        glow::INT_IMAGE_2D => (Number::Sint, true),
        glow::UNSIGNED_INT_IMAGE_2D => (Number::Uint, true),
        _ => return None,
    })
}

/// A loose uniform, which is set by a call and not through a buffer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Loose {
    pub location: i32,
    pub shape: Shape,
}

pub(super) struct Reflector<'a> {
    pub context: &'a Context,
    pub program: glow::Program,
}

impl Reflector<'_> {
    /// The name and the given properties of each active resource of a kind.
    fn list<const N: usize>(&self, kind: u32, properties: [u32; N]) -> Vec<(String, [i32; N])> {
        type Count = unsafe extern "system" fn(u32, u32, u32, *mut i32);
        type Name = unsafe extern "system" fn(u32, u32, u32, i32, *mut i32, *mut u8);
        type Properties =
            unsafe extern "system" fn(u32, u32, u32, i32, *const u32, i32, *mut i32, *mut i32);
        let program = self.program.0.get();
        // SAFETY: the signatures are OpenGL's, and each length is that of the array passed with it.
        unsafe {
            let mut count = 0;
            self.context.function::<Count>("glGetProgramInterfaceiv")(
                program,
                kind,
                glow::ACTIVE_RESOURCES,
                &mut count,
            );
            let resource = |index| {
                let (mut name, mut length, mut values) = ([0; 1100], 0, [0; N]);
                self.context.function::<Name>("glGetProgramResourceName")(
                    program,
                    kind,
                    index,
                    name.len() as i32,
                    &mut length,
                    name.as_mut_ptr(),
                );
                self.context
                    .function::<Properties>("glGetProgramResourceiv")(
                    program,
                    kind,
                    index,
                    N as i32,
                    properties.as_ptr(),
                    N as i32,
                    std::ptr::null_mut(),
                    values.as_mut_ptr(),
                );
                (
                    String::from_utf8_lossy(&name[..length as usize]).into_owned(),
                    values,
                )
            };
            (0..count as u32).map(resource).collect()
        }
    }

    /// The inputs of the first stage or the outputs of the last.
    pub fn varyings(&self, kind: u32) -> Result<Vec<Varying>, String> {
        let all = self.list(kind, [glow::TYPE, glow::LOCATION, glow::ARRAY_SIZE]);
        let declared = all.into_iter().filter(|(name, _)| !name.starts_with("gl_"));
        declared
            .map(|(name, [ty, location, length])| {
                let shape = shape(ty as u32).filter(|shape| shape.columns == 1 && length <= 1);
                let shape = shape.ok_or(format!(
                    "`{name}` is a stage input or output that is not a scalar or a vector"
                ))?;
                let name = if name == FRAG_COLOR {
                    "gl_FragColor".into()
                } else {
                    name
                };
                Ok(Varying {
                    names: vec![name],
                    location: location as u32,
                    number: shape.number,
                    components: shape.rows,
                })
            })
            .collect()
    }

    /// Also assigns units and binding points: each slot's is its index in its list.
    pub fn interface(
        &self,
        shaders: &[Shader],
        compute: bool,
    ) -> Result<(Interface, Vec<Option<Loose>>), String> {
        let gl = &self.context.gl;
        let mut interface = Interface::default();
        let mut loose = Vec::new();
        for (index, (name, [size])) in
            (0..).zip(self.list(glow::UNIFORM_BLOCK, [glow::BUFFER_DATA_SIZE]))
        {
            // SAFETY: the context is current and the index is the program's own.
            unsafe { gl.uniform_block_binding(self.program, index, index) };
            let relaid = shaders.iter().any(|shader| shader.relaid.contains(&name));
            let origin = if relaid {
                Origin::PushConstants
            } else {
                Origin::Block
            };
            interface.blocks.push(Block {
                name,
                size: size as usize,
                fields: Vec::new(),
                origin,
            });
            loose.push(None);
        }
        for (index, (name, _)) in
            (0..).zip(self.list(glow::SHADER_STORAGE_BLOCK, [glow::BUFFER_DATA_SIZE]))
        {
            // SAFETY: as above.
            unsafe { gl.shader_storage_block_binding(self.program, index, index) };
            let instance = shaders.iter().find_map(|shader| shader.instance(&name));
            let names = [name].into_iter().chain(instance).collect();
            interface.buffers.push(BufferSlot {
                names,
                writes: false,
                words: self.words(index as i32),
            });
        }
        self.uniforms(&mut interface, &mut loose)?;
        if compute {
            type Get = unsafe extern "system" fn(u32, u32, *mut u32);
            // SAFETY: the signature is OpenGL's, and this property has three values.
            unsafe {
                self.context.function::<Get>("glGetProgramiv")(
                    self.program.0.get(),
                    glow::COMPUTE_WORK_GROUP_SIZE,
                    interface.workgroup.as_mut_ptr(),
                )
            };
        } else {
            interface.attributes = self.varyings(glow::PROGRAM_INPUT)?;
            interface.outputs = self.varyings(glow::PROGRAM_OUTPUT)?;
        }
        Ok((interface, loose))
    }

    /// The types of a storage block's words. Padding counts as an integer.
    fn words(&self, block: i32) -> WordTypes {
        use glow::{
            ARRAY_SIZE, ARRAY_STRIDE, BLOCK_INDEX, IS_ROW_MAJOR, MATRIX_STRIDE, OFFSET, TYPE,
        };
        let (outer_length, outer_stride) =
            (glow::TOP_LEVEL_ARRAY_SIZE, glow::TOP_LEVEL_ARRAY_STRIDE);
        let properties = [
            BLOCK_INDEX,
            TYPE,
            OFFSET,
            ARRAY_SIZE,
            ARRAY_STRIDE,
            MATRIX_STRIDE,
            IS_ROW_MAJOR,
            outer_length,
            outer_stride,
        ];
        let mut members = self.list(glow::BUFFER_VARIABLE, properties);
        members.retain(|(_, values)| values[0] == block);
        members.sort_by_key(|(_, values)| values[2]);
        let outer = |name: &str| name.split('[').next().map(str::to_owned);
        let last = members.last().and_then(|(name, _)| outer(name));
        let (mut words, mut start) = (WordTypes::default(), None);
        for (name, [_, ty, layout @ ..]) in &members {
            let [
                offset,
                mut length,
                stride,
                matrix_stride,
                row_major,
                mut outer_length,
                mut outer_stride,
            ] = layout.map(|value| (value as usize).min(MAX_WALKED_BYTES));
            let Some(Shape {
                number,
                columns,
                rows,
            }) = shape(*ty as u32)
            else {
                continue;
            };
            // Drivers differ on whether a plain array is its own outer array.
            if name.matches('[').count() == 1 && name.ends_with(']') {
                (outer_length, outer_stride, length) = (length, stride, 1);
            }
            let repeats = outer_stride > 0 && outer(name) == last;
            let (list, base, count) = match repeats {
                true => {
                    let start = *start.get_or_insert(offset);
                    words.head.resize(start / 4, Number::Uint);
                    words.repeat.resize(outer_stride / 4, Number::Uint);
                    (&mut words.repeat, offset - start, 1)
                }
                false => (&mut words.head, offset, outer_length.max(1)),
            };
            let steps = if row_major == 1 {
                [4, matrix_stride]
            } else {
                [matrix_stride, 4]
            };
            let elements = (0..count).flat_map(|outer| {
                (0..length.max(1)).map(move |inner| base + outer * outer_stride + inner * stride)
            });
            for element in elements.take_while(|&at| at < MAX_WALKED_BYTES) {
                for part in 0..columns * rows {
                    let word = (element + part / rows * steps[0] + part % rows * steps[1]) / 4;
                    list.resize(list.len().max(word + 1), Number::Uint);
                    list[word] = number;
                }
            }
        }
        words
    }

    fn uniforms(
        &self,
        interface: &mut Interface,
        loose: &mut Vec<Option<Loose>>,
    ) -> Result<(), String> {
        use glow::{
            ARRAY_SIZE, ARRAY_STRIDE, BLOCK_INDEX, IS_ROW_MAJOR, LOCATION, MATRIX_STRIDE, OFFSET,
            TYPE,
        };
        let properties = [
            TYPE,
            LOCATION,
            BLOCK_INDEX,
            ARRAY_SIZE,
            OFFSET,
            ARRAY_STRIDE,
            MATRIX_STRIDE,
            IS_ROW_MAJOR,
        ];
        for (name, [ty, location, block, layout @ ..]) in self.list(glow::UNIFORM, properties) {
            let [length, offset, array_stride, matrix_stride, row_major] =
                layout.map(|value| value.max(0) as usize);
            if let Some((number, is_image)) = texture(ty as u32).filter(|_| !name.contains('[')) {
                let unit = interface
                    .textures
                    .iter()
                    .filter(|slot| slot.is_image == is_image)
                    .count();
                let location = glow::NativeUniformLocation(location as u32);
                // SAFETY: the context is current and the location is the program's own.
                unsafe {
                    self.context.gl.program_uniform_1_i32(
                        self.program,
                        Some(&location),
                        unit as i32,
                    )
                };
                // WGSL has no sampler in a struct, so `material.map` is `material_map` there.
                let names = vec![name.clone(), name.replace('.', "_")];
                interface.textures.push(TextureSlot {
                    is_image,
                    ..TextureSlot::new(names, number)
                });
                continue;
            }
            let unknown = || {
                format!(
                    "`{name}` is a kind of uniform that the OpenGL reference cannot fill: it has plain 2D textures and 32-bit numbers, and the rest needs `--reference vulkan`"
                )
            };
            let shape = shape(ty as u32).ok_or_else(unknown)?;
            let name = name.strip_suffix("[0]").unwrap_or(&name);
            let field = |name: &str, offset: usize, array_stride: usize, steps: [usize; 2]| {
                let columns = (0..length.max(1)).flat_map(|element| {
                    (0..shape.columns).map(move |column| element * array_stride + column * steps[0])
                });
                let offsets = columns.flat_map(|column| {
                    (0..shape.rows).map(move |row| offset + column + row * steps[1])
                });
                Field {
                    names: vec![name.to_owned()],
                    number: shape.number,
                    offsets: offsets.collect(),
                    read: false,
                }
            };
            if let Ok(block) = usize::try_from(block) {
                let block = &mut interface.blocks[block];
                let name = name
                    .strip_prefix(&format!("{}.", block.name))
                    .unwrap_or(name);
                let steps = if row_major == 1 {
                    [4, matrix_stride]
                } else {
                    [matrix_stride, 4]
                };
                block.fields.push(field(name, offset, array_stride, steps));
            } else {
                let fields = vec![field(name, 0, 16 * shape.columns, [16, 4])];
                let size = 16 * shape.columns * length.max(1);
                interface.blocks.push(Block {
                    name: "Uniforms".into(),
                    size,
                    fields,
                    origin: Origin::Loose,
                });
                loose.push(Some(Loose { location, shape }));
            }
        }
        Ok(())
    }
}
