//! Each kind of result as a [`Grid`](super::Grid).

mod model;
mod results;

pub use model::*;
pub use results::*;
