//! Enums whose variants a manifest or a verdict spells by name.

/// Declares the enum, with `ALL`, `name`, `Display` and `FromStr`. `$noun` names a variant in errors.
macro_rules! named_enum {
    ($(#[$meta:meta])* $ty:ident, $noun:literal { $($(#[$doc:meta])* $variant:ident $name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $ty {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl $ty {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// As a manifest, a flag and a verdict spell it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }

        impl std::fmt::Display for $ty {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str(self.name())
            }
        }

        impl std::str::FromStr for $ty {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().copied().find(|own| own.name() == name);
                let known = || [$($name),*].join(", ");
                found.ok_or_else(|| format!("there is no {0} `{name}`; the {0}s are {1}", $noun, known()))
            }
        }
    };
}

pub(crate) use named_enum;
