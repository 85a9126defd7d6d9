//! Looking at a file before it is opened. Opening a truncated library kills the process, and
//! opening a foreign one runs its code.

use anyhow::{Context, Result, ensure};
use object::read::macho::{FatArch, FatArch32, FatArch64, MachOFatFile};
use object::{FileKind, Object, ObjectSegment};
use tdlab_plugin_api::abi::ENTRY_SYMBOL;

const DAMAGED: &str = "it is not a dynamic library, or it is cut short";

pub(super) fn check(bytes: &[u8]) -> Result<()> {
    match FileKind::parse(bytes) {
        Ok(FileKind::MachOFat32) => check_universal::<FatArch32>(bytes),
        Ok(FileKind::MachOFat64) => check_universal::<FatArch64>(bytes),
        _ => check_library(bytes),
    }
}

/// A universal file holds a library for each kind of processor. macOS chooses which to open, so
/// all are checked.
fn check_universal<Part: FatArch>(bytes: &[u8]) -> Result<()> {
    let parts = MachOFatFile::<Part>::parse(bytes).ok().context(DAMAGED)?.arches();
    ensure!(!parts.is_empty(), DAMAGED);
    parts.iter().try_for_each(|part| check_library(part.data(bytes).ok().context(DAMAGED)?))
}

fn check_library(bytes: &[u8]) -> Result<()> {
    let file = object::File::parse(bytes).ok().context(DAMAGED)?;
    ensure!(file.segments().all(|segment| segment.data().is_ok()), DAMAGED);
    let is_entry = |export: object::Export<'_>| {
        export.name().name().is_some_and(|name| name.ends_with(ENTRY_SYMBOL.as_bytes()))
    };
    let exported = file.exports().ok().context(DAMAGED)?.flatten().any(is_entry);
    ensure!(exported, "it is not a tdlab plugin: it does not export `{ENTRY_SYMBOL}`");
    Ok(())
}

#[cfg(test)]
mod tests {
    use object::macho::{self, CPU_TYPE_ARM64, CPU_TYPE_X86_64, CpuType};

    use super::*;

    const ENTRY: &str = "_tdlab_library";
    const PROCESSORS: [CpuType; 2] = [CPU_TYPE_X86_64, CPU_TYPE_ARM64];
    const MAGICS: [u32; 2] = [macho::FAT_MAGIC, macho::FAT_MAGIC_64];
    const PART_BYTES: usize = 256;

    /// The least Mach-O library that exports `symbol`: a header, one segment, and a trie of exports.
    fn library(processor: CpuType, symbol: &str) -> Vec<u8> {
        let words =
            |words: &[u32]| words.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>();
        let (header_bytes, segment_bytes, exports_bytes) = (32, 72, 16);
        let command_bytes = segment_bytes + exports_bytes;
        let leaf_at = symbol.len() as u8 + 4;
        let trie = [&[0, 1], symbol.as_bytes(), &[0, leaf_at], &[2, 0, 1, 0]].concat();
        let (trie_at, trie_bytes) = (header_bytes + command_bytes, trie.len() as u32);
        let mut bytes = [
            words(&[macho::MH_MAGIC_64, processor.0, 0, macho::MH_DYLIB.0, 2, command_bytes, 0, 0]),
            words(&[macho::LC_SEGMENT_64.0, segment_bytes]),
            b"__LINKEDIT\0\0\0\0\0\0".to_vec(),
            words(&[0, 0, 0, 0, 0, 0, PART_BYTES as u32, 0, 0, 0, 0, 0]),
            words(&[macho::LC_DYLD_EXPORTS_TRIE.0, exports_bytes, trie_at, trie_bytes]),
            trie,
        ]
        .concat();
        bytes.resize(PART_BYTES, 0);
        bytes
    }

    /// A universal file with a library for each of `symbols`.
    fn universal(magic: u32, symbols: &[&str]) -> Vec<u8> {
        let mut header = vec![magic, symbols.len() as u32];
        let mut parts = Vec::new();
        for (processor, symbol) in PROCESSORS.into_iter().zip(symbols) {
            let (start, size) = ((PART_BYTES + parts.len()) as u32, PART_BYTES as u32);
            header.extend(match magic {
                macho::FAT_MAGIC => vec![processor.0, 0, start, size, 0],
                _ => vec![processor.0, 0, 0, start, 0, size, 0, 0],
            });
            parts.extend(library(processor, symbol));
        }
        let mut bytes: Vec<u8> = header.into_iter().flat_map(u32::to_be_bytes).collect();
        bytes.resize(PART_BYTES, 0);
        [bytes, parts].concat()
    }

    #[test]
    fn a_plugin_for_macos_passes_alone_and_in_a_universal_file() {
        check(&library(CPU_TYPE_ARM64, ENTRY)).unwrap();
        for magic in MAGICS {
            check(&universal(magic, &[ENTRY, ENTRY])).unwrap();
        }
    }

    #[test]
    fn every_part_of_a_universal_file_must_be_a_plugin() {
        for magic in MAGICS {
            for symbols in [[ENTRY, "_other"], ["_other", ENTRY]] {
                let error = check(&universal(magic, &symbols)).unwrap_err();
                assert!(error.to_string().contains("not a tdlab plugin"), "{error}");
            }
        }
    }

    #[test]
    fn a_universal_file_that_is_empty_or_cut_anywhere_is_refused() {
        for magic in MAGICS {
            assert_eq!(check(&universal(magic, &[])).unwrap_err().to_string(), DAMAGED);
            let whole = universal(magic, &[ENTRY, ENTRY]);
            for length in 0..whole.len() {
                assert_eq!(check(&whole[..length]).unwrap_err().to_string(), DAMAGED);
            }
        }
    }
}
