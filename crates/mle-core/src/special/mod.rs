//! Special functions that stay accurate in log space, in the far tails and at large shapes.
