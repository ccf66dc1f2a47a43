//! WGSL needs a `return` on every path through a function that has a result.

use super::support::flow::{always_returns, return_zero};
use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    module.each_body(|module, id, body| {
        let result = &module[id].result;
        if *result != Type::Void && !always_returns(body) {
            body.push(return_zero(result));
        }
    });
}
