//! Cuts an `else if` chain that is too long for a browser into several. A flag says whether a branch has been taken.

use crate::tree::*;

const LONGEST_CHAIN: usize = 60;

pub(super) fn run(module: &mut Module) {
    fn cut(module: &mut Module, block: &mut Block) {
        let mut at = 0;
        while at < block.len() {
            if tail(&mut block[at]).is_some() {
                let pieces = pieces(module, block[at].clone());
                block.splice(at..=at, pieces);
            }
            block[at]
                .blocks_mut()
                .into_iter()
                .for_each(|inner| cut(module, inner));
            at += 1;
        }
    }
    module.each_body(|module, _, body| cut(module, body));
}

/// The `else` block at which a chain is too long.
fn tail(mut stmt: &mut Stmt) -> Option<&mut Block> {
    for link in 1.. {
        let StmtKind::If(_, _, otherwise) = &mut stmt.kind else {
            break;
        };
        if !is_else_if(otherwise) {
            break;
        }
        if link == LONGEST_CHAIN {
            return Some(otherwise);
        }
        stmt = &mut otherwise[0];
    }
    None
}

fn pieces(module: &mut Module, chain: Stmt) -> Block {
    let unmatched = module.temporary("unmatched", Type::BOOL);
    let set = |value| Stmt::from(Expr::assign(module.var(unmatched), Expr::boolean(value)));
    let mut out = vec![StmtKind::Declare(unmatched, None).into()];
    let mut next = Some(chain);
    while let Some(mut piece) = next {
        next = tail(&mut piece).and_then(|rest| std::mem::replace(rest, vec![set(true)]).pop());
        out.push(match out.len() {
            1 => piece,
            _ => StmtKind::when(module.var(unmatched), vec![set(false), piece]).into(),
        });
    }
    out
}
