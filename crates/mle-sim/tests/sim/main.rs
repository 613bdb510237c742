//! Samplers against their own CDFs, and resampling against theory.

mod sampling;
