pub mod reference;
pub mod scene;
