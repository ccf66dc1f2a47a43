pub mod metrics;
pub mod reference;
pub mod scene;
