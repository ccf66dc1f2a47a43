//! The command line, driven as a user drives it.

mod add;
mod check;
mod docs;
mod draft;
mod draft_frame;
mod draft_resources;
mod functions;
mod guards;
mod hand_ports;
mod hlsl;
mod host;
mod inspect;
mod library;
mod limits;
mod mpv;
mod prove;
mod prove_functions;
mod prove_hlsl;
mod prove_linked;
mod regen;
mod sandbox;
mod shadertoy;
mod sources;
mod translate;
mod update;
mod variants;
