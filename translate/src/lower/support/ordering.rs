//! Which memory a barrier orders.

use crate::builtins::Wgsl;
use crate::tree::*;

/// The memory that a barrier orders.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Ordered {
    pub storage: bool,
    pub texture: bool,
    pub workgroup: bool,
}

impl Ordered {
    fn of(stmt: &Stmt) -> Option<Ordered> {
        let StmtKind::Expr(Expr {
            op: Op::Builtin(builtin),
            ..
        }) = &stmt.kind
        else {
            return None;
        };
        let Wgsl::Barrier {
            workgroup,
            storage,
            texture,
        } = builtin.wgsl
        else {
            return None;
        };
        Some(Ordered {
            storage,
            texture,
            workgroup,
        })
    }

    /// The memory through which the shader's invocations can reach each other.
    pub fn in_use(module: &Module) -> Ordered {
        let mut used = Ordered {
            workgroup: true,
            ..Ordered::default()
        };
        for id in module.global_ids() {
            used.storage |= matches!(
                module[id].class,
                Class::Block(Space::Storage { written: true }, _)
            );
            if let Type::Texture(TextureType { storage, .. }) = module[id].ty.innermost() {
                used.texture |= storage.atomic || (storage.read && storage.written);
            }
        }
        used
    }

    /// What `stmt` orders of this memory, if it is a barrier.
    pub fn ordered_by(self, stmt: &Stmt) -> Option<Ordered> {
        Some(Ordered::of(stmt)?.join(self, |a, b| a && b))
    }

    pub fn with(self, other: Ordered) -> Ordered {
        self.join(other, |a, b| a || b)
    }

    fn join(self, other: Ordered, both: fn(bool, bool) -> bool) -> Ordered {
        Ordered {
            storage: both(self.storage, other.storage),
            texture: both(self.texture, other.texture),
            workgroup: both(self.workgroup, other.workgroup),
        }
    }
}

/// A memory barrier, which in GLSL makes nobody wait.
pub fn is_fence(expr: &Expr) -> bool {
    matches!(expr.op, Op::Builtin(row) if matches!(row.wgsl, Wgsl::Barrier { .. }) && row.name != "barrier")
}
