//! What surrounds a declaration's type and name: attributes, modifiers, and the annotations after a `:`.

use super::semantics::Wiring;
use super::*;
use crate::source::Span;

/// What stands in square brackets.
#[derive(Clone, Default)]
pub(super) struct Attributes {
    pub workgroup_size: Option<Vec<Expr>>,
    pub stage: Option<Stage>,
    pub early_tests: Option<Span>,
    /// The group and the number.
    pub binding: Option<(u32, u32)>,
    pub counter_binding: Option<u32>,
    pub push_constant: bool,
    pub constant_id: Option<u32>,
    pub format: Option<&'static str>,
}

#[derive(Clone, Default)]
pub(super) struct Modifiers {
    pub attributes: Attributes,
    pub is_static: bool,
    pub constant: bool,
    pub shared: bool,
    pub uniform: bool,
    pub direction: Option<Direction>,
    pub precise: bool,
    pub coherent: bool,
    /// `column_major` stores the transpose of the tree's matrix, whose vectors are rows.
    pub transposed: Option<bool>,
    pub normalised: Option<Normalised>,
    pub wiring: Wiring,
    pub register: Binding,
    /// In bytes.
    pub offset: Option<u32>,
}

/// The largest number in an attribute or a register.
const LARGEST: u32 = 1 << 24;

impl Checker<'_> {
    pub fn modifiers(&mut self) -> Checked<Modifiers> {
        let mut found = Modifiers::default();
        loop {
            if self.peek() == "[" {
                self.attributes(&mut found)?;
            } else if self.modifier_at(self.at(), &mut found) {
                self.advance();
            } else {
                return Ok(found);
            }
        }
    }

    /// Whether the token is a modifier, which is then noted. Several are also good names, so a type must follow.
    pub fn modifier_at(&self, token: usize, found: &mut Modifiers) -> bool {
        let varying = &mut found.wiring.varying;
        match (self.text(token), found.direction) {
            _ if !self.is_word(token + 1) && self.text(token + 1) != "[" => return false,
            ("static", _) => found.is_static = true,
            ("const", _) => found.constant = true,
            ("groupshared", _) => found.shared = true,
            ("uniform", _) => found.uniform = true,
            ("inout", _) | ("in", Some(Direction::Out)) | ("out", Some(Direction::In)) => {
                found.direction = Some(Direction::InOut)
            }
            ("in", _) => found.direction = Some(Direction::In),
            ("out", _) => found.direction = Some(Direction::Out),
            _ if !self.is_word(token + 1) => return false,
            ("precise", _) => found.precise = true,
            ("globallycoherent", _) => found.coherent = true,
            ("row_major", _) => found.transposed = Some(false),
            ("column_major", _) => found.transposed = Some(true),
            ("unorm", _) => found.normalised = Some(Normalised::Unsigned),
            ("snorm", _) => found.normalised = Some(Normalised::Signed),
            ("nointerpolation", _) => varying.interpolation = Interpolation::Flat,
            ("noperspective", _) => varying.interpolation = Interpolation::Linear,
            ("centroid", _) => varying.sampling = Some(Sampling::Centroid),
            ("sample", _) => varying.sampling = Some(Sampling::Sample),
            ("linear" | "inline" | "extern" | "export" | "shared" | "volatile", _) => {}
            // The function is refused for the type of its stream.
            ("point" | "line" | "triangle" | "lineadj" | "triangleadj", _) => {}
            _ => return false,
        }
        true
    }

    /// Reads `[a(..)]` or `[[a(..), b]]`.
    pub fn attributes(&mut self, found: &mut Modifiers) -> Checked<()> {
        let end = self.after(self.at());
        self.advance();
        self.eat("[");
        while self.peek() != "]" {
            let start = self.at();
            let name = self.qualified_name()?;
            let range = self.since(start);
            let next = if self.peek() == "(" {
                self.after(self.at())
            } else {
                self.at()
            };
            self.attribute(&name, &range, found)?;
            self.go_to(next);
            self.eat(",");
        }
        self.go_to(end);
        Ok(())
    }

    /// Those that are not named here, such as `unroll` and `RootSignature`, change no result.
    fn attribute(&mut self, name: &str, range: &Tokens, found: &mut Modifiers) -> Checked<()> {
        let quoted = self.text(self.at() + 1).trim_matches('"');
        let Modifiers {
            attributes,
            wiring,
            offset,
            ..
        } = found;
        match name.to_ascii_lowercase().as_str() {
            "numthreads" => attributes.workgroup_size = Some(self.workgroup_size(range)?),
            "earlydepthstencil" => attributes.early_tests = Some(self.span(range)),
            "shader" => {
                attributes.stage = Some(match quoted {
                    "vertex" => Stage::Vertex,
                    "pixel" | "fragment" => Stage::Fragment,
                    "compute" => Stage::Compute,
                    other => return self.lacks(range, &format!("{other} shaders")),
                })
            }
            "maxvertexcount" => return self.lacks(range, "geometry shaders"),
            "domain" | "outputtopology" => {
                return self.lacks(range, "tessellation or mesh shaders");
            }
            "wavesize" => return self.lacks(range, "way to ask for a wave size"),
            "vk::binding" => {
                attributes.binding = match self.parenthesised(Self::small_number)?[..] {
                    [number] => Some((0, number)),
                    [number, group] => Some((group, number)),
                    _ => return self.error(range, "`vk::binding` takes a binding and a set"),
                }
            }
            "vk::counter_binding" => attributes.counter_binding = Some(self.one_number()?),
            "vk::constant_id" => attributes.constant_id = Some(self.one_number()?),
            "vk::location" => wiring.varying.location = Some(self.one_number()?),
            "vk::index" => wiring.varying.blend_source = Some(self.one_number()?),
            "vk::offset" => *offset = Some(self.one_number()?),
            "vk::push_constant" => attributes.push_constant = true,
            "vk::builtin" => wiring.builtin = Some(quoted.into()),
            "vk::image_format" if quoted == "unknown" => {}
            "vk::image_format" => {
                let spelt = quoted
                    .replace("snorm", "_snorm")
                    .replace("r11g11b10f", "r11f_g11f_b10f")
                    .replace("10a2", "10_a2");
                attributes.format = Storage::format_named(&spelt);
                if attributes.format.is_none() {
                    return self.lacks(range, &format!("format `{quoted}`"));
                }
            }
            "vk::input_attachment_index" | "vk::combinedimagesampler" => {}
            other if other.starts_with("vk::") => {
                return self.lacks(range, &format!("counterpart of `{name}`"));
            }
            _ => {}
        }
        Ok(())
    }

    fn workgroup_size(&mut self, range: &Tokens) -> Checked<Vec<Expr>> {
        let sides = self.parenthesised(Self::constant_integer)?;
        if sides.len() != 3 || sides.iter().any(|side| side.0 < 1) {
            return self.error(range, "`numthreads` takes three positive numbers");
        }
        if sides
            .iter()
            .any(|side| side.0 > limits::WORKGROUP_SIDE as i64)
        {
            return self.report(limits::exceeded(
                self.span(range),
                "the workgroup size",
                limits::WORKGROUP_SIDE,
            ));
        }
        Ok(sides.into_iter().map(|side| side.1).collect())
    }

    fn small_number(&mut self) -> Checked<u32> {
        let start = self.at();
        let (number, _) = self.constant_integer()?;
        match u32::try_from(number) {
            Ok(number @ ..=LARGEST) => Ok(number),
            _ => self.error(&self.since(start), format!("this cannot be {number}")),
        }
    }

    fn one_number(&mut self) -> Checked<u32> {
        self.expect("(")?;
        let number = self.small_number()?;
        self.expect(")").map(|()| number)
    }

    /// Reads each `: SEMANTIC`, `: register(..)` and `: packoffset(..)`.
    pub fn annotations(&mut self, found: &mut Modifiers) -> Checked<()> {
        while self.eat(":") {
            let name = self.word()?;
            if matches!(name.as_str(), "register" | "packoffset") {
                self.parenthesised(|checker| checker.register(found))?;
            } else {
                found.wiring.semantic = Some(name);
            }
        }
        Ok(())
    }

    /// One word of a register: `t3`, `space1`, `c2.y`, or a profile that it is for.
    fn register(&mut self, found: &mut Modifiers) -> Checked<()> {
        let (range, word) = (self.here(), self.word()?.to_ascii_lowercase());
        let class = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let number = word[class.len()..]
            .parse()
            .ok()
            .filter(|&number| number <= LARGEST);
        match (class, number) {
            ("b" | "t" | "u" | "s", Some(number)) => found.register.declared = Some(number),
            ("space", Some(number)) => found.register.group = number,
            ("c", Some(number)) => {
                let letter = if self.eat(".") {
                    self.word()?
                } else {
                    "x".into()
                };
                let Some(component) = ["xyzw", "rgba"]
                    .iter()
                    .find_map(|letters| letters.find(letter.as_str()))
                else {
                    return self.error(&range, format!("a register has no component `{letter}`"));
                };
                found.offset = Some(16 * number + 4 * component as u32);
            }
            _ if self.peek() == "," && matches!(word.get(..2), Some("vs" | "ps" | "cs")) => {}
            _ => return self.error(&range, format!("`{word}` is no register")),
        }
        Ok(())
    }
}
