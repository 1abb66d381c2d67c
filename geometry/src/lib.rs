//! Host-neutral work on triangles and profiles. Lengths are millimetres and angles radians.

pub mod bore;
pub mod bounds;
pub mod clip;
pub mod facet;
pub mod files;
pub mod ideal;
pub mod inspect;
pub mod instances;
pub mod loose;
pub mod matching;
pub mod mesh;
pub mod path;
pub mod probe;
pub mod profile;
pub mod proximity;
pub mod render;
pub mod rib;
pub mod rigid;
pub mod section;
pub mod select;
pub mod shadow;
pub mod sketch;
pub mod transform;
pub mod triangulate;
