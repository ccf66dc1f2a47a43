//! Runs part of a pass on the CPU: a pixel, some invocations or some workgroups.

mod alone;
mod arithmetic;
mod dispatch;
pub mod ending;
pub mod graph;
mod guide;
pub mod inputs;
mod invocation;
mod memory;
pub mod races;
mod raster;
mod sampler;
mod subgroup;
mod undefined;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use arithmetic::{Arithmetic, Filtering};
pub use dispatch::Grid;
pub(crate) use dispatch::place;
use graph::{Forced, Given, Graph, Node, NodeId, Step, What};
pub use guide::Guide;
use inputs::{Cell, Inputs};
use races::Races;
pub use raster::Outline;
pub use undefined::Outcomes;

use crate::code::op::{Kind, Op, Undefined};
use crate::code::{BuiltIn, Modelled, Shader, Site, Slot, Stage};

/// The widths that WebGPU allows a subgroup.
pub const SUBGROUP_SIZES: [u32; 6] = [4, 8, 16, 32, 64, 128];
/// One run gives up after this many instructions.
const MAX_STEPS: u64 = 30_000_000;
pub const TOO_LONG: &str = "a run of this length";
/// A record of more nodes would take hundreds of megabytes.
const MAX_NODES: usize = 3_000_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Value {
    pub number: f64,
    pub node: NodeId,
    /// The worst thing that was done on the way to it.
    pub undefined: Option<Undefined>,
}

impl Value {
    /// A number that has no node in the record.
    fn plain(number: f64) -> Self {
        Self {
            number,
            ..Self::default()
        }
    }

    /// Marks the value as `undefined`, unless it already has a worse mark.
    fn after(mut self, undefined: Option<Undefined>) -> Self {
        self.undefined = self.undefined.max(undefined);
        self
    }
}

/// What a run covers.
#[derive(Clone)]
pub enum Unit {
    /// Each with the triangles that may cover it, numbered through all instances.
    Pixels(Vec<([u32; 2], Vec<u32>)>),
    /// As a [`Grid`] numbers them.
    Jobs(Vec<u32>),
    /// One job, once the others have written this.
    After(Rc<Written>, u32),
    /// The workgroup with this id, or only its invocation with this local one.
    At([u32; 3], Option<[u32; 3]>),
    /// The one invocation of [`inputs::Alone`].
    Alone,
}

/// Each value with the kind that it was written as.
pub type Written = FxHashMap<Cell, (Value, Kind)>;

/// Where the next node is made.
#[derive(Clone, Copy, Default)]
pub(crate) struct Here {
    stage: usize,
    instruction: usize,
    call: u32,
}

pub struct Run<'a> {
    inputs: &'a Inputs<'a>,
    arithmetic: Arithmetic<'a>,
    forced: Option<&'a Forced>,
    pub graph: Option<Graph>,
    pub races: Option<Races>,
    pub written: Written,
    /// The memories that an atomic has updated, or a store to half a word.
    pub updated: FxHashSet<usize>,
    /// The work done: instructions, and registers set up.
    pub steps: u64,
    /// It gives up after this many.
    pub max_steps: u64,
    /// The worst thing that any invocation has branched on, or has computed an address from.
    pub undefined_steering: Option<Undefined>,
    /// `%` takes the dividend's sign, as GLSL also allows.
    pub truncates_modulo: bool,
    pub outcomes: Outcomes,
    outcomes_drawn: u64,
    /// By stage, the registers that an invocation starts with.
    starts: Vec<Vec<Value>>,
    shared: Vec<Value>,
    here: Here,
    loops: Option<ending::Loops>,
}

/// Refuses a shader with an input that a replay has no value for.
pub fn check(shader: &Shader) -> Modelled<()> {
    use BuiltIn::*;
    // Which pixels or vertices share a subgroup is the GPU's own choice.
    if depends_on_subgroup_size(shader) && shader.stage != Stage::Compute {
        return Err("subgroups outside a compute shader".into());
    }
    if shader
        .outputs
        .iter()
        .any(|wire| wire.slot == Slot::SecondSource)
    {
        return Err("blending from two sources".into());
    }
    shader.inputs.iter().try_for_each(|wire| match wire.slot {
        Slot::BuiltIn(
            name @ (ViewIndex | PointCoord | PrimitiveIndex | SampleIndex | SampleMask),
        ) => Err(format!("the built-in {name:?}")),
        _ => Ok(()),
    })
}

pub fn depends_on_subgroup_size(shader: &Shader) -> bool {
    use BuiltIn::*;
    let telling = [SubgroupSize, Lane, SubgroupId, Subgroups].map(Slot::BuiltIn);
    let mut inputs = shader.inputs.iter();
    shader.uses_subgroups || inputs.any(|wire| telling.contains(&wire.slot))
}

impl<'a> Run<'a> {
    pub fn new(inputs: &'a Inputs<'a>, arithmetic: Arithmetic<'a>) -> Self {
        Self {
            inputs,
            arithmetic,
            forced: None,
            graph: None,
            races: None,
            written: FxHashMap::default(),
            updated: FxHashSet::default(),
            steps: 0,
            max_steps: MAX_STEPS,
            undefined_steering: None,
            truncates_modulo: false,
            outcomes: Outcomes::Usual,
            outcomes_drawn: 0,
            starts: Vec::new(),
            shared: Vec::new(),
            here: Here::default(),
            loops: None,
        }
    }

    pub fn recording(mut self, forced: Option<&'a Forced>) -> Self {
        let stages = self.inputs.stages.iter();
        self.graph = Some(Graph::new(stages.map(|stage| stage.shader.code.len())));
        self.forced = forced;
        self
    }

    pub fn run(&mut self, unit: &Unit) -> Modelled<()> {
        self.prepare();
        match unit {
            Unit::Pixels(pixels) => pixels.iter().try_for_each(|(pixel, triangles)| {
                (triangles.iter()).try_for_each(|&triangle| self.draw(*pixel, triangle))?;
                self.check_limits()
            }),
            Unit::Jobs(jobs) => jobs.iter().try_for_each(|&job| self.dispatch(job)),
            Unit::At(group, local) => self.run_workgroup(*group, *local),
            Unit::Alone => self.alone(),
            Unit::After(written, job) => {
                self.written.clone_from(written);
                self.dispatch(*job)
            }
        }
    }

    /// What a cell holds now, read as `kind`.
    pub fn holds(&self, cell: Cell, kind: Kind) -> Value {
        match self.written.get(&cell) {
            Some(&(value, held)) if held == kind || self.inputs.image(cell.memory).is_some() => {
                value
            }
            Some(&(value, held)) => Value {
                number: kind.number(held.bits(value.number)),
                ..value
            },
            None => Value::plain(self.initial(cell, kind).unwrap_or(0.0)),
        }
    }

    fn prepare(&mut self) {
        for stage in self.starts.len()..self.inputs.stages.len() {
            let shader = self.inputs.stages[stage].shader;
            let mut start = Vec::from_iter(shader.registers.iter().copied().map(Value::plain));
            if let Some(unset) = shader.unset {
                // Any kind of variable can hold what a boolean does.
                start[unset as usize] = self.open_value(Undefined::Unset, Kind::Bool);
            }
            let given = &self.inputs.stages[stage].overrides;
            for constant in shader.constants.iter().filter(|_| !given.is_empty()) {
                let number = constant.overridden.and_then(|index| given[index]);
                let value = &mut start[constant.register as usize];
                value.number = number.unwrap_or(value.number);
            }
            let is_plain = self.graph.is_none()
                && !matches!(
                    self.arithmetic,
                    Arithmetic::Guided(_) | Arithmetic::Trembling(..)
                );
            for (index, constant) in (0..).zip(&shader.constants).filter(|_| !is_plain) {
                let value = &mut start[constant.register as usize];
                let step = Step::of_constant(stage, constant.register);
                let is_float = constant.kind.is_float();
                if is_float {
                    value.number = self.arithmetic.settle(constant.kind, value.number, 0.0);
                }
                if let Some(forced) = self.forced {
                    value.number = forced.apply(step, value.number);
                }
                if let Some(graph) = &mut self.graph {
                    let mut node = Node::new(What::Constant(index), value.number, is_float);
                    (node.step, node.site) = (step, constant.site);
                    node.is_boolean = constant.kind == Kind::Bool;
                    value.node = graph.add(node, []);
                }
            }
            self.starts.push(start);
        }
    }

    fn site(&self) -> Site {
        let sites = &self.inputs.stages[self.here.stage].shader.sites;
        sites
            .get(self.here.instruction)
            .copied()
            .unwrap_or_default()
    }

    /// What follows is done by the GPU's fixed functions, on no line of the shader.
    fn leave_shader(&mut self) {
        self.here = Here {
            instruction: self.inputs.shader().code.len(),
            ..Here::default()
        };
    }

    fn make(&mut self, what: What, number: f64, is_float: bool, args: &[Value]) -> Value {
        let mut value = Value::plain(number);
        for arg in args {
            if arg.undefined.is_some() {
                value.undefined = value.undefined.max(arg.undefined);
            }
        }
        if self.graph.is_some() {
            self.record(&mut value, Node::new(what, number, is_float), args);
        }
        value
    }

    /// A value that comes from outside the shader.
    fn given(&mut self, source: Given, number: f64, is_float: bool) -> Value {
        let value = self.make(What::Given, number, is_float, &[]);
        if let Some(graph) = &mut self.graph {
            graph.given.insert(value.node, source);
        }
        value
    }

    fn record(&mut self, value: &mut Value, mut node: Node, args: &[Value]) {
        (node.site, node.call) = (self.site(), self.here.call);
        let Some(graph) = &mut self.graph else {
            return;
        };
        node.step = graph.next_step(self.here.stage, self.here.instruction);
        if let Some(forced) = self.forced {
            node.number = forced.apply(node.step, node.number);
            value.number = node.number;
        }
        value.node = graph.add(node, args.iter().map(|arg| arg.node));
    }

    fn compute(&mut self, op: Op, kind: Kind, args: &[Value]) -> Value {
        let mut numbers = [0.0; 4];
        for (number, arg) in numbers.iter_mut().zip(args) {
            *number = arg.number;
        }
        let is_truncated = op == Op::Modulo && self.truncates_modulo;
        let exact = if is_truncated { Op::Remainder } else { op }.apply(kind, numbers);
        let undefined = op.undefined(kind, numbers, exact);
        let exact = undefined.map_or(exact, |what| self.open_number(what, kind, exact));
        let number = match op {
            // Either operand may come back.
            Op::Min | Op::Max
                if numbers.iter().any(|n| n.is_nan()) && self.arithmetic.chooses() =>
            {
                f64::NAN
            }
            Op::Select | Op::Bitcast(_) | Op::Min | Op::Max | Op::Negate | Op::Abs => exact,
            _ if kind.is_float() => {
                let allowed = match self.arithmetic {
                    Arithmetic::Exact | Arithmetic::Guided(_) => 0.0,
                    _ if self.arithmetic.is_correctly_rounded() => 0.0,
                    _ => op.error(numbers, exact),
                };
                self.arithmetic.settle(kind, exact, allowed)
            }
            _ => exact,
        };
        // The two sides convert in different places, so one that changes nothing is no operation.
        if matches!(op, Op::Convert | Op::Bitcast(_)) && number == numbers[0] {
            return args[0];
        }
        if kind == Kind::Bool && matches!(op, Op::And | Op::Or) {
            let is_settled = (numbers[0] != 0.0) == (op == Op::Or);
            let needed = if is_settled { 1 } else { 2 };
            return self.make(What::Logic(op), number, false, &args[..needed]);
        }
        let mut value = self.make(What::Op(op), number, kind.is_float(), args);
        if let Some(graph) = &mut self.graph {
            graph.nodes[value.node as usize].is_boolean = kind == Kind::Bool;
        }
        value.undefined = match op {
            Op::Select => args[0]
                .undefined
                .max(args[if numbers[0] != 0.0 { 1 } else { 2 }].undefined),
            _ => value.undefined.max(undefined),
        };
        value
    }

    fn check_limits(&self) -> Modelled<()> {
        let nodes = self.graph.as_ref().map_or(0, |graph| graph.nodes.len());
        match self.steps > self.max_steps || nodes > MAX_NODES {
            true => Err(TOO_LONG.into()),
            false => Ok(()),
        }
    }
}
