//! Turns images into a storage buffer, and each kind of access to them into a function.

use super::texels;
use crate::lower::support::helpers::helper;
use crate::lower::support::images::Image;
use crate::lower::support::items;
use crate::lower::support::resources::elements;
use crate::tree::*;
use rustc_hash::FxHashMap;
use shaderport_webgpu::image::{ImageBuffer, LoweredImage};

const HEADER: u32 = 0;
const TEXELS: u32 = 1;

const TEXEL_INDEX: &str = "\
// Where a texel lies in an image whose rows are padded to a multiple of `step` texels; -1 if outside.
fn $name(size: vec3i, at: vec3i, step: i32) -> i32 {
    let row = (size.x + step - 1) & -step;
    return select(-1, (at.z * size.y + at.y) * row + at.x, all(vec3u(at) < vec3u(size)));
}";

struct Buffer<'a> {
    id: VarId,
    image: &'a LoweredImage,
    layout: &'a ImageBuffer,
    /// The function for each action, and whether it clamps.
    accessors: FxHashMap<(TextureAction, bool), FunctionId>,
}

/// The buffer takes over the first image's variable, which stands at `place` among the items.
pub(super) fn lower(
    module: &mut Module,
    images: &[Image],
    image: &LoweredImage,
    layout: &ImageBuffer,
    place: usize,
) {
    let (mut firsts, mut next) = (FxHashMap::default(), 0);
    for Image { id, .. } in images {
        firsts.insert(*id, next);
        next += elements(&module[*id].ty);
    }
    let mut buffer = Buffer {
        id: images[0].id,
        image,
        layout,
        accessors: FxHashMap::default(),
    };
    buffer.declare(module, place);
    module[buffer.id].coherent = images.iter().any(|image| module[image.id].coherent);
    module.each_expr_mut(|module, expr| {
        if let Op::Texture(call) = expr.op.clone()
            && let Some(&first) = expr.args[0].root().and_then(|id| firsts.get(&id))
        {
            buffer.access(module, &call, first, expr);
        }
    });
    items::remove_globals(module, |id| id != buffer.id && firsts.contains_key(&id));
}

/// Which of its variable's images a handle is, if it is an element of an array.
fn flat_index(mut handle: Expr) -> Option<Expr> {
    if handle.op != Op::Index {
        return None;
    }
    let [array, index] = handle.take_args();
    let (length, index) = (array.ty.element()?.1, index.cast(Scalar::Int));
    Some(match flat_index(array) {
        Some(outer) => outer * Expr::int(length as i32) + index,
        None => index,
    })
}

impl Buffer<'_> {
    fn holds_several(&self) -> bool {
        self.layout.images.len() > 1
    }

    fn declare(&self, module: &mut Module, place: usize) {
        let origin = module[self.id].origin;
        let field = |name: &str, ty: Type| Field::new(name, ty, origin);
        let header = match self.layout.images.len() as u32 {
            1 => field("size", Type::Vector(Scalar::Int, 3)),
            count => field("images", Type::array(Type::Vector(Scalar::Int, 4), count)),
        };
        let texels = Type::array(texels::element_type(self.image.stored), 0);
        let block = module.add_struct(Struct {
            name: format!("{}_texels", module[self.id].name).into(),
            fields: vec![header, field("texels", texels)],
            origin,
            ..Struct::default()
        });
        module[self.id].ty = Type::Struct(block);
        module[self.id].class = Class::Block(Space::Storage { written: false }, Packing::Std430);
        module.items.insert(place, Item::Struct(block));
    }

    /// An image's size, and among several the index of its first texel.
    fn header(&self, module: &Module, element: Option<Expr>) -> Expr {
        let header = module.member(module.var(self.id), HEADER);
        element.into_iter().fold(header, Expr::index)
    }

    /// `first` is the place in the buffer of the first image of the variable that `expr` names.
    fn access(&mut self, module: &mut Module, call: &TextureCall, first: u32, expr: &mut Expr) {
        let handle = expr.args.remove(0);
        let Type::Texture(texture) = handle.ty else {
            return;
        };
        let element = match (flat_index(handle), first as i32) {
            _ if !self.holds_several() => None,
            (Some(index), 0) => Some(index),
            (Some(index), first) => Some(Expr::int(first) + index),
            (None, first) => Some(Expr::int(first)),
        };
        if call.action == TextureAction::Size {
            let width = expr.ty.width().unwrap_or(1);
            let mut size = self.header(module, element).leading(width);
            if texture.dimension == Dimension::Cube && texture.arrayed {
                let faces = Expr::construct(size.ty.clone(), [1, 1, 6].map(Expr::int).into());
                size = size / faces;
            }
            return expr.replace(expr.ty.scalar().into_iter().fold(size, Expr::cast));
        }
        let key = (call.action, call.clamped);
        if !self.accessors.contains_key(&key) {
            let function = self.accessor(module, call, expr);
            self.accessors.insert(key, function);
        }
        expr.args.splice(0..0, element);
        expr.op = Op::Call(self.accessors[&key]);
    }

    /// A function that takes the element, if there are several, and the arguments of `example`.
    fn accessor(&self, module: &mut Module, call: &TextureCall, example: &Expr) -> FunctionId {
        let names: &[&str] = match example.args.len() {
            3 => &["at", "expected", "value"],
            _ => &["at", "value"],
        };
        let element = self.holds_several().then_some(("image", &Type::INT));
        let own = (names.iter().copied()).zip(example.args.iter().map(|arg| &arg.ty));
        let params: Vec<VarId> = (element.into_iter().chain(own))
            .map(|(name, ty)| module.parameter(name, ty))
            .collect();
        let mut args = params.iter().map(|&param| module.var(param));
        let element = element.and_then(|_| args.next());
        let (at, values) = (args.next().unwrap_or_default(), args.collect());

        let header = self.header(module, element);
        let index = module.temporary("index", Type::INT);
        let found = self.index(module, header.clone(), at, call.clamped);
        let place = match self.holds_several() {
            true => header.swizzle(&[3]) + module.var(index),
            false => module.var(index),
        };
        let texel = module.member(module.var(self.id), TEXELS).index(place);
        let (inside, outside) = self.operation(module, call, texel, values);
        let is_inside = Expr::binary(Binary::GreaterEqual, module.var(index), Expr::int(0));
        let mut body: Block = vec![
            StmtKind::Declare(index, Some(found)).into(),
            StmtKind::when(is_inside, vec![inside]).into(),
        ];
        body.extend(outside.map(|value| StmtKind::Return(Some(value)).into()));

        let action = match call.action {
            TextureAction::Atomic(atomic) => format!("atomic_{atomic:?}"),
            other => format!("{other:?}"),
        };
        let clamped = if call.clamped { "_clamped" } else { "" };
        let action = action.to_lowercase();
        let name = format!("{}_{action}{clamped}", module[self.id].name);
        module.append_function(Function::new(name, params, example.ty.clone(), body))
    }

    fn index(&self, module: &mut Module, header: Expr, at: Expr, clamped: bool) -> Expr {
        let size = header.swizzle(&[0, 1, 2]);
        let zeros = (at.ty.width().unwrap_or(1)..3).map(|_| Expr::int(0));
        let mut at = match at.ty.width() {
            Some(3) => at,
            _ => Expr::construct(size.ty.clone(), [at].into_iter().chain(zeros).collect()),
        };
        if clamped {
            let last = size.clone() - Expr::int(1);
            let bounds = vec![at, Expr::filled(0, &size.ty), last];
            at = Expr::native("clamp", bounds, size.ty.clone());
        }
        let step = self.layout.row_alignment as usize / self.image.stored.bytes();
        let name = helper(module, "texel_index", || TEXEL_INDEX.into());
        Expr::native(name, vec![size, at, Expr::int(step as i32)], Type::INT)
    }

    /// What is done with a texel inside the image, and the result outside it.
    fn operation(
        &self,
        module: &mut Module,
        call: &TextureCall,
        texel: Expr,
        mut values: Vec<Expr>,
    ) -> (Stmt, Option<Expr>) {
        let LoweredImage { format, stored, .. } = *self.image;
        let (result, outside) = match call.action {
            TextureAction::Store => {
                let value = texels::narrowed(module, self.image, values.remove(0));
                let element = texels::packed(module, stored, value);
                return (Expr::assign(texel, element).into(), None);
            }
            TextureAction::Atomic(atomic) => {
                let (ty, zero) = (texel.ty.clone(), Expr::filled(0, &texel.ty));
                let args = [texel].into_iter().chain(values).collect();
                (Expr::builtin(Builtin::Atomic(atomic), args, ty), zero)
            }
            _ => {
                let value = texels::unpacked(module, stored, texel);
                let ty = texels::texel_type(format);
                let scalar = ty.scalar().unwrap_or(Scalar::Float);
                let outside = [
                    0,
                    0,
                    0,
                    i32::from(format.channels() < 4 && !module.language.checks_bounds()),
                ]
                .map(|part| Expr::int(part).cast(scalar));
                (
                    texels::with_absent_channels(value, format.channels()),
                    Expr::construct(ty, outside.into()),
                )
            }
        };
        (StmtKind::Return(Some(result)).into(), Some(outside))
    }
}
