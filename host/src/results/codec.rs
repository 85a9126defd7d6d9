//! Flat tables and lists of numbers, to and from the bytes of a Parquet file.
//!
//! This uses parquet's column API, because its `arrow` feature, which would work out the levels
//! below, takes long to build, and its derive macro needs columns that are known in advance.
//!
//! Parquet stores only the values that exist. Beside them, each cell or list element has a
//! definition level, and in a column of lists a repetition level too:
//!
//! ```text
//! rows        [1.5, 2.5]      []       [3.5]
//! values       1.5  2.5                 3.5
//! definition   1    1         0         1       whether there is a value
//! repetition   0    1         0         0       whether it continues the row before
//! ```

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parquet::basic::{ConvertedType, Repetition, Type as Physical};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::file::metadata::{FileMetaData, KeyValue};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::{ColumnPath, Type};

/// Definition levels.
const ABSENT: i16 = 0;
const PRESENT: i16 = 1;

/// Repetition levels.
const NEW_ROW: i16 = 0;
const SAME_ROW: i16 = 1;

/// So that they stay in the cache, lists are encoded about this many numbers at a time.
const LIST_BATCH: usize = 8192;
const PAGE_BYTES: usize = 1 << 17;

/// One column's cells. `None`, NaN and an empty list mean that there is no value.
pub enum Cells<'a> {
    Integers(Vec<Option<i64>>),
    Reals(Vec<f64>),
    Flags(Vec<Option<bool>>),
    Texts(Vec<Option<ByteArray>>),
    Lists(Vec<Cow<'a, [f64]>>),
}

/// A column, or a part of one, as Parquet stores it.
#[derive(Default)]
struct Shredded<T> {
    values: Vec<T>,
    definitions: Vec<i16>,
    /// Empty unless the cells are lists.
    repetitions: Vec<i16>,
}

/// `repetitive` columns have few different values, and get a dictionary.
pub fn encode(
    repetitive: Vec<(String, Cells<'_>)>,
    varied: Vec<(String, Cells<'_>)>,
    notes: Vec<KeyValue>,
    out: impl std::io::Write + Send,
) -> Result<()> {
    let mut properties = WriterProperties::builder()
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_write_batch_size(LIST_BATCH)
        .set_data_page_size_limit(PAGE_BYTES)
        .set_key_value_metadata(Some(notes));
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
        write_column(&mut column, cells)?;
        column.close()?;
    }
    group.close()?;
    file.close()?;
    Ok(())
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
            // The three levels that the format prescribes for a list.
            let element = Type::primitive_type_builder("element", Physical::DOUBLE)
                .with_repetition(Repetition::REQUIRED)
                .build()?;
            let list = Type::group_type_builder("list")
                .with_repetition(Repetition::REPEATED)
                .with_fields(vec![Arc::new(element)])
                .build()?;
            Type::group_type_builder(name)
                .with_repetition(Repetition::REQUIRED)
                .with_converted_type(ConvertedType::LIST)
                .with_fields(vec![Arc::new(list)])
                .build()
        }
    }
}

fn write_column(column: &mut SerializedColumnWriter<'_>, cells: Cells<'_>) -> Result<()> {
    match cells {
        Cells::Integers(cells) => write_flat::<Int64Type>(column, cells),
        Cells::Reals(cells) => {
            let cells = cells.into_iter().map(|real| (!real.is_nan()).then_some(real));
            write_flat::<DoubleType>(column, cells)
        }
        Cells::Flags(cells) => write_flat::<BoolType>(column, cells),
        Cells::Texts(cells) => write_flat::<ByteArrayType>(column, cells),
        Cells::Lists(cells) => write_lists(column, &cells),
    }
}

fn write_flat<T: DataType>(
    column: &mut SerializedColumnWriter<'_>,
    cells: impl IntoIterator<Item = Option<T::T>>,
) -> Result<()> {
    let mut values = Vec::new();
    let mut definitions = Vec::new();
    for cell in cells {
        match cell {
            Some(value) => {
                values.push(value);
                definitions.push(PRESENT);
            }
            None => definitions.push(ABSENT),
        }
    }
    column.typed::<T>().write_batch(&values, Some(&definitions), None)?;
    Ok(())
}

fn write_lists(column: &mut SerializedColumnWriter<'_>, lists: &[Cow<'_, [f64]>]) -> Result<()> {
    let writer = column.typed::<DoubleType>();
    let mut batch = Shredded::default();
    for (row, list) in lists.iter().enumerate() {
        batch.push_list(list);
        let is_last = row + 1 == lists.len();
        if batch.definitions.len() >= LIST_BATCH || is_last {
            writer.write_batch(
                &batch.values,
                Some(&batch.definitions),
                Some(&batch.repetitions),
            )?;
            batch.clear();
        }
    }
    Ok(())
}

impl<T> Shredded<T> {
    fn clear(&mut self) {
        self.values.clear();
        self.definitions.clear();
        self.repetitions.clear();
    }

    fn into_cells(self) -> impl Iterator<Item = Option<T>> {
        let mut values = self.values.into_iter();
        let cell = move |definition| if definition == ABSENT { None } else { values.next() };
        self.definitions.into_iter().map(cell)
    }
}

impl Shredded<f64> {
    fn push_list(&mut self, list: &[f64]) {
        if list.is_empty() {
            self.definitions.push(ABSENT);
        } else {
            self.values.extend_from_slice(list);
            self.definitions.resize(self.definitions.len() + list.len(), PRESENT);
        }
        self.repetitions.push(NEW_ROW);
        self.repetitions.resize(self.definitions.len(), SAME_ROW);
    }

    fn into_lists(self) -> Vec<Vec<f64>> {
        let mut lists = Vec::new();
        let mut values = self.values.into_iter();
        let mut row_start = 0;
        for row in self.repetitions.chunk_by(|_, &next| next > NEW_ROW) {
            let length = match self.definitions.get(row_start) {
                None | Some(&ABSENT) => 0,
                Some(_) => row.len(),
            };
            lists.push(values.by_ref().take(length).collect());
            row_start += row.len();
        }
        lists
    }
}

/// A file from [`encode`].
pub struct Decoder {
    file: Box<dyn FileReader>,
}

impl Decoder {
    pub fn new(source: impl ChunkReader + 'static) -> Result<Self> {
        Ok(Self { file: Box::new(SerializedFileReader::new(source)?) })
    }

    pub fn rows(&self) -> usize {
        self.metadata().num_rows() as usize
    }

    pub fn has_column(&self, name: &str) -> bool {
        let schema = self.metadata().schema();
        schema.get_fields().iter().any(|field| field.name() == name)
    }

    pub fn note(&self, key: &str) -> Option<&str> {
        let notes = self.metadata().key_value_metadata()?;
        notes.iter().find(|note| note.key == key)?.value.as_deref()
    }

    pub fn integers(&self, name: &str) -> Result<Vec<Option<i64>>> {
        Ok(self.read::<Int64Type>(name)?.into_cells().collect())
    }

    pub fn reals(&self, name: &str) -> Result<Vec<f64>> {
        let cells = self.read::<DoubleType>(name)?.into_cells();
        Ok(cells.map(|cell| cell.unwrap_or(f64::NAN)).collect())
    }

    pub fn texts(&self, name: &str) -> Result<Vec<Option<Box<str>>>> {
        let cells = self.read::<ByteArrayType>(name)?.into_cells();
        Ok(cells.map(|cell| Some(String::from_utf8_lossy(cell?.data()).into())).collect())
    }

    pub fn lists(&self, name: &str) -> Result<Vec<Vec<f64>>> {
        Ok(self.read::<DoubleType>(name)?.into_lists())
    }

    fn metadata(&self) -> &FileMetaData {
        self.file.metadata().file_metadata()
    }

    fn read<T: DataType>(&self, name: &str) -> Result<Shredded<T::T>> {
        let row_group = self.file.get_row_group(0)?;
        let columns = self.metadata().schema_descr().columns();
        let position = columns.iter().position(|column| {
            column.path().parts()[0] == name && column.physical_type() == T::get_physical_type()
        });
        let position = position.with_context(|| format!("no column `{name}`"))?;
        let mut reader = get_typed_column_reader::<T>(row_group.get_column_reader(position)?);
        let mut column = Shredded::default();
        let (rows_read, ..) = reader.read_records(
            self.rows(),
            Some(&mut column.definitions),
            Some(&mut column.repetitions),
            &mut column.values,
        )?;
        ensure!(rows_read == self.rows(), "the column `{name}` is short");
        Ok(column)
    }
}
