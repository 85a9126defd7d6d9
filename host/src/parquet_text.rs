//! A user's Parquet file as CSV text, so that every table is read in one way.

use std::fmt::NumBuffer;
use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use bytes::Bytes;
use itertools::Itertools;
use parquet::basic::ConvertedType;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{AsBytes, DataType};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use crate::limits::Limit;

const BATCH_ROWS: usize = 4096;

/// One column's cells, for a batch of rows.
#[derive(Default)]
struct Cells {
    text: Vec<u8>,
    spans: Vec<Range<usize>>,
}

pub fn is_parquet(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PAR1")
}

/// A list becomes one cell, such as `[0.5 1.0]`, and each field of a structure a column.
pub fn to_csv(bytes: Vec<u8>, limit: &Limit) -> Result<String> {
    let file = SerializedFileReader::new(Bytes::from(bytes))?;
    let columns = file.metadata().file_metadata().schema_descr().columns();
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(columns.iter().map(|column| name_of(column)))?;
    for group in 0..file.num_row_groups() {
        let group = file.get_row_group(group)?;
        let readers = (0..columns.len()).map(|column| group.get_column_reader(column));
        let mut readers: Vec<ColumnReader> = readers.try_collect()?;
        loop {
            let batch =
                readers.iter_mut().zip(columns).map(|(reader, column)| read(reader, column));
            let batch: Vec<Cells> = batch.try_collect()?;
            let rows = batch.iter().map(|cells| cells.spans.len()).min().unwrap_or(0);
            if rows == 0 {
                break;
            }
            for row in 0..rows {
                csv.write_record(batch.iter().map(|cells| &cells.text[cells.spans[row].clone()]))?;
            }
            limit.check(csv.get_ref().len() as f64)?;
        }
    }
    Ok(String::from_utf8(csv.into_inner()?)?)
}

fn name_of(column: &ColumnDescriptor) -> String {
    let parts = column.path().parts().iter();
    parts.take_while(|part| column.max_rep_level() == 0 || *part != "list").join(".")
}

fn read(reader: &mut ColumnReader, column: &ColumnDescriptor) -> Result<Cells> {
    let kind = column.converted_type();
    let is_decimal = kind == ConvertedType::DECIMAL;
    let whole = |out: &mut Vec<u8>, number: i128| {
        out.extend(number.format_into(&mut NumBuffer::new()).as_bytes());
        if is_decimal { write!(out, "e-{}", column.type_scale()) } else { Ok(()) }
    };
    let real = |out: &mut Vec<u8>, number: f64| {
        out.write_all(ryu::Buffer::new().format(number).as_bytes())
    };
    let bytes = |out: &mut Vec<u8>, bytes: &[u8]| match str::from_utf8(bytes) {
        _ if is_decimal => whole(out, big_endian(bytes)),
        Ok(_) => out.write_all(bytes),
        Err(_) => write!(out, "{}", bytes.escape_ascii()),
    };
    match reader {
        ColumnReader::BoolColumnReader(reader) => {
            cells(reader, column, |out, &flag| out.write_all(if flag { b"1" } else { b"0" }))
        }
        // Parquet keeps the bits of an unsigned number in a signed one.
        ColumnReader::Int32ColumnReader(reader) if kind == ConvertedType::UINT_32 => {
            cells(reader, column, |out, &bits| whole(out, bits.cast_unsigned().into()))
        }
        ColumnReader::Int64ColumnReader(reader) if kind == ConvertedType::UINT_64 => {
            cells(reader, column, |out, &bits| whole(out, bits.cast_unsigned().into()))
        }
        ColumnReader::Int32ColumnReader(reader) => {
            cells(reader, column, |out, &number| whole(out, number.into()))
        }
        ColumnReader::Int64ColumnReader(reader) => {
            cells(reader, column, |out, &number| whole(out, number.into()))
        }
        ColumnReader::FloatColumnReader(reader) => {
            cells(reader, column, |out, &number| real(out, number.into()))
        }
        ColumnReader::DoubleColumnReader(reader) => {
            cells(reader, column, |out, &number| real(out, number))
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            cells(reader, column, |out, value| bytes(out, value.as_bytes()))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            let is_half = column.logical_type_ref() == Some(&parquet::basic::LogicalType::Float16);
            cells(reader, column, |out, value| match *value.as_bytes() {
                [low, high] if is_half => real(out, half::f16::from_le_bytes([low, high]).into()),
                _ => bytes(out, value.as_bytes()),
            })
        }
        ColumnReader::Int96ColumnReader(reader) => {
            cells(reader, column, |out, time| whole(out, time.to_nanos().into()))
        }
    }
}

fn big_endian(bytes: &[u8]) -> i128 {
    let sign = -i128::from(bytes.first().is_some_and(|first| first & 0x80 != 0));
    bytes.iter().fold(sign, |number, &byte| number << 8 | i128::from(byte))
}

/// A value is there if its definition level is the greatest. A repetition level of 0 starts a row.
fn cells<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    column: &ColumnDescriptor,
    write: impl Fn(&mut Vec<u8>, &T::T) -> std::io::Result<()>,
) -> Result<Cells> {
    let mut definitions = Vec::new();
    let mut repetitions = Vec::new();
    let mut values = Vec::new();
    let (_, _, levels) = reader.read_records(
        BATCH_ROWS,
        Some(&mut definitions),
        Some(&mut repetitions),
        &mut values,
    )?;
    let is_list = column.max_rep_level() > 0;
    let mut values = values.iter();
    let mut cells = Cells::default();
    for level in 0..levels {
        let repetition = repetitions.get(level).copied().unwrap_or(0);
        let Cells { text, spans } = &mut cells;
        if repetition == 0 {
            spans.push(text.len()..text.len());
            if is_list {
                text.push(b'[');
            }
        } else if repetition == column.max_rep_level() {
            // The list goes on, so its closing bracket was too early.
            text.pop();
            text.push(b' ');
        } else {
            text.push(b'[');
        }
        let is_there =
            definitions.get(level).is_none_or(|&definition| definition == column.max_def_level());
        let value = if is_there { values.next() } else { None };
        match value {
            Some(value) => write(text, value)?,
            None if is_list => text.extend(b"nan"),
            None => {}
        }
        if is_list {
            text.push(b']');
        }
        if let Some(span) = spans.last_mut() {
            span.end = text.len();
        }
    }
    Ok(cells)
}
