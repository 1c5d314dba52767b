//! A column's values as text, so that frames and Python's values take the same road as files.

use std::io::Write;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Date64Type, Decimal128Type, Float32Type, Float64Type, Time32MillisecondType,
    Time32SecondType, Time64MicrosecondType, Time64NanosecondType,
};
use arrow_array::{Array, ArrayAccessor, ArrowPrimitiveType, downcast_integer_array};
use arrow_schema::{DataType, TimeUnit};

use super::times::{DAY, MICROSECONDS_SUFFIX, SECOND};
use crate::error::{Error, Result};
use crate::sessions::Time;

/// A missing value is an empty cell.
#[derive(Default)]
pub struct Cells {
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Cells {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.text[if row == 0 { 0 } else { self.ends[row - 1] }..self.ends[row]]
    }

    /// Adds the cell that `write` spells.
    #[inline]
    pub fn push(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.text);
        self.ends.push(self.text.len());
    }

    pub fn extend(&mut self, array: &dyn Array) -> Result<()> {
        let spell = speller(array)?;
        self.ends.reserve(array.len());
        (0..array.len()).for_each(|row| self.push(|text| spell(row, text)));
        Ok(())
    }
}

/// Whether pages of this type are `int`. pandas makes floats of integers among which one is missing.
pub fn are_integers(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => are_integers(values),
        _ => data_type.is_numeric(),
    }
}

#[inline]
pub fn put_integer(number: impl itoa::Integer, text: &mut Vec<u8>) {
    text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

pub fn put_float(number: f64, text: &mut Vec<u8>) {
    if (number as i64) as f64 == number {
        put_integer(number as i64, text);
    } else if !number.is_nan() {
        put(format_args!("{number}"), text);
    }
}

fn put(words: std::fmt::Arguments, text: &mut Vec<u8>) {
    text.write_fmt(words).expect("a vector takes any write");
}

pub type Speller<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

/// What writes a row's value.
pub fn speller(array: &dyn Array) -> Result<Speller<'_>> {
    fn each<'a, A: ArrayAccessor + 'a>(
        array: A,
        put: impl Fn(A::Item, &mut Vec<u8>) + 'a,
    ) -> Speller<'a> {
        Box::new(move |row, text| {
            if array.is_valid(row) {
                put(array.value(row), text);
            }
        })
    }
    fn bytes<'a, A: ArrayAccessor<Item: AsRef<[u8]>> + 'a>(array: A) -> Speller<'a> {
        each(array, |value, text| text.extend_from_slice(value.as_ref()))
    }
    fn temporal<T: ArrowPrimitiveType<Native: Into<i64>>>(
        array: &dyn Array,
        put: fn(Time, &mut Vec<u8>),
        unit: TimeUnit,
    ) -> Speller<'_> {
        each(array.as_primitive::<T>(), move |count, text| {
            put(microseconds(count.into(), unit), text)
        })
    }
    Ok(downcast_integer_array!(
        array => each(array, put_integer),
        DataType::Utf8 => bytes(array.as_string::<i32>()),
        DataType::LargeUtf8 => bytes(array.as_string::<i64>()),
        DataType::Utf8View => bytes(array.as_string_view()),
        DataType::Binary => bytes(array.as_binary::<i32>()),
        DataType::LargeBinary => bytes(array.as_binary::<i64>()),
        DataType::BinaryView => bytes(array.as_binary_view()),
        DataType::FixedSizeBinary(_) => bytes(array.as_fixed_size_binary()),
        DataType::Float32 => each(array.as_primitive::<Float32Type>(), |value, text| put_float(value.into(), text)),
        DataType::Float64 => each(array.as_primitive::<Float64Type>(), put_float),
        &DataType::Decimal128(_, scale @ 0..=38) => each(array.as_primitive::<Decimal128Type>(), move |value, text| {
            let (unit, places) = (10i128.pow(scale as u32), scale as usize);
            put_integer(value / unit, text);
            if value % unit != 0 {
                put(format_args!(".{:0places$}", (value % unit).abs()), text);
            }
        }),
        &DataType::Timestamp(unit, _) | &DataType::Duration(unit) => {
            let data = array.to_data();
            Box::new(move |row, text| {
                if data.is_valid(row) {
                    put_instant(microseconds(data.buffer::<i64>(0)[row], unit), text);
                }
            })
        }
        DataType::Date32 => each(array.as_primitive::<Date32Type>(), |days, text| put_date(DAY.saturating_mul(days.into()), text)),
        DataType::Date64 => temporal::<Date64Type>(array, put_instant, TimeUnit::Millisecond),
        &DataType::Time32(unit @ TimeUnit::Second) => temporal::<Time32SecondType>(array, put_clock, unit),
        &DataType::Time32(unit) => temporal::<Time32MillisecondType>(array, put_clock, unit),
        &DataType::Time64(unit @ TimeUnit::Nanosecond) => temporal::<Time64NanosecondType>(array, put_clock, unit),
        &DataType::Time64(unit) => temporal::<Time64MicrosecondType>(array, put_clock, unit),
        DataType::Null => Box::new(|_, _| {}),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let spell = speller(dictionary.values().as_ref())?;
            let keys = if dictionary.values().is_empty() { Vec::new() } else { dictionary.normalized_keys() };
            Box::new(move |row, text| {
                if array.is_valid(row) {
                    spell(keys[row], text);
                }
            })
        }
        other => return Err(Error::Type(format!("navmine reads text, numbers and times, not {other}")))
    ))
}

fn microseconds(count: i64, unit: TimeUnit) -> Time {
    match unit {
        TimeUnit::Second => count.saturating_mul(SECOND),
        TimeUnit::Millisecond => count.saturating_mul(1000),
        TimeUnit::Microsecond => count,
        TimeUnit::Nanosecond => count.div_euclid(1000),
    }
}

#[inline]
fn put_instant(time: Time, text: &mut Vec<u8>) {
    put_integer(time, text);
    text.extend_from_slice(MICROSECONDS_SUFFIX.as_bytes());
}

fn put_date(time: Time, text: &mut Vec<u8>) {
    match jiff::Timestamp::from_microsecond(time) {
        Ok(instant) => put(format_args!("{}", instant.strftime("%F")), text),
        Err(_) => put_instant(time, text),
    }
}

fn put_clock(time: Time, text: &mut Vec<u8>) {
    let (seconds, fraction) = (time / SECOND, time % SECOND);
    put(
        format_args!(
            "{}:{:02}:{:02}.{fraction:06}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        ),
        text,
    );
}
