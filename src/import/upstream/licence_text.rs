//! Names a licence by its whole text. One added or missing word of its terms leaves it unnamed.
//!
//! A score of likeness would not do: "not for commercial use" changes MIT's text by 2 %, and its meaning entirely.
//! What may differ is what SPDX's matching guidelines allow: layout, punctuation, case, the title, the marks of a
//! list, copyright notices, the holder's name, and instructions after the end of the terms.

use std::collections::HashSet;

use spdx::LicenseId;

use super::licence::is_copyright;

/// Where a licence's text lets its holder put a name. The longest comes first.
const HOLDER_PHRASES: [&str; 5] = [
    "the copyright holders and contributors",
    "the copyright holder or contributors",
    "the authors or copyright holders",
    "the copyright holder",
    "the author",
];
/// Words of a name or a copyright notice that may be in lower case.
const PLAIN_WORDS: &str = "al all and author authors by contributors copyright date de der et holder holders inc \
    its ltd name of or other others owner present reserved rights the van von year yyyy";
/// Words that make terms of a name or a copyright notice, in any case.
const TERMS_WORDS: &str = "cannot commercial commercially educational except for forbidden if license licensed may \
    must never no non noncommercial nonprofit not only permission personal prohibited proprietary purposes restricted \
    shall unless use used without";
/// Words of a title, besides those of the licence's own names.
const TITLE_WORDS: &str = "the license version";
const MAX_NAME_WORDS: usize = 20;
const END_OF_TERMS: &str = "end of terms and conditions";

/// Of several ids with one text, such as `GPL-3.0-only` and `GPL-3.0-or-later`, the shortest grants the least.
pub fn recognise(text: &str) -> Option<LicenseId> {
    let words = terms(text);
    let vocabulary: HashSet<String> = words.iter().map(|word| word.to_lowercase()).collect();
    // Comparing all of the list's texts in full would take a second.
    let starts_alike = |id: &LicenseId| {
        let plain = (id.text().split(' '))
            .filter(|word| word.len() > 1 && word.bytes().all(|c| c.is_ascii_lowercase()));
        plain
            .take(50)
            .filter(|word| !vocabulary.contains(*word))
            .count()
            <= 5
    };
    (spdx::identifiers::LICENSES.iter())
        .filter_map(|licence| spdx::license_id(licence.name))
        .filter(|id| !id.is_deprecated() && starts_alike(id) && matches(&words, *id))
        .min_by_key(|id| id.name.len())
}

fn matches(text: &[String], id: LicenseId) -> bool {
    let reference = id.text().trim_start();
    let (title, body) = match reference.split_once('\n') {
        Some((first, rest)) if words(first).count() <= 8 => (first, rest),
        _ => ("", reference),
    };
    let body = terms(body).join(" ").to_lowercase();
    let is_title_word = |word: &String| {
        let mut known = [title, id.name, id.full_name, TITLE_WORDS]
            .into_iter()
            .flat_map(words);
        known.any(|known| known.eq_ignore_ascii_case(word))
    };
    let opening = text.iter().take(MAX_NAME_WORDS);
    let title_length = opening.take_while(|word| is_title_word(word)).count();
    let is_text = |body: &str| {
        let marked = (HOLDER_PHRASES.iter()).fold(body.to_owned(), |body, phrase| {
            body.replace(&format!(" {phrase} "), " | ")
        });
        let parts = Vec::from_iter(marked.split(" | ").map(|part| part.split(' ').collect()));
        (0..=title_length).any(|start| follows(&text[start..], &parts))
    };
    // Instructions may follow the terms.
    let end = body.find(END_OF_TERMS).map(|at| at + END_OF_TERMS.len());
    is_text(&body) || end.is_some_and(|end| is_text(&body[..end]))
}

/// Whether `text` is `parts`, with a name between each two.
fn follows(mut text: &[String], parts: &[Vec<&str>]) -> bool {
    for (index, part) in parts.iter().enumerate() {
        let stands_at = |start: &usize| {
            let found = text.iter().skip(*start).take(part.len());
            found
                .map(|word| word.to_lowercase())
                .eq(part.iter().copied())
        };
        let (shortest, longest) = if index == 0 {
            (0, 0)
        } else {
            (1, MAX_NAME_WORDS)
        };
        match (shortest..=longest).find(stands_at) {
            Some(start) if is_name(&text[..start]) => text = &text[start + part.len()..],
            _ => return false,
        }
    }
    text.is_empty()
}

/// The words of a text, without the lines that state no terms.
fn terms(text: &str) -> Vec<String> {
    let states_terms = |line: &&str| {
        let is_address =
            |word: &&str| word.contains('@') || word.trim_end_matches('.').contains('.');
        let spelt = line.split_whitespace().filter(|word| !is_address(word));
        let spelt: Vec<String> = spelt.flat_map(words).collect();
        let is_notice = is_copyright(line)
            || ["Copyright", "(C) ", "©"]
                .iter()
                .any(|mark| line.starts_with(mark));
        let identifier = line.strip_prefix("SPDX-License-Identifier:");
        !(is_notice && is_name(&spelt)
            || spelt.join(" ").eq_ignore_ascii_case("all rights reserved")
            || identifier
                .is_some_and(|expression| spdx::Expression::parse(expression.trim()).is_ok()))
    };
    let lines = text
        .lines()
        .map(|line| line.trim_start_matches([' ', '\t', '#', '*', '/']));
    lines.filter(states_terms).flat_map(words).collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
    // A single character is the mark of a list, or an article.
    words
        .map(|word| {
            word.replace('-', "")
                .replace("icence", "icense")
                .replace("https", "http")
        })
        .filter(|word| word.len() > 1)
}

/// A name is short and capitalised, but for one word, which may be an account's name.
fn is_name(words: &[String]) -> bool {
    let is_in = |list: &str, word: &str| {
        list.split(' ')
            .any(|known| known.eq_ignore_ascii_case(word))
    };
    let is_prose =
        |word: &&String| word.starts_with(char::is_lowercase) && !is_in(PLAIN_WORDS, word);
    words.len() <= MAX_NAME_WORDS
        && words.iter().filter(is_prose).count() <= 1
        && !words.iter().any(|word| is_in(TERMS_WORDS, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIT: &str = include_str!("../../../LICENSE-MIT");
    const APACHE: &str = include_str!("../../../LICENSE-APACHE");

    fn name(text: &str) -> Option<&'static str> {
        recognise(text).map(|id| id.name)
    }

    fn text_of(id: &str) -> &'static str {
        spdx::license_id(id).unwrap().text()
    }

    #[test]
    fn layout_title_and_holder_may_differ() {
        assert_eq!(name(MIT), Some("MIT"));
        assert_eq!(name(APACHE), Some("Apache-2.0"));
        let retitled = MIT.replace(
            "MIT License",
            "# The MIT Licence (MIT)\nCopyright © 2020 a1 <a@example.com>",
        );
        assert_eq!(name(&retitled.replace('\n', "\r\n")), Some("MIT"));
        let bsd = text_of("BSD-3-Clause")
            .replace("name of the copyright holder", "name of Example Corp.");
        assert_eq!(name(&bsd.replace("\n2.", "\n*")), Some("BSD-3-Clause"));
        for id in [
            "BSD-2-Clause",
            "Zlib",
            "ISC",
            "Unlicense",
            "MIT-0",
            "MPL-2.0",
            "GPL-3.0-only",
            "CC-BY-NC-SA-3.0",
        ] {
            assert_eq!(name(text_of(id)), Some(id));
        }
    }

    #[test]
    fn any_change_to_the_terms_leaves_it_unnamed() {
        let edits = [
            ("MIT License", "MIT License, for research"),
            ("contributors", "contributors. NOT FOR COMMERCIAL USE"),
            ("contributors", "contributors. Academic research purposes."),
            ("contributors", "contributors. EDUCATIONAL PURPOSES."),
            ("free of charge,", "free of charge, not for commercial use,"),
            ("sublicense, and/or sell", "and/or sublicense"),
            ("AUTHORS OR", "AUTHORS, EXCEPT IN COMMERCE, OR"),
        ];
        for (before, after) in edits {
            assert!(MIT.contains(before), "{before}");
            assert_eq!(name(&MIT.replace(before, after)), None, "{after}");
        }
        for text in [MIT, APACHE] {
            assert_eq!(name(&format!("{text}\nNot for commercial use.")), None);
            assert_eq!(name(&format!("Not for commercial use.\n{text}")), None);
        }
        assert_eq!(name(""), None);
    }
}
