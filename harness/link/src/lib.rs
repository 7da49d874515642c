//! A seeded model of a bad network link, free of I/O.
