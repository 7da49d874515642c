//! Reports, plots and pages made from botnight's events.
