//! botnight's scenario format, its validation and the bundled suite.

mod vocabulary;

pub use vocabulary::Vocabulary;
