//! Renders gbt's results for terminals, browsers and other tools.
