//! The values in `params`. Lengths come out in millimetres.

use std::collections::BTreeSet;

use glam::{DAffine3, DMat4, DVec3, DVec4};
use semloop_contracts::{Unit, limits::MAX_NAME_CHARS};
use serde_json::Value;

use super::{
    failure::{Result, ensure, invalid},
    signature::number,
};

#[derive(Clone, Copy)]
pub struct Params<'a> {
    pub values: &'a Value,
    pub unit: Unit,
}

pub fn integer(value: &Value) -> Option<i64> {
    number(value).map(|number| number as i64)
}

pub fn numbers<const N: usize>(value: &Value) -> Option<[f64; N]> {
    value.as_array()?.iter().map(number).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn pid(value: &Value) -> Option<i64> {
    integer(value).filter(|pid| *pid > 0)
}

/// Different ids, at least one.
pub fn pids(value: &Value) -> Option<Vec<i64>> {
    let all = value.as_array()?.iter().map(pid).collect::<Option<Vec<_>>>()?;
    (!all.is_empty() && BTreeSet::from_iter(&all).len() == all.len()).then_some(all)
}

/// Sixteen numbers, column-major, with the translation in `unit`.
pub fn columns(placement: DAffine3, unit: Unit) -> [f64; 16] {
    DMat4::from(DAffine3 { translation: placement.translation / unit.mm(), ..placement }).to_cols_array()
}

impl<'a> Params<'a> {
    pub fn has(self, key: &str) -> bool {
        !self.values[key].is_null()
    }

    pub fn read<T>(self, key: &str, form: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Result<T> {
        read(&self.values[key]).ok_or_else(|| invalid(format!("`{key}` must be {form}")))
    }

    pub fn pid(self, key: &str) -> Result<i64> {
        self.read(key, "a positive integer", pid)
    }

    pub fn pids(self, key: &str) -> Result<Vec<i64>> {
        self.read(key, "a list of different positive integers, at least one", pids)
    }

    pub fn count(self, key: &str, least: i64) -> Result<usize> {
        let form = format!("an integer of at least {least}");
        self.read(key, &form, |value| integer(value).filter(|count| *count >= least)?.try_into().ok())
    }

    pub fn number(self, key: &str) -> Result<f64> {
        self.read(key, "a finite number", number)
    }

    pub fn size(self, key: &str) -> Result<f64> {
        Ok(self.read(key, "a positive number", |value| number(value).filter(|size| *size > 0.0))? * self.unit.mm())
    }

    pub fn distance(self, key: &str) -> Result<f64> {
        Ok(self.read(key, "a number other than 0", |value| number(value).filter(|it| *it != 0.0))? * self.unit.mm())
    }

    pub fn triple(self, key: &str) -> Result<DVec3> {
        self.read(key, "3 finite numbers", numbers).map(DVec3::from_array)
    }

    pub fn direction(self, key: &str) -> Result<DVec3> {
        self.triple(key)?.try_normalize().ok_or_else(|| invalid(format!("`{key}` must not be zero")))
    }

    pub fn point(self, key: &str) -> Result<DVec3> {
        Ok(self.triple(key)? * self.unit.mm())
    }

    pub fn points(self, key: &str, least: usize) -> Result<Vec<DVec3>> {
        let point = |value| Some(DVec3::from_array(numbers(value)?) * self.unit.mm());
        self.read(key, &format!("at least {least} points of 3 finite numbers"), |list| {
            list.as_array().filter(|list| list.len() >= least)?.iter().map(point).collect()
        })
    }

    pub fn matrix(self, key: &str) -> Result<DAffine3> {
        let matrix = DMat4::from_cols_array(&self.read(key, "16 finite numbers", numbers)?);
        ensure(matrix.row(3).abs_diff_eq(DVec4::W, 1e-6), "invalid_argument", || {
            format!("items 3, 7, 11 and 15 of `{key}` must be 0, 0, 0 and 1: it is column-major")
        })?;
        let placement = DAffine3::from_mat4(matrix);
        ensure(placement.matrix3.determinant().abs() > 1e-12, "non_invertible_transform", || {
            format!("`{key}` flattens the entity")
        })?;
        Ok(DAffine3 { translation: placement.translation * self.unit.mm(), ..placement })
    }

    pub fn text(self, key: &str) -> Result<&'a str> {
        self.read(key, "text", Value::as_str)
    }

    pub fn name(self, key: &str) -> Result<String> {
        let fits = |name: &&str| (1..=MAX_NAME_CHARS).contains(&name.chars().count());
        let form = format!("1 to {MAX_NAME_CHARS} characters");
        self.read(key, &form, |value| value.as_str().map(str::trim).filter(fits)).map(str::to_owned)
    }

    /// Kept as it is written. An empty one counts as none.
    pub fn optional_name(self, key: &str) -> Result<Option<&'a str>> {
        let name = self.has(key).then(|| self.text(key)).transpose()?.filter(|name| !name.trim().is_empty());
        ensure(name.is_none_or(|name| name.chars().count() <= MAX_NAME_CHARS), "invalid_argument", || {
            format!("`{key}` must be at most {MAX_NAME_CHARS} characters")
        })?;
        Ok(name)
    }
}
