//! What semloop accepts. Input past a limit is refused before any work is done on it.

/// Steps in one transaction.
pub const MAX_STEPS: usize = 100_000;
/// Entities that one transaction creates, and so copies in one array.
pub const MAX_NEW_ENTITIES: usize = 1_000_000;
/// Triangles in one shape, and in one file.
pub const MAX_TRIANGLES: usize = 10_000_000;
/// Groups and instances inside each other.
pub const MAX_NESTING: usize = 64;
/// Shapes that one group or instance shows, at every depth, and that instances add to one export, picture or query.
pub const MAX_OCCURRENCES: u64 = 2_000_000;
/// Holes in one step.
pub const MAX_HOLES: usize = 10_000;
/// Lines and arcs in one profile.
pub const MAX_PROFILE_EDGES: usize = 100_000;
/// Lines and arcs in a sweep's path, and in a profile that is swept or lofted.
pub const MAX_SWEPT_EDGES: usize = 1000;
/// Points in one sketch: ends, centres and the points of splines.
pub const MAX_SKETCH_POINTS: usize = 1000;
/// Points in one spline.
pub const MAX_SPLINE_POINTS: usize = 100;
/// Curves in one sketch.
pub const MAX_SKETCH_CURVES: usize = 500;
/// Constraints and dimensions in one sketch.
pub const MAX_SKETCH_CONSTRAINTS: usize = 2000;
/// Lines and arcs that stand for a sketch's curves, and places where they meet.
pub const MAX_SKETCH_PIECES: usize = 20_000;
/// Turns of a helix.
pub const MAX_TURNS: f64 = 500.0;
/// Profiles in one loft.
pub const MAX_SECTIONS: usize = 64;
/// Bytes in a file to import, packed or unpacked.
pub const MAX_FILE_BYTES: u64 = 2 << 30;
/// How many times its own size a package may unpack to, once that is over [`FREELY_UNPACKED_BYTES`].
pub const MAX_UNPACKING_RATIO: u64 = 200;
/// Bytes that any package may unpack to, however small it is.
pub const FREELY_UNPACKED_BYTES: u64 = 64 << 20;
/// Bytes in a texture's file.
pub const MAX_TEXTURE_BYTES: u64 = 64 << 20;
/// Pixels in a texture: 8192 by 8192.
pub const MAX_TEXTURE_PIXELS: u64 = 1 << 26;
/// Bytes in a script's code.
pub const MAX_SCRIPT_BYTES: usize = 1 << 20;
/// Solids that one script reads, and that it shows.
pub const MAX_SCRIPT_SHAPES: usize = 1000;
/// The longest time limit of a script.
pub const MAX_SCRIPT_SECONDS: f64 = 600.0;
/// Address space of a script's process, of which Python and build123d take about a quarter.
pub const MAX_SCRIPT_MEMORY_BYTES: u64 = 4 << 30;
/// Bytes in a script's files together, and in the shapes that it shows.
pub const MAX_SCRIPT_FILE_BYTES: u64 = 256 << 20;
/// Bytes in a plan or an MCP request.
pub const MAX_REQUEST_BYTES: usize = 256 << 20;
/// Numbers, texts, lists and objects in a plan or an MCP request. Each takes hundreds of bytes in memory.
pub const MAX_REQUEST_VALUES: usize = 5_000_000;
/// Bytes of JSON in a reply, pictures aside.
pub const MAX_REPLY_BYTES: usize = 20_000;
/// Characters in a name, a tag, a material or an operation id.
pub const MAX_NAME_CHARS: usize = 128;
/// Parameters in a document.
pub const MAX_PARAMETERS: usize = 1000;
/// Characters in an expression.
pub const MAX_EXPRESSION_CHARS: usize = 1000;
/// The smallest size of a feature: a micrometre.
pub const MIN_SIZE_MM: f64 = 1e-3;
/// The largest size, and the farthest coordinate: ten kilometres.
pub const MAX_EXTENT_MM: f64 = 1e7;
