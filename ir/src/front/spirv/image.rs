//! SPIR-V's instructions on textures and images.

use rspirv::dr::{self, Operand};
use rspirv::spirv::{ImageOperands, Op as Code};

use super::{Lowering, unmodelled};
use crate::code::op::{Kind, Op};
use crate::code::types::Type;
use crate::code::{Action, Level, Modelled, Register};
use crate::front::item::Value;

/// The operands that follow an instruction's mask.
#[derive(Default)]
struct Extras {
    bias: Option<Register>,
    level: Option<Register>,
    gradients: Option<[Vec<Register>; 2]>,
    offset: Vec<Register>,
    /// One offset for each texel of a gather.
    offsets: Vec<Register>,
    sample: Option<Register>,
}

impl Lowering<'_> {
    pub(super) fn image(&mut self, instruction: &dr::Instruction) -> Modelled<Value> {
        use Code::*;
        let image = self.value(instruction, 0)?;
        let code = instruction.class.opcode;
        let query = match code {
            // A sampled image is the image's register and then the sampler's.
            SampledImage => {
                return Ok(Value::compose(
                    image.ty.clone(),
                    &[image, self.value(instruction, 1)?],
                ));
            }
            Image => return Ok(Value::compose(image.ty.clone(), &[image.lane(0)])),
            ImageQuerySize => Action::Size(None),
            ImageQuerySizeLod => Action::Size(Some(self.value(instruction, 1)?.first())),
            ImageQueryLevels => Action::Levels,
            ImageQuerySamples => Action::Samples,
            _ => return self.access(instruction, &image),
        };
        let ty = self.result_type(instruction)?;
        self.builder.image(&image, Default::default(), query, ty)
    }

    fn access(&mut self, instruction: &dr::Instruction, image: &Value) -> Modelled<Value> {
        let (code, name) = (instruction.class.opcode, instruction.class.opname);
        let mut coordinates = self.value(instruction, 1)?;
        let extras = self.extras(instruction)?;
        if code == Code::ImageWrite {
            let texel = self.value(instruction, 2)?;
            let (place, nothing) = (
                [coordinates.registers, Vec::new()],
                Type::vector(texel.kind(), 0),
            );
            return self
                .builder
                .image(image, place, Action::Store(texel.registers), nothing);
        }
        let ty = self.result_type(instruction)?;
        if matches!(code, Code::ImageFetch | Code::ImageRead) {
            let (level, sample) = (extras.level, extras.sample);
            if self.module.is_hlsl {
                return self.load_or_zero(image, (coordinates, extras.offset), [level, sample], ty);
            }
            let place = [coordinates.registers, extras.offset];
            return self
                .builder
                .image(image, place, Action::Load { level, sample }, ty);
        }
        let gathers = matches!(code, Code::ImageGather | Code::ImageDrefGather);
        let (Type::Handle(Some(texture)), true) =
            (&image.ty, gathers || name.starts_with("ImageSample"))
        else {
            return Err(unmodelled(instruction));
        };
        let axes = texture.axes();
        let mut reference = name
            .contains("Dref")
            .then(|| self.value(instruction, 2))
            .transpose()?;
        if name.contains("Proj") {
            let divisor = coordinates.lane(axes);
            coordinates = Value::vector(Kind::Float, coordinates.registers[..axes].to_vec());
            for value in reference.iter_mut().chain([&mut coordinates]) {
                *value = self.builder.op(Op::Divide, &[value, &divisor]);
            }
        }
        // glslang leaves the reference among the coordinates too.
        let layer = texture.is_layered().then(|| coordinates.lane(axes));
        coordinates.registers.truncate(axes);
        // GLSL rounds a layer, and WGSL is given one that is whole.
        coordinates.registers.extend(layer.map(|layer| {
            let whole = self.builder.op(Op::Round, &[&layer]);
            self.builder.map(Op::Convert, Kind::Sint, &[&whole]).first()
        }));
        let level = match (extras.level, extras.gradients) {
            (Some(level), _) => Level::Exact(level),
            (_, Some(along)) => Level::Gradients { along, bias: None },
            _ if gathers => Level::Zero,
            _ => self
                .builder
                .implicit_level(&coordinates.registers[..axes], extras.bias),
        };
        let action = Action::Sample {
            sampler: image.registers[image.registers.len() - 1],
            level,
            reference: reference.map(|reference| reference.first()),
            gather: match code {
                Code::ImageGather => Some(self.value(instruction, 2)?.first()),
                _ => gathers.then(|| self.builder.constant(Kind::Sint, 0.0).first()),
            },
        };
        if extras.offsets.is_empty() {
            return self
                .builder
                .image(image, [coordinates.registers, extras.offset], action, ty);
        }
        let mut corners = Vec::new();
        for offset in extras.offsets.chunks(2) {
            let place = [coordinates.registers.clone(), offset.to_vec()];
            corners.push(
                self.builder
                    .image(image, place, action.clone(), ty.clone())?
                    .lane(3),
            );
        }
        Ok(Value::compose(ty, &corners))
    }

    fn extras(&self, instruction: &dr::Instruction) -> Modelled<Extras> {
        let mut extras = Extras::default();
        let mut operands = instruction.operands.iter().enumerate();
        let Some((at, mask)) = operands.find_map(|(at, operand)| match operand {
            Operand::ImageOperands(mask) => Some((at, *mask)),
            _ => None,
        }) else {
            return Ok(extras);
        };
        let mut values = self.values(instruction, at + 1)?.into_iter();
        let mut next = || values.next().map_or(Vec::new(), |value| value.registers);
        // The operands come in the order of their bits.
        for flag in mask.iter() {
            match flag {
                ImageOperands::BIAS => extras.bias = next().pop(),
                ImageOperands::LOD => extras.level = next().pop(),
                ImageOperands::GRAD => extras.gradients = Some([next(), next()]),
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => extras.offset = next(),
                ImageOperands::CONST_OFFSETS => extras.offsets = next(),
                ImageOperands::SAMPLE => extras.sample = next().pop(),
                ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND => {}
                other => return Err(format!("the image operand {other:?}")),
            }
        }
        Ok(extras)
    }
}
