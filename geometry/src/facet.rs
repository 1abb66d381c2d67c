//! facet
