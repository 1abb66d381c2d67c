//! bore
