//! Users' own tables: models, logs, policies and features.

mod cases;
mod files;
mod gymnasium;
mod logs;
mod models;
