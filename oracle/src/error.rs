//! Why the oracle could not judge a port.

use std::fmt;

/// Bad input: a manifest, a shader or a captured frame that cannot be used as it is.
#[derive(Clone, Debug)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    pub(crate) fn in_file(path: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self(format!("{path}: error: {cause}"))
    }
}

impl From<shaderport_manifest::Error> for Error {
    fn from(error: shaderport_manifest::Error) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Why a run ended early. Each kind has its own exit code.
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    Input(Error),
    /// The device refused the port.
    Refused {
        pass: String,
        cause: String,
    },
    /// A pass was kept from the GPU, since a loop of it was not shown to end.
    Endless {
        pass: String,
        cause: String,
    },
    /// This machine cannot run it, or has lost its device.
    Unavailable(String),
}

impl Stop {
    /// Bad input goes outside, and the reason why this machine cannot run it inside.
    pub fn sort<T>(result: Result<T, Self>) -> Result<Result<T, String>, Error> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Self::Unavailable(cause)) => Ok(Err(cause)),
            Err(Self::Endless { pass, cause }) => Ok(Err(format!("pass `{pass}`: {cause}"))),
            Err(stop) => Err(stop.into()),
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Input(error)
    }
}

impl From<shaderport_manifest::Error> for Stop {
    fn from(error: shaderport_manifest::Error) -> Self {
        Self::Input(error.into())
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Input(error) => error,
            Stop::Refused { pass, cause } | Stop::Endless { pass, cause } => {
                Self(format!("error: pass `{pass}`: {cause}"))
            }
            Stop::Unavailable(cause) => Self(format!("error: {cause}")),
        }
    }
}
