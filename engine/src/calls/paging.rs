//! Long lists, a page at a time.

use schemars::JsonSchema;
use semloop_contracts::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{receipts, request::NumberOrText};

#[derive(Default, Deserialize, JsonSchema)]
pub struct Paging {
    /// The most items to give. A page may have fewer, to fit the reply.
    #[schemars(range(min = 1))]
    pub limit: Option<usize>,
    /// The `next_cursor` of the previous page.
    pub cursor: Option<NumberOrText>,
}

impl Paging {
    pub(super) fn position(&self) -> Result<Option<u32>> {
        let bad =
            |_| -> Error { ErrorKind::InvalidArgument.because("`cursor` must be a `next_cursor` as it was given") };
        self.cursor.as_ref().map(|cursor| cursor.0.parse().map_err(bad)).transpose()
    }

    pub(super) fn limit(&self) -> usize {
        self.limit.unwrap_or(usize::MAX)
    }

    /// The page that the cursor counts to, and the cursor of the one after it.
    pub(super) fn by_offset<T, S: Serialize>(
        &self,
        items: impl IntoIterator<Item = T>,
        show: impl FnMut(T) -> S,
    ) -> Result<(Vec<S>, Value)> {
        let offset = self.position()?.unwrap_or(0) as usize;
        let (page, more) = receipts::page(items.into_iter().skip(offset).map(show), self.limit());
        let next = json!(more.then(|| (offset + page.len()).to_string()));
        Ok((page, next))
    }
}

/// One page through lists laid end to end, with a key for each list. `item` takes a list's number and a position.
pub(super) fn page_of_lists<const N: usize>(
    lists: [(&str, usize); N],
    paging: &Paging,
    reserved: usize,
    item: impl Fn(usize, usize) -> Value,
) -> Result<Value> {
    let offset = paging.position()?.unwrap_or(0) as usize;
    let places = (0..N).flat_map(|list| (0..lists[list].1).map(move |at| (list, at))).skip(offset);
    let (page, more) = receipts::page_beside(reserved, places.clone().map(|(list, at)| item(list, at)), paging.limit());
    let next = more.then(|| (offset + page.len()).to_string());
    let mut shown: [Vec<Value>; N] = std::array::from_fn(|_| Vec::new());
    places.zip(page).for_each(|((list, _), item)| shown[list].push(item));
    let mut result: Value = lists.iter().map(|(key, _)| *key).zip(shown).collect();
    result["totals"] = lists.into_iter().collect();
    result["next_cursor"] = json!(next);
    Ok(result)
}
