//! Glass-box testing for stable Rust.
