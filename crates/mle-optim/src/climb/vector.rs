//! The arithmetic that argmin's solvers ask of a vector. Its own backends stop at an older nalgebra.

use argmin_math::{
    ArgminAdd, ArgminDot, ArgminL1Norm, ArgminL2Norm, ArgminMinMax, ArgminMul, ArgminSignum,
    ArgminSub, ArgminZeroLike,
};
use nalgebra::DVector;

#[derive(Clone)]
pub(crate) struct Vector(pub(crate) DVector<f64>);

macro_rules! operations {
    ($($operation:ident<$other:ty, $output:ty>::$method:ident = $body:expr;)*) => {$(
        impl $operation<$other, $output> for Vector {
            fn $method(&self, other: &$other) -> $output {
                let body: fn(&DVector<f64>, &$other) -> $output = $body;
                body(&self.0, other)
            }
        }
    )*};
}

operations! {
    ArgminAdd<Vector, Vector>::add = |a, b| Vector(a + &b.0);
    ArgminSub<Vector, Vector>::sub = |a, b| Vector(a - &b.0);
    ArgminMul<Vector, Vector>::mul = |a, b| Vector(a.component_mul(&b.0));
    ArgminAdd<f64, Vector>::add = |a, b| Vector(a.add_scalar(*b));
    ArgminSub<f64, Vector>::sub = |a, b| Vector(a.add_scalar(-b));
    ArgminMul<f64, Vector>::mul = |a, b| Vector(a * *b);
    ArgminDot<Vector, f64>::dot = |a, b| a.dot(&b.0);
}

impl ArgminL1Norm<f64> for Vector {
    fn l1_norm(&self) -> f64 {
        self.0.lp_norm(1)
    }
}

impl ArgminL2Norm<f64> for Vector {
    fn l2_norm(&self) -> f64 {
        self.0.norm()
    }
}

impl ArgminSignum for Vector {
    fn signum(self) -> Self {
        Self(self.0.map(f64::signum))
    }
}

impl ArgminZeroLike for Vector {
    fn zero_like(&self) -> Self {
        Self(DVector::zeros(self.0.len()))
    }
}

impl ArgminMinMax for Vector {
    fn min(a: &Self, b: &Self) -> Self {
        Self(a.0.inf(&b.0))
    }

    fn max(a: &Self, b: &Self) -> Self {
        Self(a.0.sup(&b.0))
    }
}
