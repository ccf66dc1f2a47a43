//! Bounds on the input, set well above real use. docs/limits.md lists them.

use crate::diagnostic::Problem;
use crate::source::Span;

/// Bytes in one file.
pub(crate) const FILE_BYTES: usize = 8 << 20;
/// Bytes read in all, counting a file each time that it is included.
pub(crate) const TOTAL_BYTES: usize = 32 << 20;
/// Bytes in one name or number.
pub(crate) const NAME_BYTES: usize = 1024;
/// Tokens after preprocessing, comments included.
pub(crate) const TOKENS: usize = 1_000_000;
/// Tokens that macros copy, over the whole translation.
pub(crate) const MACRO_TOKENS: usize = 2_000_000;
/// Macro calls inside the arguments of macro calls.
pub(crate) const MACRO_DEPTH: usize = 128;
/// Files open at once.
pub(crate) const INCLUDE_DEPTH: usize = 64;
/// `#include` lines followed.
pub(crate) const INCLUDES: usize = 20_000;
/// Brackets inside one another.
pub(crate) const NESTING: usize = 128;
/// Operators, calls and members above any one operand.
pub(crate) const OPERATOR_CHAIN: usize = 2000;
/// Branches and loops above any one statement, each `else if` included.
pub(crate) const STATEMENT_CHAIN: usize = 500;
/// Tokens in a rewrite's pattern.
pub(crate) const PATTERN_TOKENS: usize = 512;
/// Copies that one step makes of functions that take both its texture and others.
pub(crate) const FUNCTION_COPIES: usize = 256;
/// Structs and array dimensions inside one another.
pub(crate) const TYPE_DEPTH: usize = 64;
/// Members of a struct, those of the structs in it included.
pub(crate) const MEMBERS: usize = 4096;
/// Parameters of a function, as in WGSL.
pub(crate) const PARAMETERS: usize = 255;
/// Functions of one name.
pub(crate) const OVERLOADS: usize = 256;
/// Enough for the deepest input that the other limits allow. Only the part that is used takes memory.
pub(crate) const STACK_BYTES: usize = 256 << 20;
/// Errors shown in one run, and likewise warnings.
pub(crate) const REPORTED: usize = 20;
/// Scalars in one array or struct.
pub(crate) const COMPONENTS: usize = 1 << 26;
/// Statements copied so that no case of a `switch` falls through.
pub(crate) const COPIED_STATEMENTS: usize = 100_000;
/// Scalars in an array or struct that is copied or compared one element at a time.
pub(crate) const UNROLLED_COMPONENTS: usize = 16_384;
/// Locations of one stage's inputs, or of its outputs.
pub(crate) const LOCATIONS: usize = 256;
/// Copies of functions that take an image, or an array or struct of textures.
pub(crate) const SPECIALISATIONS: usize = 2_000;
/// Invocations along one side of a workgroup, as in naga.
pub(crate) const WORKGROUP_SIDE: usize = 16_384;
/// Textures in one uniform that is an array or a struct.
pub(crate) const TEXTURES: usize = 256;
/// Operands that the lowerings add in all, where WGSL needs code repeated.
pub(crate) const REPEATED_OPERANDS: usize = 300_000;
/// Scalars in a constant array times its uses, over all of them. naga copies it for each.
pub(crate) const CONSTANT_USES: usize = 8_000_000;
/// Statements, blocks or brackets inside one another in the WGSL. A browser takes 127, and counts a few more.
pub(crate) const WGSL_NESTING: usize = 124;
/// Operators above any one operand in the WGSL. A browser takes 512.
pub(crate) const WGSL_OPERATORS: usize = 500;
/// Elements in one WGSL constructor.
pub(crate) const WGSL_CONSTRUCTOR: usize = 2047;
/// Elements of a WGSL array outside a storage buffer.
pub(crate) const WGSL_ARRAY: usize = 65_535;

pub(crate) const OVER: &str = "is over the limit of";

/// The error for input past a limit. `what` names the quantity: "include depth".
pub(crate) fn exceeded(span: Span, what: &str, limit: usize) -> Problem {
    Problem::error(span, format!("{what} {OVER} {limit}"))
}

/// Fails if `count` is past the limit.
pub(crate) fn check(span: Span, what: &str, count: usize, limit: usize) -> Result<(), Problem> {
    match count > limit {
        true => Err(exceeded(span, what, limit)),
        false => Ok(()),
    }
}
