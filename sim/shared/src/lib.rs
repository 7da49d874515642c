//! What both sides of botnight's sim need: messages, content, maps and movement.
