//! The command line, driven as a user drives it.

mod add;
mod check;
mod draft;
mod guards;
mod inspect;
mod regen;
mod sandbox;
mod translate;
mod update;
