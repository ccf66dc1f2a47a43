//! `port.lock`: which upstream a port was made from, and what was generated from it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const FORMAT: u32 = 1;
const HEADER: &str = "# Written by shaderport. Commit it, and do not edit it.\n";

/// The contents of a `port.lock`. Every hash in it comes from [`fingerprint`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lock {
    format: u32,
    /// Where the upstream was copied from. Absent for GLSL that the project keeps itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// Upstream's files, by their path in the upstream folder.
    #[serde(default)]
    pub upstream: BTreeMap<String, String>,
    /// The generated files, by their name in the port's folder. A file that differs was edited by hand.
    #[serde(default)]
    pub generated: BTreeMap<String, String>,
    /// Upstream code that rewrites left unused, by `<pass>/<rewrite>`. It is in no WGSL, so only this notices a change to it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pruned: BTreeMap<String, String>,
}

/// Where an upstream came from, and where `update` looks for a newer one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// A git URL, or a folder: absolute, or relative to the project root.
    pub source: String,
    /// The folder inside the source that was copied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The folders inside the source that `#include` was told to search.
    #[serde(
        default,
        rename = "include-dirs",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub include_dirs: Vec<String>,
    /// The git commit, if the files came from one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
}

impl Origin {
    /// An origin that is all of `source`, at no particular revision.
    pub fn new(source: impl Into<String>) -> Self {
        Self {
            source: source.into(),
            path: None,
            include_dirs: Vec::new(),
            revision: None,
        }
    }
}

impl Default for Lock {
    fn default() -> Self {
        Self {
            format: FORMAT,
            origin: None,
            upstream: BTreeMap::new(),
            generated: BTreeMap::new(),
            pruned: BTreeMap::new(),
        }
    }
}

impl Lock {
    /// Reads a lock. The error says where it is malformed.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let text = plain_text(bytes);
        let Versioned { format } = toml::from_str(&text).map_err(|error| error.to_string())?;
        if format != FORMAT {
            return Err(format!(
                "it has format {format}, and this shaderport reads format {FORMAT}"
            ));
        }
        toml::from_str(&text).map_err(|error| error.to_string())
    }

    /// The text of the lock file.
    pub fn to_toml(&self) -> String {
        HEADER.to_owned() + &toml::to_string(self).expect("a lock is tables of strings")
    }
}

/// A file's text without what editors and checkouts vary: its encoding and its line ends.
pub fn plain_text(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The SHA-256 of a file's [`plain_text`], in hex.
pub fn fingerprint(bytes: &[u8]) -> String {
    let digest = Sha256::digest(plain_text(bytes));
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fingerprint_ignores_how_the_text_was_saved_and_nothing_else() {
        // printf 'a\nb\n' | sha256sum
        let expected = "911169ddaaf146aff539f58c26c489af3b892dff0fe283c1c264c65ae5aa59a2";
        let saved: [&[u8]; 5] = [
            b"a\nb\n",
            b"a\r\nb\r\n",
            b"a\rb\r",
            b"\xEF\xBB\xBFa\nb\n",
            b"\xFF\xFEa\0\r\0\n\0b\0\r\0\n\0",
        ];
        for bytes in saved {
            assert_eq!(fingerprint(bytes), expected, "{bytes:?}");
        }
        assert_ne!(fingerprint(b"a\nb \n"), expected);
    }

    #[test]
    fn a_lock_reads_back_as_written() {
        let mut lock = Lock {
            origin: Some(Origin::new("../my \"shaders\"\\é")),
            ..Lock::default()
        };
        lock.upstream
            .insert("include/a b.glsl".into(), fingerprint(b"a"));
        lock.pruned.insert("resolve".into(), fingerprint(b"b"));
        assert_eq!(Lock::parse(lock.to_toml().as_bytes()), Ok(lock));
    }

    #[test]
    fn a_later_format_is_refused_by_its_number() {
        let error = Lock::parse(b"format = 2\nupstream = 7\n").unwrap_err();
        assert!(error.contains("format 2"), "{error}");
    }
}
