//! The choice of vector instructions, made at run time.

#[derive(Clone, Copy)]
pub struct Isa {
    avx2: bool,
}

/// The same function, compiled for each [`Isa`].
#[derive(Clone, Copy)]
pub struct Versions<F> {
    pub portable: F,
    pub avx2: F,
}

impl Isa {
    pub const PORTABLE: Self = Self { avx2: false };

    #[cfg(target_arch = "x86_64")]
    pub fn detect() -> Self {
        use std::is_x86_feature_detected as has;
        let bits = has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt");
        Self {
            avx2: has!("avx2") && has!("fma") && bits,
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn detect() -> Self {
        Self::PORTABLE
    }

    pub fn choose<F>(self, versions: Versions<F>) -> F {
        if self.avx2 {
            versions.avx2
        } else {
            versions.portable
        }
    }
}

/// Compiles an unsafe function once for each [`Isa`]. The constant that it names says which.
macro_rules! versions {
    (<$avx2:ident> fn($($arg:ident: $ty:ty),*) -> $result:ty $body:block) => {{
        unsafe fn portable($($arg: $ty),*) -> $result {
            const $avx2: bool = false;
            $body
        }
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt"))]
        unsafe fn avx2($($arg: $ty),*) -> $result {
            const $avx2: bool = cfg!(target_arch = "x86_64");
            $body
        }
        $crate::alu::Versions::<unsafe fn($($ty),*) -> $result> { portable, avx2 }
    }};
}

pub(crate) use versions;
