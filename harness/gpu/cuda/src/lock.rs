use std::sync::{Mutex, MutexGuard, PoisonError};

pub trait Lock<T> {
    /// Ignores poison: a panic becomes an error of one call, and must not spread to the rest.
    fn locked(&self) -> MutexGuard<'_, T>;
}

impl<T> Lock<T> for Mutex<T> {
    fn locked(&self) -> MutexGuard<'_, T> {
        self.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
