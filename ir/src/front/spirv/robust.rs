//! Direct3D's rule for an access out of range: a read gives zero, and a store or an atomic on a buffer does nothing.
//!
//! SPIR-V leaves that to the device, and WGSL lets it be any element. So a port must spell it out,
//! and upstream's code does so here.

use super::Lowering;
use crate::code::op::{Kind, Op};
use crate::code::types::Type;
use crate::code::{Action, Modelled, Register};
use crate::front::builder::Builder;
use crate::front::item::{Pointer, Value};

impl Builder {
    /// Emits `access` so that it runs only if `condition` holds. Elsewhere its result is zero.
    pub(super) fn only_if(
        &mut self,
        condition: Option<&Value>,
        ty: Type,
        access: impl FnOnce(&mut Self) -> Modelled<Value>,
    ) -> Modelled<Value> {
        let Some(condition) = condition else {
            return access(self);
        };
        let (zero, result, end) = (self.zero(ty.clone())?, self.fresh(ty)?, self.label());
        self.copy(&result, &zero);
        self.branch(condition, end);
        let found = access(self)?;
        self.copy(&result, &found);
        self.place(end);
        Ok(result)
    }

    /// Whether each component of `index` is from 0 to below that of `count`.
    fn is_below(&mut self, index: &Value, count: &Value) -> Value {
        let index = match index.kind() {
            Kind::Uint => index.clone(),
            kind => self.map(Op::Bitcast(kind), Kind::Uint, &[index]),
        };
        let each = self.map(Op::Less, Kind::Bool, &[&index, count]);
        self.reduce(Op::And, &each)
    }

    fn query(&mut self, image: &Value, action: Action, count: usize) -> Modelled<Value> {
        let ty = Type::vector(Kind::Uint, count);
        self.image(image, Default::default(), action, ty)
    }
}

impl Lowering<'_> {
    /// The condition on which `index` is inside `array`, if that is as long as its buffer and the rule is Direct3D's.
    pub(super) fn is_inside(&mut self, array: &Pointer, index: &Value) -> Modelled<Option<Value>> {
        if !self.module.is_hlsl || !matches!(array.ty, Type::Sequence { count: 0, .. }) {
            return Ok(None);
        }
        let length = self.builder.array_length(array)?;
        Ok(Some(self.builder.is_below(index, &length)))
    }

    /// Loads a texel as Direct3D does.
    pub(super) fn load_or_zero(
        &mut self,
        image: &Value,
        (mut at, offset): (Value, Vec<Register>),
        [level, sample]: [Option<Register>; 2],
        ty: Type,
    ) -> Modelled<Value> {
        let builder = &mut self.builder;
        for (along, by) in offset.into_iter().enumerate() {
            let by = Value::vector(Kind::Sint, vec![by]);
            at.registers[along] = builder.op(Op::Add, &[&at.lane(along), &by]).first();
        }
        // A level that is not there has no size to ask for.
        let mut is_there = None;
        if let Some(index) = level
            .or(sample)
            .filter(|&it| builder.known(it) != Some(0.0))
        {
            let counted = level.map_or(Action::Samples, |_| Action::Levels);
            let count = builder.query(image, counted, 1)?;
            is_there = Some(builder.is_below(&Value::vector(Kind::Sint, vec![index]), &count));
        }
        builder.only_if(is_there.as_ref(), ty.clone(), |builder| {
            let size = builder.query(image, Action::Size(level), at.registers.len())?;
            let is_inside = builder.is_below(&at, &size);
            // A second guard would hide from a proof that the two are one.
            let guards = builder.query(image, Action::IsGuarded, 1)?;
            let is_guarded = builder.map(Op::Convert, Kind::Bool, &[&guards]);
            let is_safe = builder.op(Op::Or, &[&is_inside, &is_guarded]);
            builder.only_if(Some(&is_safe), ty.clone(), |builder| {
                let place = [at.registers, Vec::new()];
                builder.image(image, place, Action::Load { level, sample }, ty)
            })
        })
    }
}
