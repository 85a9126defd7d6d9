//! Reading users' files, and writing ours whole or not at all.

use std::borrow::Cow;
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use io_close::Close;
use tempfile::TempPath;
use xxhash_rust::xxh3::Xxh3Default;

use crate::error::refusal;
use crate::limits::{self, Limit};
use crate::{parquet_text, text};

/// The part of a results folder that keeps the tables that were never files.
const HELD_INPUTS: &str = "inputs";
const BUFFER_BYTES: usize = 1 << 16;
/// How long to wait before each new try at a file whose handle has gone stale.
const STALE_WAITS: [Duration; 3] =
    [Duration::from_millis(10), Duration::from_millis(100), Duration::from_millis(500)];

/// A file that a scenario is, or names, as text.
#[derive(Debug, PartialEq)]
pub struct Input {
    /// As the user wrote it.
    pub name: String,
    pub path: PathBuf,
    pub text: String,
    pub hash: String,
}

impl Input {
    pub fn read(name: &str, path: &Path, limit: &Limit) -> Result<Self> {
        let file = fs_err::File::open(path)?;
        limit.check(file.metadata()?.len() as f64)?;
        let mut bytes = Vec::new();
        // A pipe or a device has no length to check first.
        file.take(limit.most + 1).read_to_end(&mut bytes)?;
        Self::of_bytes(name, std::path::absolute(path)?, bytes, limit)
    }

    /// A table that a program holds. Its path is relative, as it is to be kept in the results folder.
    pub fn held(name: &str, bytes: Vec<u8>) -> Result<Self> {
        let input = Self::of_bytes(name, PathBuf::new(), bytes, &limits::TABLE_BYTES)?;
        let file = format!("{}.csv", text::file_name(name));
        Ok(Self { path: Path::new(HELD_INPUTS).join(&input.hash).join(file), ..input })
    }

    pub fn is_held(&self) -> bool {
        self.path.is_relative()
    }

    fn of_bytes(name: &str, path: PathBuf, bytes: Vec<u8>, limit: &Limit) -> Result<Self> {
        limit.check(bytes.len() as f64)?;
        let text = if parquet_text::is_parquet(&bytes) {
            let text = parquet_text::to_csv(bytes, limit);
            text.map_err(|error| {
                refusal(format_args!("{name} cannot be read as Parquet: {error:#}"))
            })?
        } else {
            decode(bytes).ok_or_else(|| {
                refusal(format_args!(
                    "{name} is not UTF-8 text; save it as plain text or CSV in UTF-8"
                ))
            })?
        };
        Ok(Self { name: name.to_owned(), path, hash: hash(text.as_bytes()), text })
    }
}

fn decode(bytes: Vec<u8>) -> Option<String> {
    let text = match encoding_rs::UTF_8.decode(&bytes) {
        (_, _, true) => return None,
        // A table may be large, so one that is plain UTF-8 is not copied.
        (Cow::Borrowed(text), ..) if text.len() == bytes.len() => String::from_utf8(bytes).ok()?,
        (text, ..) => text.into_owned(),
    };
    (!text.contains('\0')).then_some(text)
}

/// XXH3-128, in hexadecimal. It tells files apart; it is no defence against forgery.
pub fn hash(bytes: &[u8]) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(bytes))
}

/// Writes a file so that readers see either all of it or what was there before.
pub fn write_bytes(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().context("a file needs a folder")?;
    Staged::new(folder, path, |out| Ok(out.write_all(bytes.as_ref())?))?.rename(path)
}

/// A file that is written whole and closed, under a temporary name. Dropping it removes it.
pub struct Staged {
    path: TempPath,
    /// The [`hash`] of its bytes.
    pub hash: String,
}

impl Staged {
    /// Writes into `folder`. An error names the `destination` that the file is meant for.
    pub fn new(
        folder: &Path,
        destination: &Path,
        fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<Self> {
        Self::write(folder, fill).with_context(|| cannot_write(destination))
    }

    fn write(
        folder: &Path,
        fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<Self> {
        fs_err::create_dir_all(folder)?;
        // Made like any other file, so that colleagues can read it.
        let made =
            tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        let (file, path) = made.into_parts();
        let mut out =
            BufWriter::with_capacity(BUFFER_BYTES, Hashing { file, hasher: Xxh3Default::new() });
        fill(&mut out)?;
        let Hashing { file, hasher } = out.into_inner().map_err(io::IntoInnerError::into_error)?;
        // A network file system may report a full quota only here.
        file.close()?;
        Ok(Self { path, hash: format!("{:032x}", hasher.digest128()) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn rename(mut self, destination: &Path) -> Result<()> {
        create_parent(destination)?;
        fs_err::rename(&self.path, destination)?;
        // On Windows `keep` would fail, as it looks for the file under its old name.
        self.path.disable_cleanup(true);
        Ok(())
    }
}

struct Hashing {
    file: std::fs::File,
    hasher: Xxh3Default,
}

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn create_parent(path: &Path) -> Result<()> {
    Ok(fs_err::create_dir_all(path.parent().context("a file needs a folder")?)?)
}

/// Waits until a file's bytes are on the disk.
pub fn sync(path: &Path) -> Result<()> {
    let file = fs_err::OpenOptions::new().write(true).open(path)?;
    file.sync_all()?;
    file.into_parts().0.close().with_context(|| cannot_write(path))
}

/// `None` if the file is gone. On a network file system, one that another machine has just moved or
/// replaced gives a stale handle, and another try tells which.
pub fn unless_gone<T>(mut access: impl FnMut() -> io::Result<T>) -> Result<Option<T>> {
    let mut waits = STALE_WAITS.into_iter();
    loop {
        match access() {
            Ok(value) => return Ok(Some(value)),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) if error.kind() == ErrorKind::StaleNetworkFileHandle => match waits.next() {
                Some(wait) => std::thread::sleep(wait),
                None => return Ok(None),
            },
            Err(error) => return Err(error.into()),
        }
    }
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    unless_gone(|| fs_err::read(path))
}

/// The [`hash`] of a file of any size; `None` if there is no such file.
pub fn hash_of(path: &Path) -> Result<Option<String>> {
    unless_gone(|| {
        let mut hasher = Xxh3Default::new();
        io::copy(&mut fs_err::File::open(path)?, &mut hasher)?;
        Ok(format!("{:032x}", hasher.digest128()))
    })
}

/// Succeeds also if another process has been quicker.
pub fn remove(path: &Path) -> Result<()> {
    unless_gone(|| fs_err::remove_file(path)).map(drop)
}

/// Moves a file into a folder. It succeeds also if another process has been quicker.
pub fn move_into(path: &Path, folder: &Path) -> Result<()> {
    fs_err::create_dir_all(folder)?;
    let destination = folder.join(path.file_name().unwrap_or_default());
    unless_gone(|| fs_err::rename(path, &destination)).map(drop)
}

/// What `folder` holds, in order. Nothing if there is no such folder.
pub fn listed(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || fs_err::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect();
    let mut paths: Vec<PathBuf> = unless_gone(list)?.unwrap_or_default();
    paths.sort();
    Ok(paths)
}

/// The dynamic libraries in `folder`.
pub fn libraries(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_library =
        |path: &PathBuf| path.extension() == Some(std::env::consts::DLL_EXTENSION.as_ref());
    Ok(listed(folder)?.into_iter().filter(is_library).collect())
}

/// At most so many of a file's first bytes; `None` if there is no such file.
pub fn read_start(path: &Path, bytes: u64) -> Result<Option<Vec<u8>>> {
    unless_gone(|| {
        let mut start = Vec::new();
        fs_err::File::open(path)?.take(bytes).read_to_end(&mut start)?;
        Ok(start)
    })
}
