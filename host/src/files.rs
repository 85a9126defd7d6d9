//! Reading users' files, and writing ours whole or not at all.

use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::Xxh3Default;

use crate::error::refuse;
use crate::limits::Limit;

/// A text file that a scenario is, or names.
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
        limit.check(bytes.len() as f64)?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed || text.contains('\0') {
            refuse!("{name} is not UTF-8 text; save it as plain text or CSV in UTF-8");
        }
        let path = std::path::absolute(path)?;
        let hash = hash(text.as_bytes());
        Ok(Self { name: name.to_owned(), path, text: text.into_owned(), hash })
    }
}

/// XXH3-128, in hexadecimal. It tells files apart; it is no defence against forgery.
pub fn hash(bytes: &[u8]) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(bytes))
}

/// Writes a file so that readers see either all of it or what was there before.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let persist = |file: NamedTempFile| Ok(file.persist(path).map(drop)?);
    stage(path, |out| fill(out))
        .and_then(persist)
        .with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_bytes(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write(path, |out| Ok(out.write_all(bytes.as_ref())?))
}

/// Writes a file into `folder`, named by the [`hash`] of its bytes.
pub fn write_hashed(
    folder: &Path,
    extension: &str,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<PathBuf> {
    struct Hashing<'a>(&'a mut (dyn Write + Send), &'a mut Xxh3Default);
    impl Write for Hashing<'_> {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.write(bytes).inspect(|&written| self.1.update(&bytes[..written]))
        }

        fn flush(&mut self) -> std::io::Result<()> {
            self.0.flush()
        }
    }
    let mut hasher = Xxh3Default::new();
    let context = || format!("cannot write to {}", folder.display());
    let staged = stage(&folder.join(extension), |out| fill(&mut Hashing(out, &mut hasher)))
        .with_context(context)?;
    let path = folder.join(format!("{:032x}.{extension}", hasher.digest128()));
    staged.persist(&path).with_context(context)?;
    Ok(path)
}

/// Like [`write_bytes`], but returns false if the file exists. Of two racing writers, one wins.
/// The bytes reach the disk before the name does.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<bool> {
    let context = || format!("cannot write {}", path.display());
    let staged = stage(path, |out| Ok(out.write_all(bytes)?)).with_context(context)?;
    staged.as_file().sync_all().with_context(context)?;
    match staged.persist_noclobber(path) {
        Err(failure) if failure.error.kind() == std::io::ErrorKind::AlreadyExists => Ok(false),
        other => other.map(|_| true).with_context(context),
    }
}

fn stage(
    path: &Path,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<NamedTempFile> {
    let folder = path.parent().context("a file needs a folder")?;
    fs_err::create_dir_all(folder)?;
    // Made like any other file, so that colleagues can read it. Data tools skip the leading dot.
    let file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    let mut out = BufWriter::with_capacity(1 << 16, file);
    fill(&mut out)?;
    out.into_inner().map_err(|error| error.into_error().into())
}

/// What `folder` holds, in order. Nothing if there is no such folder.
pub fn listed(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let entries = fs_err::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<Result<Vec<PathBuf>>>()?;
    paths.sort();
    Ok(paths)
}

/// The dynamic libraries in `folder`.
pub fn libraries(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_library =
        |path: &PathBuf| path.extension() == Some(std::env::consts::DLL_EXTENSION.as_ref());
    Ok(listed(folder)?.into_iter().filter(is_library).collect())
}

/// Succeeds also if the file was gone already.
pub fn unless_gone(result: std::io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        other => Ok(other?),
    }
}
