//! Proves many ports of one upstream, and doubts each proof.

use shaderport_ir::code::Site;
use shaderport_ir::proof::Obstacle;

use crate::error::Stop;
use crate::prove::Files;
use crate::upstream::{CompiledFile, Compilers};
use crate::{Error, Linked, Pair, Proof};

/// An upstream that glslang has compiled once.
pub struct Prover {
    pair: Pair,
    file: Result<CompiledFile, String>,
}

impl Prover {
    /// The port's file is not read.
    pub fn new(pair: Pair) -> Result<Self, Error> {
        let file = Stop::sort(pair.compile_upstream(&Compilers::default()))?;
        Ok(Self { pair, file })
    }

    /// As [`crate::prove()`] does, but a proof is followed by a search too, aimed at the port's `line`.
    /// So a result with both a level and a difference shows a proof to be wrong.
    pub fn doubt(&self, text: &str, line: u32) -> Result<Proof, Error> {
        let Self { pair, file } = self;
        let doubt = Obstacle {
            places: vec![[Site::default(), Site { line }]],
            ..Obstacle::default()
        };
        crate::with_large_stack(|| {
            let name = pair.port.file_name().unwrap_or_default().to_string_lossy();
            let (file, linked) = (
                file.as_ref().map_err(String::as_str),
                &Linked::plain(&name, text),
            );
            Ok(Files { file, linked }.prove(pair.compile_port(text)?, Some(&doubt)))
        })
    }
}
