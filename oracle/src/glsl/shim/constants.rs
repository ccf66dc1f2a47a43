//! Writes the manifest's values of specialization constants into the text, since OpenGL has none.

use super::Shader;

impl Shader {
    /// `constants` is each one's name and value. Of two with one name, the first counts.
    pub(super) fn specialise(&mut self, constants: &[(String, String)]) {
        let mut found = Vec::new();
        for at in 0..self.code.len() {
            let Some((id, assignment, end)) = self.constant_at(at) else {
                continue;
            };
            let (ty, name) = (self.word(assignment - 2), self.word(assignment - 1));
            let Some((name, value)) = constants.iter().find(|(known, _)| known == name) else {
                continue;
            };
            let value = format!("{ty}({value})");
            self.erase(assignment + 1..end);
            self.set(assignment + 1, &value);
            self.size_workgroup(&id, &value);
            found.push(name);
        }
        let is_missed =
            |(name, _): &(String, String)| self.mentions(name) && !found.contains(&name);
        self.misses_constant = self.mentions("constant_id") && constants.iter().any(is_missed);
    }

    /// Of `constant_id = ID) const TYPE NAME = VALUE;`, the id and where the second `=` and the `;` are.
    fn constant_at(&self, at: usize) -> Option<(String, usize, usize)> {
        if self.word(at) != "constant_id" || self.code[at].1 {
            return None;
        }
        let next = |from: usize, word| (from..self.code.len()).find(|&at| self.word(at) == word);
        let (assignment, end) = (next(at + 2, "=")?, next(at, ";")?);
        (assignment + 1 < end).then(|| (self.word(at + 2).to_owned(), assignment, end))
    }

    fn size_workgroup(&mut self, id: &str, value: &str) {
        for at in 0..self.code.len() {
            let axis = self
                .word(at)
                .strip_suffix("_id")
                .filter(|axis| axis.starts_with("local_size_"));
            if let Some(axis) = axis.filter(|_| self.word(at + 2) == id).map(str::to_owned) {
                self.set(at, axis);
                self.set(at + 2, value);
            }
        }
    }
}
