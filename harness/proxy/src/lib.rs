//! botnight's link model behind real UDP sockets.
