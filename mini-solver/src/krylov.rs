//! Preconditioned conjugate gradients and BiCGStab, each from a first guess of zero.

use std::ops::ControlFlow;

use mini_common::{Error, Result};

use crate::device::{Device, Vector};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    /// Conjugate gradients, for a symmetric definite matrix
    Cg,
    /// Stabilised biconjugate gradients, for any other
    Bicgstab,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cg => "CG",
            Self::Bicgstab => "BiCGStab",
        }
    }

    /// Improves x until `monitor`, which is shown each iterate and the norm of its updated
    /// residual, says to stop.
    pub fn solve(self, device: &Device, b: &[f64], monitor: impl Monitor) -> Result<Vector> {
        match self {
            Self::Cg => cg(device, b, monitor),
            Self::Bicgstab => bicgstab(device, b, monitor),
        }
    }
}

pub trait Monitor: FnMut(&Vector, f64) -> Result<ControlFlow<()>> {}
impl<F: FnMut(&Vector, f64) -> Result<ControlFlow<()>>> Monitor for F {}

fn cg(device: &Device, b: &[f64], mut monitor: impl Monitor) -> Result<Vector> {
    let mut r = device.upload(b)?;
    let (mut x, mut z) = (device.zeros()?, device.zeros()?);
    let (mut p, mut q) = (device.zeros()?, device.zeros()?);
    let mut last_rho = f64::INFINITY;
    loop {
        device.precondition(&r, &mut z)?;
        let rho = device.dot(&r, &z)?;
        device.combine(1.0, &z, rho / last_rho, &mut p)?;
        device.multiply(&p, &mut q)?;
        let alpha = rho / device.dot(&p, &q)?;
        if !(alpha.is_finite() && alpha > 0.0) {
            return Err(Error::new(
                "CG broke down: the matrix is indefinite or singular",
                "try --method bicgstab",
            ));
        }
        device.combine(alpha, &p, 1.0, &mut x)?;
        device.combine(-alpha, &q, 1.0, &mut r)?;
        if monitor(&x, device.norm(&r)?)?.is_break() {
            return Ok(x);
        }
        last_rho = rho;
    }
}

fn bicgstab(device: &Device, b: &[f64], mut monitor: impl Monitor) -> Result<Vector> {
    let (mut r, shadow) = (device.upload(b)?, device.upload(b)?);
    let (mut x, mut z, mut t) = (device.zeros()?, device.zeros()?, device.zeros()?);
    let (mut p, mut v) = (device.zeros()?, device.zeros()?);
    let (mut last_rho, mut alpha, mut omega) = (1.0, 1.0, 1.0);
    for iteration in 0.. {
        let rho = device.dot(&shadow, &r)?;
        device.combine(-omega, &v, 1.0, &mut p)?;
        device.combine(1.0, &r, rho / last_rho * alpha / omega, &mut p)?;
        device.precondition(&p, &mut z)?;
        device.multiply(&z, &mut v)?;
        alpha = rho / device.dot(&shadow, &v)?;
        if !alpha.is_normal() {
            // Later in a run, the caller's restart picks a new shadow, which is the usual cure.
            if iteration > 0 {
                return Ok(x);
            }
            break;
        }
        device.combine(alpha, &z, 1.0, &mut x)?;
        device.combine(-alpha, &v, 1.0, &mut r)?;

        device.precondition(&r, &mut z)?;
        device.multiply(&z, &mut t)?;
        omega = device.dot(&t, &r)? / device.dot(&t, &t)?;
        // It is 0/0 when the first half of the step was exact.
        if omega.is_normal() {
            device.combine(omega, &z, 1.0, &mut x)?;
            device.combine(-omega, &t, 1.0, &mut r)?;
        }
        if monitor(&x, device.norm(&r)?)?.is_break() || !omega.is_normal() {
            return Ok(x);
        }
        last_rho = rho;
    }
    Err(Error::new(
        "BiCGStab broke down: the matrix maps the search direction to an orthogonal one",
        "check that the matrix is not singular; this one may need a direct solver",
    ))
}
