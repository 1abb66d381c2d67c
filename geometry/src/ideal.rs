//! ideal
