//! Looking into results folders.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use parquet::file::reader::{FileReader, SerializedFileReader};

use super::{Lab, ROOT, Rows, assert_close, files_in};

const TABLES: [&str; 6] = [
    "summary.csv",
    "comparison.csv",
    "weights.csv",
    "curves.csv",
    "selections.csv",
    "strategies.csv",
];

/// Every file below a folder, by its path from there.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            all.extend(
                contents(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes)),
            );
        } else {
            all.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    all
}

/// The runs that a run's output says it reused, and those that it computed.
pub fn reused_and_computed(stdout: &str) -> (u64, u64) {
    let number_after = |words: &str| {
        let (_, rest) = stdout.split_once(words).unwrap_or_else(|| panic!("{stdout}"));
        rest.split(' ').next().unwrap().replace(',', "").parse().unwrap()
    };
    (number_after("Reused "), number_after("and computed "))
}

impl Lab {
    pub fn spawn(&self, line: &str) -> Child {
        self.command(line).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn run_files(&self, folder: &str) -> Vec<SerializedFileReader<fs::File>> {
        let open = |path| SerializedFileReader::new(fs::File::open(path).unwrap()).unwrap();
        files_in(self.path(folder).join("runs")).into_iter().map(open).collect()
    }

    pub fn stored_rows(&self, folder: &str) -> i64 {
        self.run_files(folder).iter().map(|file| file.metadata().file_metadata().num_rows()).sum()
    }

    /// Copies a folder of `tests/data`.
    pub fn copy_fixture(&self, fixture: &str, folder: &str) {
        for (path, bytes) in contents(&Path::new(ROOT).join("tests/data").join(fixture)) {
            self.write(&format!("{folder}/{}", path.display()), bytes);
        }
    }

    /// The same tables to 1e-9, and in `runs` the same number of rows, one schema and nothing else.
    #[track_caller]
    pub fn assert_shows_the_same(&self, folder: &str, expected: &str) {
        for table in TABLES {
            let [ours, theirs] =
                [folder, expected].map(|it| fs::read_to_string(self.path(it).join(table)).ok());
            assert_eq!(ours.is_some(), theirs.is_some(), "{table}");
            let [ours, theirs] =
                [ours, theirs].map(|text| Rows::parse(&text.unwrap_or_default()).0);
            assert_eq!(ours.len(), theirs.len(), "{table}");
            for (ours, theirs) in ours.iter().zip(&theirs) {
                assert_eq!(ours.len(), theirs.len(), "{table}");
                for (column, cell) in ours.iter().filter(|(column, _)| *column != "seconds") {
                    if *cell != theirs[column] {
                        let context = format!("{table}, {column}: {ours:?} against {theirs:?}");
                        let [a, b] =
                            [cell, &theirs[column]].map(|cell| cell.parse().expect(&context));
                        assert_close(&[a], &[b], 1e-9);
                    }
                }
            }
        }
        assert_eq!(self.stored_rows(folder), self.stored_rows(expected));
        let files = self.run_files(folder);
        assert_eq!(files.len(), fs::read_dir(self.path(folder).join("runs")).unwrap().count());
        let model = &self.run_files(expected)[0];
        let schema = model.metadata().file_metadata().schema();
        assert!(files.iter().all(|file| file.metadata().file_metadata().schema() == schema));
    }
}
