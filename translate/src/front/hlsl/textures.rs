//! The methods of textures, and their texels.

use super::*;
use crate::front::{Pattern, PatternKind};
use crate::tree::Role::*;
use crate::tree::TextureAction::{Gather, Levels, Load, Sample, Samples, Size, Store};
use crate::tree::share::divide;
use std::rc::Rc;

/// A method that takes a sampler: its action, the arguments between the position and the offset, and one that it implies.
type Row = (
    &'static str,
    TextureAction,
    &'static [Role],
    Option<(Role, i32)>,
);

#[rustfmt::skip]
static FILTERED: &[Row] = &[
    ("Sample", Sample, &[], None),
    ("SampleBias", Sample, &[Bias], None),
    ("SampleLevel", Sample, &[Level], None),
    ("SampleGrad", Sample, &[GradientX, GradientY], None),
    ("SampleCmp", Sample, &[Reference], None),
    ("SampleCmpLevelZero", Sample, &[Reference], Some((Level, 0))),
    ("SampleCmpLevel", Sample, &[Reference, Level], None),
    ("SampleCmpBias", Sample, &[Reference, Bias], None),
    ("SampleCmpGrad", Sample, &[Reference, GradientX, GradientY], None),
    ("Gather", Gather, &[], None),
    ("GatherRed", Gather, &[], Some((Channel, 0))),
    ("GatherGreen", Gather, &[], Some((Channel, 1))),
    ("GatherBlue", Gather, &[], Some((Channel, 2))),
    ("GatherAlpha", Gather, &[], Some((Channel, 3))),
    ("GatherCmp", Gather, &[Reference], None),
    ("GatherCmpRed", Gather, &[Reference], None),
];

/// The type of one texel.
pub(super) fn element_type(texture: &TextureType) -> Type {
    Type::of_width(
        texture.scalar,
        texture.element.map_or(4, |element| element.channels),
    )
}

fn holds_halves(texture: &TextureType) -> bool {
    texture.element.is_some_and(|element| element.is_half)
}

pub(super) fn call(action: TextureAction, args: Vec<(Role, Expr)>, result: Type) -> Expr {
    let (roles, args) = args.into_iter().unzip();
    let call = TextureCall {
        action,
        projective: false,
        clamped: false,
        roles,
    };
    Expr::new(Op::Texture(Rc::new(call)), args, result)
}

/// A store of an element, with zeros for the channels that it lacks.
pub(super) fn store(image: Expr, position: Expr, mut value: Expr) -> Expr {
    if matches!(&image.ty, Type::Texture(texture) if holds_halves(texture)) {
        value = value.cast(Scalar::Half).cast(Scalar::Float);
    }
    if let (Some(scalar), Some(width @ ..4)) = (value.ty.scalar(), value.ty.width()) {
        value.parens = false;
        value = value.wrapped(Op::Construct, Type::Vector(scalar, 4));
        value.args.extend((width..4).map(|_| Expr::int(0)));
    }
    call(
        Store,
        vec![(Texture, image), (Position, position), (Value, value)],
        Type::Void,
    )
}

/// What a pattern calls the node that joins a texture and its sampler.
pub(super) const COMBINED: &str = "<combined>";

/// The pattern for a method that takes a sampler, in the shape that its calls have in the tree.
pub(super) fn pattern(name: &str, mut args: Vec<Pattern>) -> Vec<Pattern> {
    let Some(row) = FILTERED.iter().find(|row| row.0 == name && args.len() > 2) else {
        return args;
    };
    let node = |kind, args| Pattern { kind, args };
    let combined = node(
        PatternKind::Call(COMBINED.into()),
        args.drain(..2).collect(),
    );
    let implied = row
        .3
        .map(|(_, value)| node(PatternKind::Number(Number::Int(value)), Vec::new()));
    [combined].into_iter().chain(args).chain(implied).collect()
}

/// Whether the call is what this method becomes, or an index if the name is `[]`.
pub(super) fn is_call_of(name: &str, call: &TextureCall) -> bool {
    let own = call
        .roles
        .iter()
        .skip(2)
        .copied()
        .filter(|role| *role != Offset);
    match FILTERED.iter().find(|row| row.0 == name) {
        Some(&(_, action, roles, implied)) => {
            action == call.action
                && own.eq(roles.iter().copied().chain(implied.map(|(role, _)| role)))
        }
        None => name == "[]" && call.action == Load,
    }
}

/// The components of a position, with its layer.
fn position_width(texture: &TextureType) -> u8 {
    texture.axes() + u8::from(texture.arrayed)
}

impl Checker<'_> {
    /// A read of four channels, cut down to the element.
    fn read(
        &mut self,
        texture: &TextureType,
        action: TextureAction,
        args: Vec<(Role, Expr)>,
        range: &Tokens,
    ) -> Checked<Expr> {
        if holds_halves(texture) {
            self.require_type(&Type::Scalar(Scalar::Half), range)?;
        }
        let channels = element_type(texture).width().unwrap_or(4);
        let whole = Expr {
            origin: self.origin(range),
            ..call(action, args, Type::Vector(texture.scalar, 4))
        };
        // An image's texel may yet be assigned to, so it stays as it is.
        Ok(
            match holds_halves(texture) && texture.kind != TextureKind::Image {
                true => whole.leading(channels).cast(Scalar::Half),
                false => whole.leading(channels),
            },
        )
    }

    /// `handle[position]`. `last` is the level or the sample.
    pub fn load(
        &mut self,
        handle: Expr,
        position: Expr,
        last: Option<Expr>,
        offset: Option<Expr>,
        range: &Tokens,
    ) -> Checked<Expr> {
        let texture = match handle.ty {
            Type::Texture(texture) if texture.dimension != Dimension::Cube => texture,
            _ => {
                return self.error(
                    range,
                    format!("`{}` has no texels to load", self.show(&handle.ty)),
                );
            }
        };
        let position = self.convert(
            position,
            &Type::of_width(Scalar::Int, position_width(&texture)),
            range,
        )?;
        let mut args = vec![(Texture, handle), (Position, position)];
        if texture.kind != TextureKind::Image && (last.is_some() || texture.multisampled) {
            let role = if texture.multisampled {
                SampleIndex
            } else {
                Level
            };
            args.push((
                role,
                self.convert(last.unwrap_or(Expr::int(0)), &Type::INT, range)?,
            ));
        }
        if let Some(offset) = offset {
            args.push((
                Offset,
                self.convert(offset, &Type::of_width(Scalar::Int, texture.axes()), range)?,
            ));
        }
        self.read(&texture, Load, args, range)
    }

    /// What follows `handle.name`.
    pub fn texture_method(
        &mut self,
        handle: Expr,
        texture: TextureType,
        name: &str,
        range: &Tokens,
    ) -> Checked<Expr> {
        let is_image = texture.kind == TextureKind::Image;
        if matches!(name, "mips" | "sample") && !is_image {
            let (last, position) = (self.subscript()?, self.subscript()?);
            return self.load(handle, position, Some(last), None, range);
        }
        let args = self.arguments()?;
        let row = FILTERED.iter().find(|row| row.0 == name);
        match (name, row) {
            ("Load", _) => self.load_method(handle, texture, args, range),
            ("SubpassLoad", _)
                if texture.kind == TextureKind::Subpass && self.module.stage == Stage::Fragment =>
            {
                let position = self.builtin_input(
                    BuiltinValue::Position,
                    Type::Vector(Scalar::Float, 4),
                    range,
                );
                self.load(handle, position, args.into_iter().next(), None, range)
            }
            ("GetDimensions", _) => self.dimensions(handle, texture, args, range),
            (_, Some(row)) if texture.kind == TextureKind::Separate && !texture.multisampled => {
                self.filtered(handle, texture, row, args, range)
            }
            _ => match spelling::missing_feature(name) {
                Some(feature) => self.lacks(range, &format!("{feature}, which `{name}` needs")),
                None => self.error(
                    range,
                    format!("`{}` has no method `{name}`", self.show(&handle.ty)),
                ),
            },
        }
    }

    fn load_method(
        &mut self,
        handle: Expr,
        texture: TextureType,
        args: Vec<Expr>,
        range: &Tokens,
    ) -> Checked<Expr> {
        let mut args = args.into_iter();
        let Some(mut position) = args.next() else {
            return self.error(range, "`Load` needs a position");
        };
        let last = match texture.kind {
            TextureKind::Image => None,
            _ if texture.multisampled => args.next(),
            _ => {
                let level;
                (position, level) =
                    self.position_and_level(position, position_width(&texture), range)?;
                Some(level)
            }
        };
        let offset = (texture.kind != TextureKind::Image)
            .then(|| args.next())
            .flatten();
        // A status may follow. Only `CheckAccessFullyMapped` could read it, and that is refused.
        if args.len() > 1 {
            return self.error(range, "`Load` has too many arguments");
        }
        self.load(handle, position, last, offset, range)
    }

    /// Takes the level off the end of the position that `Load` gets.
    fn position_and_level(
        &mut self,
        mut packed: Expr,
        width: u8,
        range: &Tokens,
    ) -> Checked<(Expr, Expr)> {
        if let (Op::Construct, Some(scalar), [_, .., last]) =
            (&packed.op, packed.ty.scalar(), &packed.args[..])
            && last.ty.is_scalar()
            && packed.ty.width() == Some(width + 1)
        {
            let level = packed.args.pop().unwrap_or_default().cast(scalar);
            packed.ty = Type::of_width(scalar, width);
            let is_whole =
                packed.args[0].ty.is_integer() && packed.args[0].ty.width() == Some(width);
            return Ok((
                if is_whole {
                    packed.args.remove(0)
                } else {
                    packed
                },
                level,
            ));
        }
        let packed = self.convert(packed, &Type::Vector(Scalar::Int, width + 1), range)?;
        let disturbed = may_write(&packed);
        let mut parts = divide(self.module, packed, &[width, 1], "texel", disturbed);
        Ok((parts.remove(0), parts.remove(0)))
    }

    /// A sample or a gather.
    fn filtered(
        &mut self,
        handle: Expr,
        texture: TextureType,
        &(name, action, roles, implied): &Row,
        args: Vec<Expr>,
        range: &Tokens,
    ) -> Checked<Expr> {
        let (shadow, is_cube) = (
            roles.contains(&Reference),
            texture.dimension == Dimension::Cube,
        );
        if args.len() < 2 + roles.len() || args[0].ty != (Type::Sampler { comparison: shadow }) {
            let sampler = self.show(&Type::Sampler { comparison: shadow });
            return self.error(
                range,
                format!(
                    "`{name}` takes a `{sampler}` and {} more arguments",
                    1 + roles.len()
                ),
            );
        }
        if (action == Gather || shadow) && texture.size_axes() != 2
            || (shadow && texture.scalar != Scalar::Float)
        {
            return self.lacks(range, &format!("`{name}` on a `{}`", self.show(&handle.ty)));
        }
        let takes_derivatives = action == Sample
            && implied.is_none()
            && !roles.contains(&Level)
            && !roles.contains(&GradientX);
        if takes_derivatives && self.module.stage != Stage::Fragment {
            return self.lacks(
                range,
                &format!("`{name}` in a {} shader", self.module.stage),
            );
        }
        let mut args = args.into_iter();
        let combined = Type::Texture(TextureType {
            kind: TextureKind::Combined,
            shadow,
            ..texture
        });
        let mut passed = vec![(
            Texture,
            Expr::construct(combined, [handle].into_iter().chain(args.next()).collect()),
        )];
        for (&role, arg) in [Position].iter().chain(roles).zip(args.by_ref()) {
            let width = match role {
                Position => position_width(&texture),
                GradientX | GradientY => texture.axes(),
                _ => 1,
            };
            passed.push((
                role,
                self.convert(arg, &Type::of_width(Scalar::Float, width), range)?,
            ));
        }
        let (offset, rest) = (
            Type::of_width(Scalar::Int, texture.axes()),
            Vec::from_iter(args),
        );
        let role = match rest.len() {
            0 => None,
            1 if !is_cube => Some(Offset),
            4 if !is_cube && action == Gather => Some(Offsets),
            _ => {
                return self.lacks(
                    range,
                    "clamp of the level of detail on a single read, and no status of a read",
                );
            }
        };
        let mut offsets = rest
            .into_iter()
            .map(|arg| self.convert(arg, &offset, range))
            .collect::<Checked<Vec<_>>>()?;
        passed.extend(role.map(|role| match role {
            Offset => (role, offsets.remove(0)),
            _ => (role, Expr::construct(Type::array(offset, 4), offsets)),
        }));
        passed.extend(implied.map(|(role, value)| {
            (
                role,
                Expr::filled(
                    value,
                    if role == Level {
                        &Type::FLOAT
                    } else {
                        &Type::INT
                    },
                ),
            )
        }));
        Ok(match action {
            Gather => call(action, passed, Type::Vector(texture.scalar, 4)),
            _ if shadow => call(action, passed, Type::FLOAT),
            _ => self.read(&texture, action, passed, range)?,
        })
    }

    /// `GetDimensions`: the size and the layers, then the samples or, if a level is given first, the levels.
    fn dimensions(
        &mut self,
        handle: Expr,
        texture: TextureType,
        mut args: Vec<Expr>,
        range: &Tokens,
    ) -> Checked<Expr> {
        let width = texture.size_axes() + u8::from(texture.arrayed);
        let mut asked = vec![(Texture, handle.again())];
        let count = match (args.len().checked_sub(width.into()), texture.multisampled) {
            (Some(0), false) => None,
            (Some(1), true) => Some(Samples),
            (Some(2), false) if texture.kind != TextureKind::Image => {
                asked.push((Level, self.convert(args.remove(0), &Type::INT, range)?));
                Some(Levels)
            }
            _ => {
                return self.error(
                    range,
                    format!(
                        "no `GetDimensions` of `{}` takes {} arguments",
                        self.show(&handle.ty),
                        args.len()
                    ),
                );
            }
        };
        let size = Expr {
            origin: self.origin(range),
            ..call(Size, asked, Type::of_width(Scalar::Uint, width))
        };
        let mut values = divide(self.module, size, &[1; 3][..width.into()], "size", false);
        values.extend(count.map(|action| call(action, vec![(Texture, handle)], Type::UINT)));
        self.deliver(args, values, range)
    }
}
