//! Which memory a barrier orders.

use crate::tree::*;

impl Ordered {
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
        match stmt.expr()?.op {
            Op::Builtin(Builtin::Barrier { orders, .. }) => Some(orders.join(self, |a, b| a && b)),
            _ => None,
        }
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

/// A memory barrier, which makes nobody wait.
pub fn is_fence(expr: &Expr) -> bool {
    matches!(expr.op, Op::Builtin(Builtin::Barrier { waits: false, .. }))
}
