//! What the grids have in common: cells that are numbered by rows, and four moves.

/// Up, right, down and left, as changes of row and column.
const MOVES: [(i32, i32); 4] = [(-1, 0), (0, 1), (1, 0), (0, -1)];

pub const ACTIONS: u32 = MOVES.len() as u32;

#[derive(Clone, Copy)]
pub struct Grid {
    pub rows: u32,
    pub columns: u32,
}

impl Grid {
    pub const fn cells(self) -> u32 {
        self.rows * self.columns
    }

    pub const fn cell(self, row: u32, column: u32) -> u32 {
        row * self.columns + column
    }

    pub const fn column_of(self, cell: u32) -> u32 {
        cell % self.columns
    }

    /// Where an action leads, with a push of `wind` rows upwards. The edges stop both.
    pub fn moved(self, cell: u32, action: u32, wind: i32) -> u32 {
        let (down, right) = MOVES[action as usize];
        let row = (cell / self.columns).saturating_add_signed(down - wind);
        let column = self.column_of(cell).saturating_add_signed(right);
        self.cell(row.min(self.rows - 1), column.min(self.columns - 1))
    }

    pub fn coordinates(self, cell: u32) -> [f64; 2] {
        let row = f64::from(cell / self.columns);
        let column = f64::from(self.column_of(cell));
        [row / f64::from(self.rows - 1), column / f64::from(self.columns - 1)]
    }
}
