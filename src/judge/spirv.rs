//! Validates the SPIR-V that naga makes from WGSL, which is what a Vulkan driver is given.

use std::process::Command;

use naga::back::{pipeline_constants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use spirv_tools::val::Validator as _;

pub const INSTALL: &str = if cfg!(windows) {
    "spirv-val is not installed (it is in the Vulkan SDK)"
} else if cfg!(target_os = "macos") {
    "spirv-val is not installed (`brew install spirv-tools`)"
} else {
    "spirv-val is not installed (Debian and Ubuntu: `apt-get install spirv-tools`)"
};

pub fn validator_version() -> Option<String> {
    let output = Command::new("spirv-val").arg("--version").output().ok()?;
    Some(
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .next()?
            .to_owned(),
    )
}

pub fn validate(wgsl: &str) -> Result<(), Box<dyn std::error::Error>> {
    let module = naga::front::wgsl::parse_str(wgsl)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
    let (module, info) =
        pipeline_constants::process_overrides(&module, &info, None, &Default::default())?;
    let options = spv::Options {
        lang_version: (1, 3),
        ..Default::default()
    };
    let words = spv::write_vec(&module, &info, &options, None)?;
    Ok(spirv_tools::val::create(Some(spirv_tools::TargetEnv::Vulkan_1_1)).validate(words, None)?)
}
