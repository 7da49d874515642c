//! Columns of variable-length numbers, and the names that they refer to by number.

use std::collections::HashMap;

use crate::error::Damage;

/// A longer name is spelled out each time, so that one byte never stands for much.
const NAME_BYTES: usize = 64;
const ENDS_EARLY: Damage = Damage("a column ends early");

/// A column that is being written.
#[derive(Default)]
pub(crate) struct Column(pub(crate) Vec<u8>);

/// What is left to read of a column.
#[derive(Default, Clone)]
pub(crate) struct Cursor(std::vec::IntoIter<u8>);

/// The numbers that a writer has given to names.
#[derive(Default)]
pub(crate) struct Numbers(HashMap<String, u64>);

/// The names that a reader has met, in order.
#[derive(Default)]
pub(crate) struct Names(Vec<String>);

impl Column {
    /// LEB128.
    pub(crate) fn uint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    pub(crate) fn int(&mut self, value: i64) {
        self.uint(zigzag(value));
    }

    /// `value` as its difference from `last`, which it replaces.
    pub(crate) fn delta(&mut self, last: &mut u64, value: u64) {
        self.int(value.wrapping_sub(std::mem::replace(last, value)) as i64);
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.uint(bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }

    /// The name's number, counted from 1, or 0 and the name itself the first time.
    pub(crate) fn name(&mut self, numbers: &mut Numbers, name: &str) {
        if let Some(number) = numbers.0.get(name) {
            return self.uint(*number);
        }
        self.uint(0);
        self.bytes(name.as_bytes());
        if name.len() <= NAME_BYTES {
            numbers.0.insert(name.into(), numbers.0.len() as u64 + 1);
        }
    }
}

/// What a message has before its columns: their number, and the length of each.
pub(crate) fn lengths(columns: &[Column]) -> Column {
    let mut lengths = Column::default();
    lengths.uint(columns.len() as u64);
    columns.iter().for_each(|column| lengths.uint(column.0.len() as u64));
    lengths
}

/// The first `N` columns of a message. A later release may put more after them.
pub(crate) fn split<const N: usize>(message: &[u8]) -> Result<[Cursor; N], Damage> {
    let mut whole = Cursor::over(message);
    let count = super::bounded(whole.uint()?)?;
    let lengths = (0..count).map(|_| whole.uint()).collect::<Result<Vec<_>, _>>()?;
    let mut columns = std::array::from_fn(|_| Cursor::default());
    for (column, len) in columns.iter_mut().zip(lengths) {
        *column = Cursor::over(&whole.take(len)?);
    }
    Ok(columns)
}

impl Cursor {
    fn over(bytes: &[u8]) -> Self {
        Self(Vec::from(bytes).into_iter())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.len() == 0
    }

    pub(crate) fn uint(&mut self) -> Result<u64, Damage> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.0.next().ok_or(ENDS_EARLY)?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Damage("a number has no end"))
    }

    pub(crate) fn int(&mut self) -> Result<i64, Damage> {
        self.uint().map(unzigzag)
    }

    pub(crate) fn delta(&mut self, last: &mut u64) -> Result<u64, Damage> {
        *last = last.wrapping_add_signed(self.int()?);
        Ok(*last)
    }

    pub(crate) fn take(&mut self, len: u64) -> Result<Vec<u8>, Damage> {
        let bytes = usize::try_from(len).ok().and_then(|len| self.0.as_slice().get(..len));
        let bytes = bytes.ok_or(ENDS_EARLY)?.to_vec();
        if let Some(last) = bytes.len().checked_sub(1) {
            self.0.nth(last);
        }
        Ok(bytes)
    }

    pub(crate) fn bytes(&mut self) -> Result<Vec<u8>, Damage> {
        let len = self.uint()?;
        self.take(len)
    }

    pub(crate) fn name(&mut self, names: &mut Names) -> Result<String, Damage> {
        if let Some(index) = self.uint()?.checked_sub(1) {
            let name = usize::try_from(index).ok().and_then(|index| names.0.get(index));
            return name.cloned().ok_or(Damage("a name is used before it is given"));
        }
        let name = String::from_utf8(self.bytes()?).map_err(|_| Damage("a name is not UTF-8"))?;
        if name.len() <= NAME_BYTES {
            super::bounded(names.0.len() as u64)?;
            names.0.push(name.clone());
        }
        Ok(name)
    }
}

/// Counts 0, -1, 1, -2... as 0, 1, 2, 3..., so that small numbers of either sign are short.
pub(super) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

pub(super) fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}
