//! The host's conventions, as `--host` gives them.

use std::str::FromStr;

use shaderport_manifest::Role;

/// What `--host` says. Where it is silent, the host does as upstream does.
#[derive(Clone, Default)]
pub struct Host {
    pub reversed_depth: Option<bool>,
    pub motion_in_pixels: Option<bool>,
    pub clamped_loads: bool,
    pub hdr_color: bool,
}

impl Host {
    /// Whether it gives a convention for inputs of this role.
    pub fn names(&self, role: Role) -> bool {
        match role {
            Role::Depth => self.reversed_depth.is_some(),
            Role::Motion => self.motion_in_pixels.is_some(),
            Role::Color => self.hdr_color,
            _ => false,
        }
    }
}

impl FromStr for Host {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut host = Self::default();
        for convention in text
            .split(',')
            .map(str::trim)
            .filter(|convention| !convention.is_empty())
        {
            match convention {
                "depth=standard" => host.reversed_depth = Some(false),
                "depth=reversed" => host.reversed_depth = Some(true),
                "motion=uv" => host.motion_in_pixels = Some(false),
                "motion=pixels" => host.motion_in_pixels = Some(true),
                "loads=clamped" => host.clamped_loads = true,
                "color=hdr" => host.hdr_color = true,
                _ => {
                    return Err(format!(
                        "`{convention}` is none of depth=standard, depth=reversed, motion=uv, motion=pixels, loads=clamped, color=hdr"
                    ));
                }
            }
        }
        Ok(host)
    }
}
