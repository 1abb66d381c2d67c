//! What holds the engine and its providers to their promises.

pub mod broken;
pub mod scenario;

pub mod faulty;
pub mod simulation;
