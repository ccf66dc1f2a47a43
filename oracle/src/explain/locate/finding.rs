//! From a pair of values that differ to the lines to blame.

use super::earliest::{first_own, misplaced_store, unfinished};
use super::suspects::Suspect;
use super::traced::{Runs, Traced, cells, in_step, is_distinctive, nodes, numbers, triangles};
use crate::explain::case::{PORT, UPSTREAM};
use shaderport_ir::are_equal;
use shaderport_ir::code::Site;
use shaderport_ir::replay::graph::{Node, NodeId, What};
use shaderport_ir::replay::inputs::{Cell, Work};

/// A path is cut to this many lines from either end.
const PATH_ENDS: usize = 12;

/// A line of one side's shaders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Line {
    pub stage: usize,
    pub site: Site,
}

impl Line {
    pub fn of(node: &Node) -> Self {
        let (stage, site) = (node.step.stage.into(), node.site);
        Self { stage, site }
    }
}

/// Where one side made its value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub line: Line,
    pub number: Option<f64>,
    /// The innermost first.
    pub callers: Vec<Line>,
    /// Each line that the value then passes through, with what it has become there.
    pub path: Vec<(Line, f64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Cause {
    /// The code itself.
    #[default]
    Operation,
    /// Upstream's index and the port's.
    Component([u32; 2]),
    /// Both read, and nothing about the reads differs but what they give.
    Input([Cell; 2]),
    /// The port reads past the edge of this memory.
    Outside(usize),
    /// Both write the same number, and their conventions differ.
    Output,
    /// The port leaves the target as it was.
    Unwritten,
    ProvokingVertex,
    /// The port's triangle is cut by the near plane, and upstream's is not.
    ClipDepth,
}

impl Cause {
    /// Whether it is about a resource or the APIs, and not about a line of code alone.
    pub fn is_beyond_code(self) -> bool {
        !matches!(self, Self::Operation | Self::Component(_) | Self::Unwritten)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Finding {
    pub origins: [Origin; 2],
    pub cause: Cause,
    /// How far the port's read is from upstream's, where the value goes into its coordinates.
    pub shift: Option<[i64; 2]>,
    /// The port's value in its run.
    pub node: NodeId,
    /// Its operands are the same on both sides, so the fault is not earlier.
    pub is_root: bool,
    /// It is a root, and its repair alone mends the result.
    pub is_proved: bool,
    /// It is a root, and its repair mends the result together with those of other roots.
    pub is_separate: bool,
    /// No repair of it has made any channel right.
    pub is_guess: bool,
}

impl Runs<'_> {
    pub fn blame(self, suspect: &Suspect) -> Finding {
        let (sides, mut pair, mut users) = (self.sides, suspect.nodes, suspect.users);
        let mut cause = match (nodes(sides, pair).map(Node::picked), cells(sides, pair)) {
            ([Some(theirs), Some(ours)], _) => Cause::Component([theirs, ours]),
            (_, Some(cells)) if suspect.is_root => Cause::Input(cells),
            _ => Cause::Operation,
        };
        // If only upstream clamps a coordinate, the port's read is blamed and not the coordinate.
        for reads in suspect.reads.into_iter().chain([pair]) {
            if let Some(outside) = outside(sides[PORT].node(reads[PORT]))
                && is_clamp_of(sides, reads)
            {
                (pair, users, cause) = (reads, [0; 2], outside);
            }
        }
        if !suspect.is_root && cause == Cause::Operation {
            if let Some((picks, channels)) = other_channel(sides, pair) {
                (pair, users, cause) = (picks, [0; 2], Cause::Component(channels));
            } else if let Some((constant, user)) = foreign_constant(sides, pair[PORT]) {
                let mut finding = self.finding(pair, users, cause);
                let ours = &mut finding.origins[PORT];
                ours.callers.insert(0, ours.line);
                ours.line = line(sides[PORT], constant, user);
                self.declare([0, constant], ours);
                return finding;
            }
        }
        if let Some(uses) = self.unconverted_use(pair) {
            let read = Line::of(sides[PORT].node(sides[PORT].forwarding_path(pair[PORT]).1));
            let mut finding = self.finding(uses, [0; 2], cause);
            finding.origins[PORT].callers.push(read);
            finding.is_root = suspect.is_root;
            return finding;
        }
        let mut finding = self.finding(pair, users, cause);
        self.declare(pair, &mut finding.origins[PORT]);
        if let Some([theirs, ours]) = suspect.reads.and_then(|reads| cells(sides, reads))
            && self.case.inputs[PORT].image(ours.memory).is_some()
            && cause == Cause::Operation
        {
            let along = |cell: Cell, axis: usize| i64::from(cell.at[axis] as i32);
            finding.shift = Some([0, 1].map(|axis| along(ours, axis) - along(theirs, axis)));
        }
        finding.is_root = suspect.is_root;
        finding
    }

    /// A texel that each side has in its own convention is meant to differ. If the port heeds that in one
    /// use, this is the first use in which it does just what upstream does.
    fn unconverted_use(self, pair: [NodeId; 2]) -> Option<[NodeId; 2]> {
        let sides = self.sides;
        let reads = [UPSTREAM, PORT].map(|side| sides[side].forwarding_path(pair[side]).1);
        let cells = cells(sides, reads)?;
        let is_converted = |side: usize| {
            self.case.inputs[side]
                .memories
                .get(cells[side].memory)
                .is_some_and(|it| it.is_converted)
        };
        // Each operation on the texel, with its other operands.
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| {
            let traced = sides[side];
            let uses = traced.ids().filter_map(|id| {
                let is_other = |arg: &&NodeId| traced.forwarding_path(**arg).1 != reads[side];
                let others = traced.args(id).iter().filter(is_other);
                let others = Vec::from_iter(others.map(|&arg| traced.name(arg)));
                let what = traced.node(id).what;
                (matches!(what, What::Op(_)) && others.len() < traced.args(id).len())
                    .then_some((id, (what, others)))
            });
            Vec::from_iter(uses)
        });
        let twins = ours
            .iter()
            .map(|(id, how)| Some([theirs.iter().find(|it| it.1 == *how)?.0, *id]));
        let has_own_use = twins.clone().any(|twin| twin.is_none());
        twins
            .flatten()
            .next()
            .filter(|_| has_own_use && (is_converted(UPSTREAM) || is_converted(PORT)))
    }

    /// A difference that the two APIs make between equal shaders.
    pub fn between_apis(self) -> Option<Finding> {
        let provoked = self.provoked().map(|pair| (pair, Cause::ProvokingVertex));
        let (pair, cause) = provoked.or_else(|| Some((clipped(self.sides)?, Cause::ClipDepth)))?;
        Some(self.finding(pair, [0; 2], cause))
    }

    /// A value that the port stores to another component or element than upstream does.
    pub fn misplaced(self) -> Option<Finding> {
        let picks = misplaced_store(self.case, self.sides)?;
        let [theirs, ours] = nodes(self.sides, picks).map(Node::picked);
        Some(self.finding(picks, [0; 2], Cause::Component([theirs?, ours?])))
    }

    /// Where no repair helps: each side's first value that the other lacks and that reaches an output.
    pub fn unpaired(self) -> Finding {
        let (sides, [theirs, ours]) = (self.sides, self.outputs[0]);
        let [expected, found] = numbers(sides, self.outputs[0]);
        let mut firsts = [UPSTREAM, PORT].map(|side| first_own(sides, side, &self.roots(side)));
        if self.case.is_bare()
            && let Some(operand) = unfinished(sides, firsts.map(|[first, _]| first))
        {
            firsts[PORT] = [operand, firsts[PORT][0]];
        }
        let [firsts, users] = [0, 1].map(|part| firsts.map(|first| first[part]));
        let cause = match outside(sides[PORT].node(firsts[PORT])) {
            _ if ours == 0 => Cause::Unwritten,
            Some(outside) => outside,
            None if are_equal(expected, found) && theirs != 0 => Cause::Output,
            None => Cause::Operation,
        };
        let mut finding = self.finding(firsts, users, cause);
        self.declare(firsts, &mut finding.origins[PORT]);
        if cause == Cause::Unwritten {
            finding.origins[PORT].number = None;
        }
        Finding {
            is_guess: true,
            node: firsts[PORT].max(users[PORT] * u32::from(sides[PORT].is_fixed(firsts[PORT]))),
            ..finding
        }
    }

    pub fn roots(self, side: usize) -> Vec<NodeId> {
        self.outputs.iter().map(|pair| pair[side]).collect()
    }

    fn finding(self, pair: [NodeId; 2], users: [NodeId; 2], cause: Cause) -> Finding {
        let of = |side: usize| origin(self.sides[side], pair[side], users[side], &self.roots(side));
        Finding {
            origins: [UPSTREAM, PORT].map(of),
            cause,
            ..Finding::default()
        }
    }

    /// Moves the blame for a named constant from its use to its declaration, unless that is right.
    fn declare(self, pair: [NodeId; 2], origin: &mut Origin) {
        let [Node { number: theirs, .. }, ours] = nodes(self.sides, pair);
        let What::Constant(index) = ours.what else {
            return;
        };
        let shader = self.case.inputs[PORT].stages[usize::from(ours.step.stage)].shader;
        let Some(named) = shader.constants[index as usize].named else {
            return;
        };
        let declared = named.value.unwrap_or(ours.number);
        let is_negated = pair[UPSTREAM] != 0 && *theirs == -ours.number;
        // Upstream may have the same small integer by chance. Then the declaration is cleared only if the
        // value was folded from it and other constants.
        let is_upstreams = match is_distinctive(declared) {
            true => self.sides[UPSTREAM].has_magnitude(declared, Node::is_constant),
            false => named.value.is_some_and(|it| it.abs() != ours.number.abs()),
        };
        // If upstream's value is the declared one with a round number, the slip is in that number or in the operator.
        let others = [
            theirs / declared,
            theirs * declared,
            theirs + declared,
            theirs - declared,
        ];
        let is_folded_alike = is_distinctive(*theirs) && others.into_iter().any(is_round);
        if !is_negated && !is_upstreams && !is_folded_alike && named.site != origin.line.site {
            origin.callers.insert(0, origin.line);
            origin.line.site = named.site;
        }
    }

    /// A flat varying that the two sides take from different vertices, and that reaches the outputs.
    fn provoked(self) -> Option<[NodeId; 2]> {
        let sides @ [upstream, port] = self.sides;
        let first_corners = self
            .case
            .inputs
            .each_ref()
            .map(|inputs| match &inputs.work {
                Work::Draw(draw) => *draw.indices.and_then(<[u32]>::first).unwrap_or(&0),
                _ => 0,
            });
        let users = [UPSTREAM, PORT].map(|side| sides[side].reach(&self.roots(side), |_| true));
        let is_flat = |side: usize, id| {
            matches!(sides[side].node(id).what, What::Varying(_))
                && sides[side].args(id).len() == 1
                && users[side][id as usize].is_some()
        };
        // The port's vertex shader is right if upstream's makes the same value for some vertex.
        let is_provoked = |&pair: &[NodeId; 2]| {
            let [theirs, ours] = numbers(sides, pair);
            !are_equal(theirs, ours) && port.shares(port.args(pair[PORT])[0], upstream)
        };
        let found = in_step(sides, is_flat).find(is_provoked);
        found.filter(|_| first_corners[UPSTREAM] != first_corners[PORT])
    }
}

/// [`Cause::Outside`], if `node` reads past the edge.
fn outside(node: &Node) -> Option<Cause> {
    match node.what {
        What::Read { cell, is_outside } if is_outside => Some(Cause::Outside(cell.memory)),
        _ => None,
    }
}

/// From a node through its users to a root.
fn way(users: &[Option<NodeId>], from: NodeId) -> impl Iterator<Item = NodeId> {
    std::iter::successors(Some(from), |&id| {
        users[id as usize].filter(|&user| user != id)
    })
}

/// A node's line, or else its user's, or else that of what it was made from.
fn line(traced: &Traced, id: NodeId, user: NodeId) -> Line {
    let earlier = std::iter::successors(Some(id), |&id| traced.args(id).first().copied());
    let mut ids = [id, user].into_iter().chain(earlier);
    let placed = ids.find(|&id| traced.node(id).site.line > 0);
    Line::of(traced.node(placed.unwrap_or(id)))
}

fn origin(traced: &Traced, id: NodeId, user: NodeId, roots: &[NodeId]) -> Origin {
    let users = traced.reach(roots, |_| true);
    let is_placed = |&id: &NodeId| traced.node(id).site.line > 0;
    let mut onwards = [user].into_iter().chain(way(&users, id));
    let user = onwards.find(is_placed).unwrap_or(0);
    let line = line(traced, id, user);
    let is_constant = traced.node(id).is_constant();
    let callers = traced.graph.callers(if is_constant { user } else { id });
    let is_elsewhere = is_constant && traced.node(user).site != line.site;
    let mut path: Vec<(Line, f64)> = Vec::new();
    for node in way(&users, id).filter(is_placed).map(|id| traced.node(id)) {
        path.pop_if(|last| last.0 == Line::of(node));
        path.push((Line::of(node), node.number));
    }
    if path.len() > 2 * PATH_ENDS {
        path.drain(PATH_ENDS..path.len() - PATH_ENDS);
    }
    Origin {
        line,
        number: Some(traced.node(id).number),
        callers: callers
            .filter(|site| site.line > 0 && !is_elsewhere)
            .map(|site| Line { site, ..line })
            .collect(),
        path,
    }
}

/// Whether upstream's read is at the port's coordinates, but for bringing them inside.
fn is_clamp_of([upstream, port]: [&Traced; 2], [theirs, ours]: [NodeId; 2]) -> bool {
    let mut coordinates = port.args(ours).iter();
    upstream.node(theirs).cell().is_some() && coordinates.all(|&arg| port.shares(arg, upstream))
}

/// The depth of a corner that only the port has before the near plane, in a triangle that only upstream draws.
fn clipped(sides: [&Traced; 2]) -> Option<[NodeId; 2]> {
    let numbers = |pair| numbers(sides, pair);
    let triangle = triangles(sides).find(|&pair| numbers(pair) == [1.0, 0.0])?;
    let part = |index: usize| [UPSTREAM, PORT].map(|side| sides[side].args(triangle[side])[index]);
    // The reference has moved OpenGL's depth to halfway between it and `w`.
    let is_unmapped = |corner: &usize| {
        let ([theirs, ours], [_, w]) = (numbers(part(corner + 2)), numbers(part(corner + 3)));
        ours < 0.0 && (theirs - (ours + w) / 2.0).abs() <= 1e-6 * w.abs()
    };
    Some(part([0, 4, 8].into_iter().find(is_unmapped)? + 2))
}

/// A constant that upstream does not have, among what only the port computes on the way to a node.
fn foreign_constant(sides: [&Traced; 2], id: NodeId) -> Option<(NodeId, NodeId)> {
    let port = sides[PORT];
    let users = port.dependencies(id, |id| !port.shares(id, sides[UPSTREAM]));
    let is_foreign = |&(id, _): &(NodeId, NodeId)| {
        let node = port.node(id);

        node.is_constant()
            && is_distinctive(node.number)
            && !sides[UPSTREAM].has_magnitude(node.number, |_| true)
    };
    users.into_iter().skip(1).filter(is_foreign).min()
}

/// Where each side converts one texel and they take different channels of it: the picks.
fn other_channel(sides: [&Traced; 2], nodes: [NodeId; 2]) -> Option<([NodeId; 2], [u32; 2])> {
    let [theirs, ours] = [UPSTREAM, PORT].map(|side| sides[side].converted_from(nodes[side]));
    let ((theirs, _), (ours, mut picks)) = (theirs?, ours?);
    let cells = cells(sides, [theirs, ours])?;
    let channels = cells.map(|cell| cell.channel as u32);
    // The first swizzle that takes another channel than upstream's is the wrong one.
    picks.retain(|&pick| sides[PORT].node(pick).picked() != Some(channels[UPSTREAM]));
    (cells[UPSTREAM].at == cells[PORT].at && channels[UPSTREAM] != channels[PORT])
        .then_some(([theirs, *picks.first()?], channels))
}

/// Whether an author may have written it beside a constant: a multiple of a quarter, but for rounding.
fn is_round(number: f64) -> bool {
    let quarters = 4.0 * number;
    number != 0.0 && (quarters - quarters.round()).abs() < 1e-5
}
