//! Text that is stored deflated when it is long. An array's step repeats nearly the same record for each copy.

use std::io::Read;

use flate2::{
    Compression,
    bufread::{DeflateDecoder, DeflateEncoder},
};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};

const LONGEST_PLAIN: usize = 1 << 16;
const LONGEST: u64 = 1 << 31;

pub(super) struct Packed<'a>(pub &'a str);

pub(super) struct Unpacked(pub String);

impl ToSql for Packed<'_> {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        if self.0.len() <= LONGEST_PLAIN {
            return self.0.to_sql(place);
        }
        let failed = rusqlite::Error::ToSqlConversionFailure;
        if self.0.len() as u64 > LONGEST {
            return Err(failed("one step's entities take over 2 GiB; make them in several steps".into()));
        }
        let mut bytes = Vec::new();
        let packed = DeflateEncoder::new(self.0.as_bytes(), Compression::new(2)).read_to_end(&mut bytes);
        packed.map_err(|error| failed(error.into())).and_then(|_| bytes.to_sql(place))
    }
}

impl FromSql for Unpacked {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let ValueRef::Blob(bytes) = value else { return String::column_result(value).map(Self) };
        std::io::read_to_string(DeflateDecoder::new(bytes).take(LONGEST)).map(Self).map_err(FromSqlError::other)
    }
}
