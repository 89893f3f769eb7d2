//! Long runs under random kills, and random input. `scripts/soak` runs their long forms.

#[cfg(target_os = "linux")]
mod actors;
mod fuzz;
mod kills;
#[cfg(target_os = "linux")]
mod model;
#[cfg(target_os = "linux")]
mod soak;
