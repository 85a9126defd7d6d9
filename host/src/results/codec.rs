//! Flat tables and lists of numbers, to and from the bytes of a Parquet file.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use parquet::basic::{ConvertedType, Repetition, Type as Physical};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::{ColumnPath, Type};

/// The rows of a list column that are encoded at once, in numbers: few enough for the cache.
const LIST_BATCH: usize = 8192;

/// One column's cells. `None`, NaN and an empty list mean that there is no value.
pub enum Cells<'a> {
    Integers(Vec<Option<i64>>),
    Reals(Vec<f64>),
    Flags(Vec<Option<bool>>),
    Texts(Vec<Option<ByteArray>>),
    Lists(Vec<&'a [f64]>),
}

/// `repetitive` columns have few different values, and get a dictionary.
pub fn encode(
    repetitive: Vec<(String, Cells<'_>)>,
    varied: Vec<(String, Cells<'_>)>,
    note: KeyValue,
    out: impl std::io::Write + Send,
) -> Result<()> {
    let mut properties = WriterProperties::builder()
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_write_batch_size(LIST_BATCH)
        .set_data_page_size_limit(1 << 17)
        .set_key_value_metadata(Some(vec![note]));
    for (name, _) in &repetitive {
        properties =
            properties.set_column_dictionary_enabled(ColumnPath::from(name.as_str()), true);
    }
    let columns: Vec<_> = repetitive.into_iter().chain(varied).collect();
    let fields = columns
        .iter()
        .map(|(name, cells)| field(name, cells).map(Arc::new))
        .collect::<Result<_, _>>()?;
    let schema = Arc::new(Type::group_type_builder("runs").with_fields(fields).build()?);
    let mut file = SerializedFileWriter::new(out, schema, Arc::new(properties.build()))?;
    let mut group = file.next_row_group()?;
    for (_, cells) in columns {
        let mut column = group.next_column()?.context("a column for each field")?;
        match cells {
            Cells::Integers(cells) => write_flat::<Int64Type>(&mut column, cells)?,
            Cells::Reals(cells) => write_flat::<DoubleType>(
                &mut column,
                cells.into_iter().map(|it| (!it.is_nan()).then_some(it)),
            )?,
            Cells::Flags(cells) => write_flat::<BoolType>(&mut column, cells)?,
            Cells::Texts(cells) => write_flat::<ByteArrayType>(&mut column, cells)?,
            Cells::Lists(cells) => write_lists(&mut column, &cells)?,
        }
        column.close()?;
    }
    group.close()?;
    Ok(file.close().map(drop)?)
}

fn field(name: &str, cells: &Cells<'_>) -> parquet::errors::Result<Type> {
    let flat = |physical| {
        Type::primitive_type_builder(name, physical).with_repetition(Repetition::OPTIONAL)
    };
    match cells {
        Cells::Integers(_) => flat(Physical::INT64).build(),
        Cells::Reals(_) => flat(Physical::DOUBLE).build(),
        Cells::Flags(_) => flat(Physical::BOOLEAN).build(),
        Cells::Texts(_) => {
            flat(Physical::BYTE_ARRAY).with_converted_type(ConvertedType::UTF8).build()
        }
        Cells::Lists(_) => {
            let element = Type::primitive_type_builder("element", Physical::DOUBLE)
                .with_repetition(Repetition::REQUIRED);
            let list = Type::group_type_builder("list").with_repetition(Repetition::REPEATED);
            let list = list.with_fields(vec![Arc::new(element.build()?)]).build()?;
            let outer = Type::group_type_builder(name).with_repetition(Repetition::REQUIRED);
            outer.with_converted_type(ConvertedType::LIST).with_fields(vec![Arc::new(list)]).build()
        }
    }
}

fn write_flat<T: DataType>(
    column: &mut SerializedColumnWriter<'_>,
    cells: impl IntoIterator<Item = Option<T::T>>,
) -> Result<()> {
    let mut defined = Vec::new();
    let values: Vec<T::T> = cells
        .into_iter()
        .inspect(|cell| defined.push(i16::from(cell.is_some())))
        .flatten()
        .collect();
    Ok(column.typed::<T>().write_batch(&values, Some(&defined), None).map(drop)?)
}

fn write_lists(column: &mut SerializedColumnWriter<'_>, lists: &[&[f64]]) -> Result<()> {
    let (mut values, mut defined, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
    for (row, list) in lists.iter().enumerate() {
        values.extend_from_slice(list);
        defined.resize(defined.len() + list.len().max(1), i16::from(!list.is_empty()));
        repeated.push(0);
        repeated.resize(defined.len(), 1);
        if defined.len() >= LIST_BATCH || row + 1 == lists.len() {
            column.typed::<DoubleType>().write_batch(&values, Some(&defined), Some(&repeated))?;
            values.clear();
            defined.clear();
            repeated.clear();
        }
    }
    Ok(())
}

/// A file from [`encode`].
pub struct Decoder(SerializedFileReader<Bytes>);

impl Decoder {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        Ok(Self(SerializedFileReader::new(Bytes::from(bytes))?))
    }

    pub fn rows(&self) -> usize {
        self.0.metadata().file_metadata().num_rows() as usize
    }

    pub fn has_note(&self, note: &KeyValue) -> bool {
        self.0
            .metadata()
            .file_metadata()
            .key_value_metadata()
            .is_some_and(|notes| notes.contains(note))
    }

    pub fn integers(&self, name: &str) -> Result<Vec<Option<i64>>> {
        let (mut values, defined, _) = self.read::<Int64Type>(name, Physical::INT64)?;
        Ok(defined.iter().map(|&level| (level > 0).then(|| values.next())?).collect())
    }

    pub fn reals(&self, name: &str) -> Result<Vec<f64>> {
        let (mut values, defined, _) = self.read::<DoubleType>(name, Physical::DOUBLE)?;
        Ok(defined
            .iter()
            .map(|&level| (level > 0).then(|| values.next()).flatten().unwrap_or(f64::NAN))
            .collect())
    }

    pub fn lists(&self, name: &str) -> Result<Vec<Vec<f64>>> {
        let (mut values, defined, repeated) = self.read::<DoubleType>(name, Physical::DOUBLE)?;
        let mut levels = defined.as_slice();
        let list = |row: &[i16]| {
            let is_empty = levels.split_off(..row.len()).is_none_or(|levels| levels[0] == 0);
            values.by_ref().take(if is_empty { 0 } else { row.len() }).collect()
        };
        Ok(repeated.chunk_by(|_, &next| next > 0).map(list).collect())
    }

    /// The values, and the levels of definition and repetition.
    #[expect(clippy::type_complexity)]
    fn read<T: DataType>(
        &self,
        name: &str,
        physical: Physical,
    ) -> Result<(std::vec::IntoIter<T::T>, Vec<i16>, Vec<i16>)> {
        let columns = self.0.metadata().file_metadata().schema_descr().columns();
        let position = columns
            .iter()
            .position(|it| it.path().parts()[0] == name && it.physical_type() == physical);
        let reader = self
            .0
            .get_row_group(0)?
            .get_column_reader(position.with_context(|| format!("no column `{name}`"))?)?;
        let (mut values, mut defined, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
        let (rows, ..) = get_typed_column_reader::<T>(reader).read_records(
            self.rows(),
            Some(&mut defined),
            Some(&mut repeated),
            &mut values,
        )?;
        ensure!(rows == self.rows(), "the column `{name}` is short");
        Ok((values.into_iter(), defined, repeated))
    }
}
